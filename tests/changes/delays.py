"""Changes that are held up, without a short time limit that a busy machine would also reach."""

import contextlib

import pytest

from gateway.changes import service
from gateway.tools.content import history
from tests.real.helpers import change_once


async def held_up(client, change):
    """The change, once its job has paused."""

    return await change_once(client, change, lambda now: "held_up" in now)


@contextlib.contextmanager
def answering_early():
    """A call stops checking and waiting after about five seconds, and has the rest of its time for the reply."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(service, "_SHARE_FOR_PLANNING", 0.1)
        for module in (service, history):
            patch.setattr(module, "SHARE_FOR_WAITING", 0.12)
        yield


@contextlib.asynccontextmanager
async def lease_taken(hub, subject):
    """Whoever else asks for this lease meanwhile gives up at once."""
    leases = hub.gateway.store.leases
    hold = leases.hold
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            leases, "hold", lambda wanted, patience: hold(wanted, 0 if wanted == subject else patience)
        )
        async with hold(subject, 60):
            yield
