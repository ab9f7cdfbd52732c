"""Anything on a site that can be edited, as it was at one moment."""

import functools
import hashlib
from dataclasses import dataclass, field
from typing import Any

import orjson

from gateway.common.jsonio import Json
from gateway.content import names
from gateway.content.fields import Fields
from gateway.content.value_types import identical
from gateway.markup.forms import Form

ItemId = int | str
EXISTS = "exists"  # Set to False, it deletes an item of a kind that has no trash.
FILE = "file"  # Only in an upload: its name, size and checksum.


@dataclass(frozen=True)
class Item:
    type: str
    id: ItemId
    title: str
    link: str
    state: Json  # Flat: title, content, terms.tags, meta.x, …
    facts: Json = field(default_factory=dict)  # Whatever else its kind has learnt. No part of the rev.
    fields: Fields = field(default_factory=Fields, compare=False)  # The declaration of each key of the state.

    @functools.cached_property
    def rev(self) -> str:
        # Of the values themselves: WordPress has no ETag, and several saves can share one second.
        computed = {key for key, field in self.fields.items() if field.is_computed}
        return fingerprint({key: value for key, value in self.state.items() if key not in computed})

    @property
    def unread(self) -> set[str]:
        """The keys that it has only when it is read alone."""
        return {key for key, field in self.fields.items() if field.is_computed} - self.state.keys()

    @property
    def label(self) -> str:
        return names.of_item(self.type, self.id, self.title)

    @functools.cached_property
    def texts(self) -> dict[str, Form]:
        """The keys that find and replace cover."""
        return self.fields.texts(self.state)

    @property
    def main_text(self) -> Any:
        return self.value(layout.key if (layout := self.fields.layout) else "content")

    @property
    def chosen(self) -> Json:
        """The values that are neither empty, nor a default, nor computed."""
        return {
            key: each
            for key, each in self.state.items()
            if each and each not in self.fields[key].defaults and not self.fields[key].is_computed
        }

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        return self.fields[key].type.same(sent, stored)

    def value(self, key: str) -> Any:
        return self.state.get(key, True if key == EXISTS else None)

    def differing(self, wanted: Json) -> Json:
        return {key: value for key, value in wanted.items() if not identical(self.value(key), value)}

    def group(self, *prefixes: str) -> Json:
        return within(self.state, *prefixes)


def within(values: Json, *prefixes: str) -> Json:
    """The values whose keys have one of the prefixes, without it."""
    return {
        key.removeprefix(p): value for p in prefixes for key, value in values.items() if key.startswith(p)
    }


def fingerprint(value: Any) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def hashes_of(state: Json) -> dict[str, str]:
    """Enough to tell later which fields have changed."""
    return {key: fingerprint(value)[:8] for key, value in state.items()}
