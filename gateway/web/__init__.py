"""HTTP plumbing, and the renderer of pages."""
