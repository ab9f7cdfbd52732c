"""Contact Form 7."""

from gateway.integrations.contact_form_7.forms import NAMESPACE, Forms
from gateway.sdk import Integration

integration = Integration(title="Contact Form 7", namespace=NAMESPACE, resources=[Forms])
