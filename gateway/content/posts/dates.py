"""A post's date. WordPress lets it change the status, which must never happen unasked."""

from datetime import datetime, timedelta

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text
from gateway.common.messages import Message, day
from gateway.content import site_time
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.wordpress.client import SiteClient

UNPUBLISHED = ("draft", "pending")
_LEAD = timedelta(seconds=60)  # WordPress publishes what is due in less.
_SLACK = timedelta(seconds=2)


def of(reply: Json) -> Json:
    """A draft without a date of its own shows the time of its last save. That is no state."""
    date, modified = _moment(reply.get("date")), _moment(reply.get("modified"))
    if date is None:
        return {}
    floats = reply.get("status") in UNPUBLISHED and modified and abs(date - modified) <= _SLACK
    return {"date": None if floats else reply["date"]}


async def for_status(client: SiteClient, current: Item, status: str, given: str | None) -> Json:
    if given:
        return {"date": await site_time.as_stored(client, given)}
    date = _moment(current.state.get("date"))
    if status == "publish" and date and date > await site_time.now(client):
        return {"date": None}  # With a date in the future, WordPress would keep it scheduled.
    return {}


async def check(step: Step) -> None:
    status, date = step.result.get("status"), _moment(step.result.get("date"))
    is_asked = bool(step.values.keys() & {"status", "date"})
    if status != "future" and not (status == "publish" and date and is_asked):
        return
    now = await site_time.now(step.kind.client)
    it_is = Message("It is {now} on the site.", now=day(now))
    is_ahead = date is not None and date - now >= _LEAD
    if status == "publish" and is_ahead:
        hint = "To schedule it, use lit-content-set-status with status future."
        raise invalid(
            "date",
            Message("is in the future, so visitors would not see the item. {it_is}", it_is=it_is),
            hint,
        )
    if status == "future" and not is_ahead:
        problem = (
            Message("must be in the future")
            if is_asked
            else Message("has passed, though the item is still scheduled")
        )
        hint = "Give a later date, or publish it with lit-content-set-status."
        raise invalid(
            "date",
            Message("{problem}: WordPress would publish it at once. {it_is}", problem=problem, it_is=it_is),
            hint,
        )


def _moment(value: object) -> datetime | None:
    try:
        return datetime.fromisoformat(as_text(value)).replace(tzinfo=None)
    except ValueError:
        return None
