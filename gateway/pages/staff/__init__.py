"""The pages under /staff."""
