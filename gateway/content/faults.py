"""Keeps a bug in the code for one type of item from stopping the work on others."""

import contextlib
from collections.abc import Iterator

import structlog

from gateway.common import integrations, requestid
from gateway.common.errors import GatewayError
from gateway.common.messages import Message
from gateway.wordpress.failures import LoginRefused

log = structlog.get_logger()


class CodeFailed(GatewayError):
    """What went wrong is in the log only, since an exception's text may hold anything."""

    def __init__(self, error: BaseException, may_have_run: bool = False, **logged: str) -> None:
        integration = integrations.behind(error)
        log.error("internal_error", integration=integration, exc_info=error, **logged)
        request = requestid.current.get()
        message = Message("The gateway failed. Request id: {request}.", request=request)
        if integration:
            message = Message(
                "The gateway's integration {name} failed. Request id: {request}.",
                name=integration,
                request=request,
            )
        super().__init__(message, "Give the request id to the gateway's operator.")
        if may_have_run:
            self.code = "lit_outcome_unknown"


@contextlib.contextmanager
def contained(may_have_run: bool = False) -> Iterator[None]:
    try:
        yield
    except (GatewayError, LoginRefused):
        raise
    except Exception as error:
        raise CodeFailed(error, may_have_run) from error
