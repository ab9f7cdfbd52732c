"""The portal, the staff pages and the console, and the templates of every page."""
