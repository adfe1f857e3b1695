"""A league or a duel on this machine, kept in a folder on disk."""
