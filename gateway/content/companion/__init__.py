"""What the gateway reads and writes through the companion plugin."""
