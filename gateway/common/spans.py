"""Spans, which do nothing until `telemetry.tracing` installs a recorder."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Literal, Protocol

SpanKind = Literal["server", "internal", "client"]


class Span(Protocol):
    """Takes names, codes and numbers only: no content, no message and no secret."""

    def describe(self, attributes: Mapping[str, str | int], name: str = "") -> None: ...

    def fail(self, error_type: str) -> None: ...


class Recorder(Protocol):
    def start(self, name: str, kind: SpanKind) -> AbstractContextManager[Span]: ...

    def continuing(self, carrier: Mapping[str, object]) -> AbstractContextManager[None]: ...

    def trace_id(self) -> str: ...


class _Unrecorded:
    def describe(self, attributes: Mapping[str, str | int], name: str = "") -> None:
        pass

    def fail(self, error_type: str) -> None:
        pass


_OFF = nullcontext(_Unrecorded())
# Hot code checks this first, so that calls pay nothing while traces are off.
recorder: Recorder | None = None


def start(name: str, kind: SpanKind = "internal") -> AbstractContextManager[Span]:
    return recorder.start(name, kind) if recorder else _OFF


def continuing(carrier: Mapping[str, object]) -> AbstractContextManager[None]:
    """Within it, spans belong to the client's trace, if the carrier names one."""
    return recorder.continuing(carrier) if recorder else nullcontext()
