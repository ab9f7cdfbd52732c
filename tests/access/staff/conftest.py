from tests.real.conftest import client_home  # noqa: F401
from tests.support.provider import provider  # noqa: F401
from tests.support.staff_fixtures import choir, email, front, hub, kim, staff_hub  # noqa: F401
