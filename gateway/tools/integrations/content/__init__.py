"""Posts, pages, media and events over REST."""
