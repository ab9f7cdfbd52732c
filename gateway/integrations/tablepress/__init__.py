"""TablePress. It has no REST routes, so its tables need the companion."""

from gateway.integrations.tablepress.tables import Tables
from gateway.sdk import Integration

integration = Integration(title="TablePress", resources=[Tables])
