"""Changes put into words for people. All that comes from here is text, which the templates escape."""
