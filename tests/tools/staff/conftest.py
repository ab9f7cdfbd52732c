from tests.support.rollout import new_fleet  # noqa: F401
from tests.support.staff_fixtures import choir, email, front, hub, kim, staff_hub  # noqa: F401
