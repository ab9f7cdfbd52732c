"""JSON logs on stderr."""

import contextlib
import logging
import sys
import traceback
from contextvars import ContextVar
from typing import Any

import structlog
from structlog.typing import EventDict

from gateway.common import requestid, spans

_CALLER_FIELDS = ("site", "user", "client")
# The three fields share one variable, because every call sets it and few log anything.
caller: ContextVar[tuple[str, ...]] = ContextVar("caller", default=())


def bind(site: str = "", user: str = "", client: str = "") -> None:
    """Adds to what the request's further log lines name."""
    known = caller.get() or ("", "", "")
    caller.set((site or known[0], user or known[1], client or known[2]))


def configure(level: int = logging.INFO) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            _add_context,
            _add_failure,
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda: _Stderr(sys.stderr),
    )
    logging.basicConfig(handlers=[_LibraryHandler()], level=logging.WARNING, force=True)


class _Stderr(structlog.WriteLogger):
    """A full disk or a closed pipe loses the line, and must not fail the work that is being logged."""

    def msg(self, message: str) -> None:
        with contextlib.suppress(OSError):
            super().msg(message)

    debug = info = warning = error = critical = msg


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Only the template is logged. Its arguments may hold a request line, and that of /callback holds a
        # password.
        message = str(record.msg).partition("\n")[0]
        error = record.exc_info[1] if record.exc_info else None
        structlog.get_logger().warning("library", source=record.name, message=message, exc_info=error)


def _add_context(_logger: Any, _level: str, event: EventDict) -> EventDict:
    if request_id := requestid.current.get():
        event["request_id"] = request_id
    if spans.recorder and (trace_id := spans.recorder.trace_id()):
        event["trace_id"] = trace_id
    named = zip(_CALLER_FIELDS, caller.get(), strict=False)
    return {name: value for name, value in named if value} | dict(event)


def _add_failure(_logger: Any, _level: str, event: EventDict) -> EventDict:
    """Logs an error's type and place. Its message is left out, because it may quote whatever was being handled."""
    wanted = event.pop("exc_info", None)
    error = sys.exception() if wanted is True else wanted
    if isinstance(error, BaseException):
        event["error"] = type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)[-12:]
        event["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event
