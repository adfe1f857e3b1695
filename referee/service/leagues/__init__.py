"""Leagues, from their entries to their last set."""
