"""The policy as a pure function."""

import sys

from gateway.common.levels import Level
from gateway.config.models import AbilityRules
from gateway.policy.rules import Policy


def test_a_long_name_is_judged_and_not_kept():
    policy = Policy(AbilityRules(deny=["*-delete"], direct=["shop/*"]), Level.FULL)
    allowed, denied = (f"shop/{'x' * 10_000}-{verb}" for verb in ("get", "delete"))
    before = sys.getrefcount(allowed), sys.getrefcount(denied)
    assert policy.allows("short", allowed) and not policy.allows("short", denied)
    assert policy.direct_rank(allowed) == 0
    assert (sys.getrefcount(allowed), sys.getrefcount(denied)) == before
