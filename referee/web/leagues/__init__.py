"""The pages, forms and routes of leagues."""
