"""Everything that talks to a site."""
