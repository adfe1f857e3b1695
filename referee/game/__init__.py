"""Deals, one game as a state machine, each seat's view, and records. No I/O and no clock."""
