from tests.support.rollout import new_fleet  # noqa: F401
