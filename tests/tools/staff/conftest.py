import pytest

from tests.support.rollout import new_fleet  # noqa: F401
from tests.support.staff_fixtures import choir, email, front, hub, kim, staff_hub  # noqa: F401

LONG = 240


@pytest.fixture
def patient_hub(staff_hub, monkeypatch):  # noqa: F811
    """Like `staff_hub`, with time limits that a busy machine does not reach.

    A fleet tool answers with an error for each site that is late, so a test of its results must not meet them.
    """
    for limit in (
        "access.grants.MAX_UNSYNCED_SECONDS",
        "access.staff.account_manager._SECONDS_PER_ACCOUNT",
        "access.staff.inventory._SECONDS_PER_SITE",
        "access.staff.inventory._PATIENCE",
        "content.visitors.site_check._SECONDS_EACH",
    ):
        monkeypatch.setattr(f"gateway.{limit}", LONG)

    async def start(*sites_and_options, **rules):
        started = await staff_hub(*sites_and_options, **rules)
        await started.reconfigure(defaults={"timeout": LONG, "tool_timeout": LONG})
        return started

    return start
