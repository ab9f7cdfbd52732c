"""Yoast SEO."""

from gateway.integrations.yoast.fields import Seo
from gateway.sdk import Integration

integration = Integration(title="Yoast SEO", namespace="yoast/v1", post_fields=[Seo])
