"""What all pages and forms share, and the manual's pages."""
