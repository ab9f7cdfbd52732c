"""An MCP gateway for WordPress sites."""

__version__ = "0.2.0"
