"""The guarded rules that steps need because of what they write. Those that a kind or a field declares come on top."""

import asyncio
import mimetypes
import re
from collections.abc import Sequence
from dataclasses import replace

from gateway.common.guarded import ADD_SCRIPT
from gateway.common.jsonio import as_text, dig
from gateway.content.fields import Fields
from gateway.content.item import FILE
from gateway.content.kind import Step
from gateway.markup.scripts import adds_script

_RUNNING_FILES = re.compile(
    r"\.(?:[psx]?html?|xht|mht(?:ml)?|svgz?|xml|xslt?|dfxp|ttml|[cm]?js|swf|php\d?|phar)(?:\.|\Z)", re.I
)
_RUNNING_TYPES = re.compile(r"[/+](?:html|xml|javascript)\Z")
_MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|\?xml|html|svg|script|head|body)", re.I)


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
    if FILE in step.values and _is_running_file(as_text(dig(step.values, FILE, "name")), step.data):
        return True
    # To visitors, all of an item is new when it is published.
    is_published = bool(published := step.kind.published(step))
    return any(
        adds_script(None if is_published else step.before.get(key), value, key, fields[key].type.form)
        for key, value in (published | step.values).items()
    )


def _is_running_file(name: str, data: bytes) -> bool:
    """Served from the site's own origin, such a file can act as whoever opens it."""
    is_typed = _RUNNING_TYPES.search(mimetypes.guess_type(name)[0] or "")
    return bool(_RUNNING_FILES.search(name) or is_typed or _MARKUP_START.match(data[:1000]))
