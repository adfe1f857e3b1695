"""Pairings, the scheduler and the workers."""
