"""A limit on the bytes that many jobs together have read from the network, and so may still hold."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from gateway.common.errors import GatewayError


class OverBudget(GatewayError):
    code = "lit_too_large"

    def __init__(self) -> None:
        super().__init__(
            "Sites sent more at once than the gateway holds, so this site's answer was dropped.",
            "Call again with fewer sites, or call the tool on this site alone.",
        )


@dataclass
class ReadBudget:
    """Each job may read `own` bytes, so that large ones never crowd out small ones. The rest is shared."""

    own: int
    shared: int

    @contextlib.contextmanager
    def job(self) -> Iterator[None]:
        job = _Job(self, self.own)
        token = _job.set(job)
        try:
            yield
        finally:
            _job.reset(token)
            job.has_ended = True
            self.shared += job.drawn
        if job.was_refused:  # It took the refusal for a part that the site lacks, so its result may be wrong.
            raise OverBudget


@dataclass
class _Job:
    budget: ReadBudget
    own: int
    drawn: int = 0
    was_refused: bool = False
    has_ended: bool = False  # A task that the job started inherits it, and may outlive it.


_job: ContextVar[_Job | None] = ContextVar("read_budget_job", default=None)


def spend(size: int) -> None:
    """Raises OverBudget. Outside a job there is no limit."""
    job = _job.get()
    if job is None or job.has_ended:
        return
    beyond = max(size - job.own, 0)
    if beyond > job.budget.shared:
        job.was_refused = True
        raise OverBudget
    job.own -= size - beyond
    job.drawn += beyond
    job.budget.shared -= beyond
