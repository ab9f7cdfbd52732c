"""The doctor, health checks and reports."""
