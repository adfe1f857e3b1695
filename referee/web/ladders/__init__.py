"""The pages, forms and routes of ladders."""
