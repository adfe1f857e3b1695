"""Bots and their versions: submitting, qualifying and storing them."""
