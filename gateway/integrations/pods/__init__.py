"""Pods, with its custom fields."""

from gateway.integrations.pods.fields import PodFields
from gateway.sdk import Integration

integration = Integration(title="Pods", namespace="pods/v1", plugin="pods/init", post_fields=[PodFields])
