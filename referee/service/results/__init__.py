"""What a league's games show: standings, history, statistics and marks."""
