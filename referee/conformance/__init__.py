"""Tries one bot and says what to fix."""
