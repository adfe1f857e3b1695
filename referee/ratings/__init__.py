"""Results in; Elo and its intervals out. No I/O."""
