"""Plans a league: who meets whom, and what to play next. No I/O and no clock."""
