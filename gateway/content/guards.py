"""The guarded rules that steps need because of what they write. Those that a kind or a field declares come on top."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from gateway.common.guarded import ADD_SCRIPT
from gateway.common.jsonio import as_dict, as_text
from gateway.content import file_types
from gateway.content.fields import Fields
from gateway.content.item import FILE
from gateway.content.kind import Step
from gateway.markup.scripts import adds_script


async def needed_by(steps: Sequence[Step]) -> list[str]:
    fields = [await step.fields() for step in steps]
    has_script = await asyncio.to_thread(any, map(_adds_script, steps, fields))
    rules = [rule for step in steps for rule in await step.kind.guarded_by(step)]
    return [ADD_SCRIPT, *rules] if has_script else rules


async def needed_to_undo(steps: Sequence[Step]) -> list[str]:
    return await needed_by(
        [
            Step(step.kind, replace(now, state=step.result), {key: now.value(key) for key in step.values})
            for step in steps
            if (now := step.current)
        ]
    )


def _adds_script(step: Step, fields: Fields) -> bool:
    file = as_dict(step.values.get(FILE))
    if file.get("is_markup") or file_types.is_running(as_text(file.get("name"))):
        return True
    # To visitors, all of an item is new when it is published.
    is_published = bool(published := step.kind.published(step))
    return any(
        adds_script(None if is_published else step.before.get(key), value, key, fields[key].type.form)
        for key, value in (published | step.values).items()
    )
