"""Small pieces that know nothing of WordPress, OAuth or MCP."""
