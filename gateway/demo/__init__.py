"""A stand-in for WordPress with mcp-adapter, for the demo and the tests."""
