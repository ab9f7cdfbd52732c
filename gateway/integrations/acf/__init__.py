"""Advanced Custom Fields, and Secure Custom Fields. They have no REST namespace, but show in each post."""

from gateway.integrations.acf.closed_groups import ClosedGroups
from gateway.integrations.acf.fields import Groups
from gateway.sdk import Integration

integration = Integration(title="Advanced Custom Fields", post_fields=[Groups, ClosedGroups])
