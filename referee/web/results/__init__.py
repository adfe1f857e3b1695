"""The pages, downloads and routes of a league's games."""
