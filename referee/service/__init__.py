"""The site's use cases. Each checks who is asking. No HTTP."""
