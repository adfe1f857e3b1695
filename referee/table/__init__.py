"""Plays a set over HTTP: the connection to a bot, the deadline and faults."""
