"""A limit on the bytes of the replies that many jobs are reading at one time."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from gateway.common.errors import GatewayError
from gateway.common.messages import Message


class OverBudget(GatewayError):
    code = "lit_too_large"

    def __init__(self) -> None:
        super().__init__(
            Message("Sites sent more at once than the gateway holds, so this site's answer was dropped."),
            "Call again with fewer sites, or call the tool on this site alone.",
        )


@dataclass
class ReadBudget:
    """Each job may hold `own` bytes, so that large ones never crowd out small ones. The rest is shared."""

    own: int
    shared: int

    @contextlib.contextmanager
    def job(self) -> Iterator[None]:
        job = _Job(self)
        token = _job.set(job)
        try:
            yield
        finally:
            _job.reset(token)
            job.has_ended = True
            self.shared += job.drawn
        # The job may have taken the refusal for a part that the site lacks, so its result may be wrong.
        if job.was_refused:
            raise OverBudget


@dataclass
class _Job:
    budget: ReadBudget
    held: int = 0
    drawn: int = 0
    was_refused: bool = False
    has_ended: bool = False  # A task that the job started inherits it, and may outlive it.


_job: ContextVar[_Job | None] = ContextVar("read_budget_job", default=None)


def hold(size: int) -> None:
    """Raises OverBudget, and counts the bytes all the same. Outside a job there is no limit."""
    if (job := _job.get()) and not job.has_ended:
        job.held += size
        more = max(job.held - job.budget.own - job.drawn, 0)
        if more > job.budget.shared:
            job.was_refused = True
            raise OverBudget
        job.drawn += more
        job.budget.shared -= more


def release(size: int) -> None:
    """Gives back the bytes of a reply that has been read, so that a job may read any number of them in turn."""
    if (job := _job.get()) and not job.has_ended:
        job.held -= size
        spare = max(job.drawn - max(job.held - job.budget.own, 0), 0)
        job.drawn -= spare
        job.budget.shared += spare
