"""The reverse proxy on a site's own host name, and its guard."""
