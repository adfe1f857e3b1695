"""`pikk review`: which of a bot's decisions cost it points."""
