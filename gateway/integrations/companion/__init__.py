"""The companion plugin's detection and guides. Its types of item are in `gateway/content`."""

from gateway.sdk import Integration, companion

integration = Integration(title="Lit Companion", namespace=companion.NAMESPACE)
