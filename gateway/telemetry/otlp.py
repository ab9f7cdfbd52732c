"""Records spans with OpenTelemetry's SDK. Imported only when traces are on, as the SDK is an optional extra."""

import contextlib
from collections.abc import Iterator, Mapping

from opentelemetry import context, trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from gateway import __version__
from gateway.common.errors import GatewayError
from gateway.common.spans import SpanKind

_LONGEST_HEADER = 512  # W3C Trace Context, 3.3.1.5.


class _Span:
    def __init__(self, span: trace.Span) -> None:
        self._span = span
        self.has_failed = False

    def describe(self, attributes: Mapping[str, str | int], name: str = "") -> None:
        self._span.set_attributes(attributes)
        if name:
            self._span.update_name(name)

    def fail(self, error_type: str) -> None:
        self.has_failed = True
        self._span.set_attribute("error.type", error_type)
        self._span.set_status(trace.StatusCode.ERROR)


class OtlpRecorder:
    def __init__(self) -> None:
        defaults = Resource.create({"service.name": "lit-gateway", "service.version": __version__})
        resource = defaults.merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("lit-gateway", __version__)
        self._propagator = TraceContextTextMapPropagator()

    @contextlib.contextmanager
    def start(self, name: str, kind: SpanKind) -> Iterator[_Span]:
        # The SDK would record an exception's message, which may quote whatever was being handled.
        with self._tracer.start_as_current_span(
            name, kind=trace.SpanKind[kind.upper()], record_exception=False, set_status_on_exception=False
        ) as started:
            span = _Span(started)
            try:
                yield span
            except BaseException as error:
                if not span.has_failed:
                    span.fail(error.code if isinstance(error, GatewayError) else type(error).__name__)
                raise

    @contextlib.contextmanager
    def continuing(self, carrier: Mapping[str, object]) -> Iterator[None]:
        stated = {key: carrier.get(key) for key in ("traceparent", "tracestate")}
        texts = {
            key: text
            for key, text in stated.items()
            if isinstance(text, str) and len(text) <= _LONGEST_HEADER
        }
        token = context.attach(self._propagator.extract(texts, context.get_current()))
        try:
            yield
        finally:
            context.detach(token)

    def trace_id(self) -> str:
        current = trace.get_current_span().get_span_context()
        return trace.format_trace_id(current.trace_id) if current.is_valid else ""

    def close(self) -> None:
        self._provider.shutdown()
