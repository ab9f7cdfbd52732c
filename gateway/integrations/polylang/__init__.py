"""Polylang, in its free version."""

from gateway.integrations.polylang.fields import Languages, menus_in_use
from gateway.integrations.polylang.translations import Translations
from gateway.sdk import Integration

integration = Integration(
    title="Polylang", namespace="pll/v1", post_fields=[Languages, Translations], menus_in_use=menus_in_use
)
