"""Formats decide who meets whom: the results so far go in, and the next pairings come out."""
