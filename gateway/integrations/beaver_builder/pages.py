"""The texts of a page built with Beaver Builder. Visitors get its nodes; `content` is a copy that only search reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gateway.sdk import (
    Field,
    Forbidden,
    Json,
    Layout,
    Message,
    Post,
    PostFields,
    Step,
    _,
    as_dict,
    as_list,
    as_text,
    closed,
    dig,
    invalid,
    names,
    paths,
)
from gateway.sdk.markup import as_php_writes, is_technical, parsed

# The builder's editor opens the draft and publishes it over the other, so an edit has to change both.
_PUBLISHED, _DRAFT = "_fl_builder_data", "_fl_builder_draft"
_MAX_DEPTH = 50


@dataclass(frozen=True)
class _Texts(Layout, paths.Scattered):
    """A JSON list of the modules in reading order, each with those of its settings that can hold text."""

    def edits(self, stored: Json, value: Any) -> list[Json]:
        meta, edits = stored["meta"], []
        held, wanted = _leaves(_modules(meta[_PUBLISHED])), _leaves(parsed(as_text(value)))
        if held.keys() != wanted.keys() or not all(isinstance(each, str) for each in wanted.values()):
            raise invalid(
                names.of_argument(_FIELD), Message("only its texts can be changed"), "Use `replace`."
            )
        for path, old in held.items():
            if (new := wanted[path]) == old:
                continue
            edits.append(paths.edit(("meta", _PUBLISHED, *path), old, new))
            if meta.get(_DRAFT) and dig(meta, _DRAFT, *path) != old:
                raise Forbidden(
                    Message(
                        "Beaver Builder has an unpublished draft of this text, which would replace the change."
                    ),
                    "Ask the user to publish or discard that draft first.",
                )
            if meta.get(_DRAFT):
                edits.append(paths.edit(("meta", _DRAFT, *path), old, new))
        return edits


_FIELD = Field(
    f"field.{_PUBLISHED}",
    _Texts("beaver-builder", True),
    _("Layout and text"),
    place=(),
    closed=(),
    is_internal=True,
)


class Pages(PostFields):
    needs_detection = False
    is_in_meta = True

    async def read(self, posts: list[Post]) -> None:
        for post in posts:
            if nodes := as_dict(dig(closed.row_of(post), "meta", _PUBLISHED)):
                post.add(_FIELD, as_php_writes(_modules(nodes)))
                if any(map(_is_global, nodes.values())):
                    post.note_unsearched("only Beaver Builder's global rows and modules")

    async def check(self, step: Step) -> list[str]:
        if (
            "content" in step.values
            and _FIELD.key in step.before.keys() - step.values.keys()
            and step.undoes is None
        ):
            raise invalid(
                "content",
                Message("this page is built with Beaver Builder, and visitors do not see its content field"),
                "Use `replace` on the texts that lit-content-get shows.",
            )
        return []


def _is_global(node: Any) -> bool:
    """Visitors get a global node's settings from its template, so an edit of this copy would not show."""
    return bool(dig(node, "template_id") or dig(node, "global"))


def _modules(nodes: Json) -> list[Json]:
    def place(name: str) -> list[int]:
        chain: list[int] = []
        while name in nodes and len(chain) < _MAX_DEPTH:
            position = str(dig(nodes, name, "position"))
            chain.insert(0, int(position) if position.isdecimal() else 0)
            name = as_text(dig(nodes, name, "parent"))
        return chain

    return [
        {"node": name, "settings": _with_text(as_dict(nodes[name].get("settings")))}
        for name in sorted(nodes, key=place)
        if dig(nodes, name, "type") == "module" and not _is_global(nodes[name])
    ]


def _with_text(settings: Json) -> Json:
    """The settings that can hold text. They are chosen by name, so that an emptied text is still among them.

    A picture's address is left out, because the builder keeps copies of it under `data`.
    """
    return {
        name: _with_text(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if isinstance(value, str | dict)
        and not (is_technical(name) or name == "data" or name.endswith("_src"))
    }


def _leaves(modules: Any) -> dict[tuple[str, ...], Any]:
    def of(module: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
        return paths.leaves(dig(module, "settings"), (str(dig(module, "node")), "settings"))

    return dict(leaf for module in as_list(modules) for leaf in of(module))
