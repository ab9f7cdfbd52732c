from tests.support.staff_fixtures import choir, email, front  # noqa: F401
