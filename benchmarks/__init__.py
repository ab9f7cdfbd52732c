"""What the gateway costs. `make bench` runs it; docs/performance.md has the method."""
