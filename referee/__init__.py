"""The referee: it plays Spades between HTTP bots and ranks them."""
