"""An MCP gateway for WordPress sites."""

__version__ = "0.1.0"
