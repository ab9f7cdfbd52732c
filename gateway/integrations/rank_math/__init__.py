"""Rank Math."""

from gateway.integrations.rank_math.fields import NAMESPACE, Seo
from gateway.sdk import Integration

integration = Integration(title="Rank Math", namespace=NAMESPACE, post_fields=[Seo])
