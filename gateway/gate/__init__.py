"""The checked way in, and the catalog of what a site offers."""
