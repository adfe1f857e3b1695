"""The site's pages and API, both thin."""
