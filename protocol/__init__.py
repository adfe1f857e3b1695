"""What the referee and the bots agree on: cards, rules, scoring and messages."""
