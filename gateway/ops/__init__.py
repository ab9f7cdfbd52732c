"""The doctor and health checks."""
