"""Teams, their rosters and their tokens."""
