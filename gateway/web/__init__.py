"""HTTP plumbing and pages."""
