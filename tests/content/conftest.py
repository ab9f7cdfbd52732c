from tests.real.conftest import hub, relay  # noqa: F401
