"""Redirection."""

from gateway.integrations.redirection.rules import NAMESPACE, Redirects, steps_for_new_address
from gateway.sdk import Integration

integration = Integration(
    title="Redirection", namespace=NAMESPACE, resources=[Redirects], redirect_steps=steps_for_new_address
)
