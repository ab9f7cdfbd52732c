"""The theme Astra. The companion gives its option only where it is the active theme."""

from gateway.integrations.astra.settings import Settings
from gateway.sdk import Integration

integration = Integration(title="Astra", options=[Settings()])
