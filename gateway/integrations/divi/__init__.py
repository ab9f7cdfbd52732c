"""The Divi theme and its builder."""

from gateway.integrations.divi.dialect import Modules
from gateway.sdk import Integration, _

integration = Integration(
    title="Divi",
    theme="divi",
    dialect=Modules(),
    instructions=_(
        "In Divi use native modules, variables and presets before fixed values, and the Code module last."
    ),
)
