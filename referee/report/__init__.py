"""Standings and replays as HTML, CSV and JSON, for files and for the site alike."""
