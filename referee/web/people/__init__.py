"""Signing in, the team's page and the organiser's page."""
