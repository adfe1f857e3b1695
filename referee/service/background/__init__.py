"""The threads that work for a site between requests."""
