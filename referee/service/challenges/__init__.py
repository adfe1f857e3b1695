"""Challenges: short private matches that a team asks for, and that count for nothing."""
