"""Doctor and console."""
