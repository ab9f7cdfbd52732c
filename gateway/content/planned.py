"""Items as the earlier steps of a change will leave them. A later step is planned and checked against these."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gateway.content.item import Item, ItemId
    from gateway.content.kind import Step

NEW = "$new"  # In a list of ids, {NEW: placeholder, "name": …} stands for an item that the change creates.
# A placeholder from here on can stand wherever an id can, also in a text. No site has such ids.
FIRST_ID = 1_500_000_000
_NUMBER = re.compile(r"(?<![0-9])[12][0-9]{9}(?![0-9])")

Results = dict["ItemId", list[tuple[int, "Item"]]]  # By id: each item, with the position of its step.
_assumed: ContextVar[tuple[Results, int] | None] = ContextVar("planned items", default=None)


def item(item_id: Any, item_type: str | None = None) -> "Item | None":
    """Without a type, only an item that does not exist yet."""
    results, position = _assumed.get() or ({}, 0)
    if not isinstance(item_id, int | str) or not (item_type or is_placeholder(item_id)):
        return None
    earlier = (each for at, each in reversed(results.get(item_id, ())) if at < position)
    return next((each for each in earlier if item_type in (None, each.type)), None)


def is_placeholder(item_id: Any) -> bool:
    return type(item_id) is int and item_id >= FIRST_ID


@contextlib.contextmanager
def assuming(results: Results, position: int) -> Iterator[None]:
    """The steps before that position count as taken."""
    token = _assumed.set((results, position))
    try:
        yield
    finally:
        _assumed.reset(token)


async def results_of(steps: "Sequence[Step]", results: Results | None = None, first: int = 0) -> Results:
    results = {} if results is None else results
    for position, step in enumerate(steps, first):
        if step.follows and (step.current or is_placeholder(step.placeholder)):
            result = await result_of(step)
            results.setdefault(result.id, []).append((position, result))
    return results


async def result_of(step: "Step") -> "Item":
    current = step.current or await step.kind.blank(step.placeholder or 0, step.values)
    return replace(
        current, title=str(step.values.get("title", step.title)), state=current.state | step.values
    )


def link_of(site_url: str, placeholder: int) -> str:
    return f"{site_url}/?new={placeholder}"


def placeholders_in(value: Any) -> Iterator[int]:
    """Also any other number that looks like one."""
    if isinstance(value, dict) and NEW in value:
        yield value[NEW]
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from placeholders_in(inner)
    elif isinstance(value, str):
        yield from map(int, _NUMBER.findall(value))
    elif is_placeholder(value):
        yield value


def resolved(value: Any, created: "Mapping[int, tuple[ItemId, str]]", site_url: str) -> Any:
    """With the id and the address of each created item, which `created` has by placeholder."""
    if isinstance(value, dict):
        if value.get(NEW) in created:
            return created[value[NEW]][0]
        return {key: resolved(inner, created, site_url) for key, inner in value.items()}
    if isinstance(value, list):
        return [resolved(inner, created, site_url) for inner in value]
    if not isinstance(value, str):
        return created[value][0] if is_placeholder(value) and value in created else value
    for placeholder in created.keys() & placeholders_in(value):
        item_id, link = created[placeholder]
        value = value.replace(link_of(site_url, placeholder), link).replace(str(placeholder), str(item_id))
    return value
