"""Wordfence, which turns application passwords off by default."""

from gateway.sdk import Integration, _

integration = Integration(
    title="Wordfence",
    namespace="wordfence/v1",
    advice={
        "application_passwords_off": _(
            'In Wordfence, clear "Disable WordPress application passwords" under Brute Force Protection.'
        )
    },
)
