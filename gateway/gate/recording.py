"""What a call leaves behind, however it ends: its audit entry, its metrics, a log line and its span."""

import asyncio
import time
from types import TracebackType

import structlog

from gateway.access.grants import Unauthorized
from gateway.common import spans
from gateway.common.errors import GatewayError
from gateway.common.jsonio import as_dict
from gateway.common.spans import Span
from gateway.common.text import printable
from gateway.gate.caller import Caller
from gateway.store.audit import Entry
from gateway.telemetry.audit import AuditTrail
from gateway.telemetry.metrics import Metrics

log = structlog.get_logger()


class Recording:
    """This is a class because a generator's `with` would cost every call several times as much."""

    __slots__ = ("_audit", "_caller", "_entry", "_metrics", "_started", "_tracing", "span")

    def __init__(self, caller: Caller, audit: AuditTrail, metrics: Metrics) -> None:
        self._caller = caller
        self._audit = audit
        self._metrics = metrics

    def __enter__(self) -> Entry:
        caller, self._started = self._caller, time.perf_counter()
        entry = self._entry = caller.entry = caller.grant.record.audit_entry("call", "started")
        entry.session = caller.session
        self.span: Span | None = None
        if spans.recorder:
            self._tracing = spans.start("gate")
            self.span = self._tracing.__enter__()
        return entry

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        entry, seconds = self._entry, time.perf_counter() - self._started
        if error:
            entry.outcome = _outcome(error)
        entry.duration_ms = seconds * 1000
        self._audit.record(entry)
        self._metrics.count_call(entry.site, entry.outcome, seconds)
        if isinstance(error, GatewayError):
            self._caller.site.note_failed_call(error)
            log.info(
                "call_failed", ability=entry.ability, outcome=error.code, cause=getattr(error, "cause", None)
            )
        if self.span:
            level = str(self._caller.policy.level)
            self.span.describe({"lit.site": entry.site, "lit.outcome": entry.outcome, "lit.access": level})
            if entry.change:
                self.span.describe({"lit.change": entry.change})
            self._tracing.__exit__(kind, error, traceback)


def field_names(arguments: object) -> str:
    """All that the audit trail keeps of a call's arguments."""
    return printable(",".join(as_dict(arguments)), 500)


def _outcome(error: BaseException) -> str:
    if isinstance(error, GatewayError):
        return error.code
    if isinstance(error, Unauthorized):
        return "unauthorized"
    # PHP may well finish a call that was cancelled.
    return "lit_outcome_unknown" if isinstance(error, asyncio.CancelledError) else GatewayError.code
