"""`pikk play`: a person at a table of bots."""
