"""WPForms. Its forms are closed to REST, and need the companion."""

from gateway.integrations.wpforms.forms import Forms
from gateway.sdk import Integration

integration = Integration(title="WPForms", resources=[Forms])
