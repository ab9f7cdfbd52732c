"""The page builder Elementor."""

from gateway.integrations.elementor.cache import ElementCache
from gateway.integrations.elementor.dialect import Elements
from gateway.integrations.elementor.fields import Pages
from gateway.sdk import Integration

integration = Integration(
    title="Elementor",
    namespace="elementor/v1",
    post_fields=[Pages],
    caches=[ElementCache()],
    dialect=Elements(),
)
