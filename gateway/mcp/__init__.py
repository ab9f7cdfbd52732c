"""The protocol as clients see it."""
