"""Turns traces on where OpenTelemetry's standard variables ask for them."""

import contextlib
import os
from collections.abc import Iterator

from gateway.common import spans
from gateway.common.errors import SetupError


@contextlib.contextmanager
def as_configured() -> Iterator[None]:
    """On leaving, the spans that are still buffered are sent."""
    if not _is_wanted():
        yield
        return
    protocol = _variable("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or _variable("OTEL_EXPORTER_OTLP_PROTOCOL")
    if _variable("OTEL_TRACES_EXPORTER") not in ("", "otlp") or protocol not in ("", "http/protobuf"):
        raise SetupError(
            "Traces need OTEL_TRACES_EXPORTER=otlp and OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, or neither set."
        )
    try:
        from gateway.telemetry.otlp import OtlpRecorder
    except ModuleNotFoundError:
        raise SetupError(
            "The OTEL_ variables ask for traces. Install lit-gateway[traces], or set OTEL_SDK_DISABLED=true."
        ) from None
    recorder = spans.recorder = OtlpRecorder()
    try:
        yield
    finally:
        spans.recorder = None
        recorder.close()


def _is_wanted() -> bool:
    exporter = _variable("OTEL_TRACES_EXPORTER")
    if _variable("OTEL_SDK_DISABLED") == "true" or exporter == "none":
        return False
    return any(
        (exporter, *map(_variable, ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")))
    )


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().lower()
