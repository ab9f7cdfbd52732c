"""The page builder Beaver Builder. Its pages are closed to REST, and need the companion."""

from gateway.integrations.beaver_builder.pages import Pages
from gateway.sdk import Integration

integration = Integration(title="Beaver Builder", post_fields=[Pages])
