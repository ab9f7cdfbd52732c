"""The gateway's own tools: schemas, argument checks and replies."""
