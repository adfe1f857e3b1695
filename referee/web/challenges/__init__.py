"""The page, form and routes of challenges."""
