"""What the companion adds as any plugin would. Its types of item are in `gateway/content`."""

from gateway.sdk import Integration, companion

integration = Integration(title="Lit Companion", namespace=companion.NAMESPACE)
