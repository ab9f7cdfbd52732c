"""The texts in an Elementor page's JSON, and edits to them."""

import contextlib
import json
from collections.abc import Sequence

from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json
from gateway.content import blocks
from gateway.content.text.matching import Edit, edited
from gateway.content.text.values import Role, Value, builder_strings

DATA = "meta._elementor_data"


def replaced(state: Json, pairs: Sequence[tuple[str, str]]) -> Json:
    data, copy = state[DATA], state.get("content", "")
    for index, (old, new) in enumerate(pairs):
        data = _replace_once(data, old, new, f"replace.{index}.old")
        with contextlib.suppress(GatewayError):  # The copy has only some of the texts.
            changed = blocks.replace_each(copy, [(old, new)])
            blocks.check_edit(copy, changed)
            copy = changed
    return {DATA: data} | ({"content": copy} if "content" in state else {})


def texts_of(data: str) -> list[Value]:
    return [each for each in builder_strings(data) if each.role is not Role.OTHER and each.text]


def _replace_once(data: str, old: str, new: str, argument: str) -> str:
    found = [each for each in texts_of(data) if old in each.text]
    if (count := sum(each.text.count(old) for each in found)) != 1:
        hint = "Add the text around it" if count else "Copy it from lit-content-get"
        raise invalid(
            argument,
            f"matches {count} times in the page's Elementor texts, but must match exactly once",
            f"{hint}, within one text. lit-content-replace changes every match.",
        )
    as_php_writes_it = json.dumps(found[0].text.replace(old, new))[1:-1].replace("/", "\\/")
    return edited(data, [Edit(found[0].start, found[0].end, as_php_writes_it)])
