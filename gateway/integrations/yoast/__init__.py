"""Yoast SEO."""

from gateway.integrations.yoast.fields import NAMESPACE, Seo
from gateway.sdk import Integration

integration = Integration(title="Yoast SEO", namespace=NAMESPACE, post_fields=[Seo])
