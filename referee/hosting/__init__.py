"""Turns a bot's source into running seats."""
