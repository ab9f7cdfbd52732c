"""When a change is to be applied, and when it is to be taken back."""

from typing import NamedTuple

from gateway.changes.change import Actor
from gateway.common import clock
from gateway.common.errors import invalid
from gateway.config.models import CLI_CLIENT
from gateway.content import site_time
from gateway.store.grants import StoredGrant

_FARTHEST_DAYS = 400  # A change keeps its grant, and so a password, alive until then.


class Times(NamedTuple):
    at: float | None = None
    until: float | None = None


AT_ONCE = Times()


async def times_of(actor: Actor, at: str | None, until: str | None) -> Times:
    """From the site's own clock. Raises on a time that the gateway could not keep."""
    times = Times(await _moment(actor, "at", at), await _moment(actor, "until", until))
    if times.at and times.until and times.until <= times.at:
        raise invalid("until", "must be after `at`")
    return times


async def _moment(actor: Actor, argument: str, given: str | None) -> float | None:
    if given is None:
        return None
    moment = await site_time.moment(actor.client, given, argument)
    if moment.timestamp() <= clock.now():
        it_is = f"It is {await site_time.now(actor.client):%Y-%m-%d %H:%M} on the site"
        raise invalid(argument, f"is in the past. {it_is}", "Give a later time, or leave it out.")
    return within_reach(actor.grant.record, argument, moment.timestamp())


def within_reach(record: StoredGrant, argument: str, moment: float) -> float:
    """Raises on a time until which the grant would not last."""
    if record.client_id == CLI_CLIENT and moment >= record.expires_at:
        problem = f"is after this token expires, at {clock.iso(record.expires_at)}, and a change ends with it"
        raise invalid(
            argument, problem, "Give an earlier time, or ask the operator for a token that lasts longer."
        )
    if moment > clock.now() + _FARTHEST_DAYS * 86400:
        raise invalid(argument, f"is more than {_FARTHEST_DAYS} days ahead")
    return moment
