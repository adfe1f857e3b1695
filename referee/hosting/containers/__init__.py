"""Bots in containers, where they cannot cheat."""
