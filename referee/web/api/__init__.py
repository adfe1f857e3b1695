"""What all routes of the JSON API share, and the routes about the site itself."""
