from tests.support.staff_fixtures import choir, email  # noqa: F401
