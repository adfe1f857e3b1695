"""Leagues and ladders, from their entries to their last set."""
