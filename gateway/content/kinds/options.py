"""The theme's mods and settings, and the options that a site has added to the companion's allow list."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gateway.common import integrations
from gateway.common.errors import NotFound
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.common.translation import _
from gateway.content import rights
from gateway.content.companion import paths, rows
from gateway.content.fields import Field, Fields, as_words
from gateway.content.item import Item, ItemId, within
from gateway.content.kind import EDIT_THEME, UNSEARCHED, Kind, Scanned, Step, Written
from gateway.content.value_types import Flag
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient

_MODS = "theme_mods_"
# These belong to menus, widgets, the site's settings and the Additional CSS.
_NOT_MODS = ("0", "nav_menu_locations", "sidebars_widgets", "custom_logo", "custom_css_post_id")
_DEFAULT = "default."  # Then a setting's name. It says whether the site leaves that setting to the theme.
_IS_DEFAULT = Field(_DEFAULT, Flag(), _("Left to the theme"), place=(), closed=())


class KnownOption:
    """What an integration says of its theme's option."""

    name: str
    title: str

    def fields_in(self, settings: Json, stored: Json) -> Iterable[Field]:
        """`settings` is `stored` with the theme's defaults. A stored value without a field gets one by its name."""
        return ()

    def check(self, step: Step, settings: Json) -> list[str]:
        """Returns warnings. `settings` are those before the step."""
        return []


@dataclass(frozen=True)
class _Stored:
    value: Any
    defaults: Json
    is_writable: bool

    @property
    def settings(self) -> Json:
        return self.defaults | as_dict(self.value)


class Options(Kind):
    name = "wp_option"
    label = _("Settings of the theme")
    rule = EDIT_THEME
    capability = "edit_theme_options"
    needs_companion = True

    @classmethod
    async def offered(cls, client: SiteClient) -> "Sequence[Kind]":
        return [cls(client)] if await companion.is_active(client) else []

    async def read(self, item_id: ItemId) -> Item:
        items = {item.id: item for item in (await self.scan()).items}
        if item_id not in items:
            raise NotFound(
                Message("Only the active theme's options can be edited, and those that the site has added."),
                f"Ids: {printable(', '.join(map(str, items)), 1000)}.",
            )
        return items[item_id]

    async def scan(self) -> Scanned:
        await rights.require(self.client, self.capability, Message("see the theme's settings"))
        return Scanned(self._items(await companion.read(self.client, "options")))

    async def describe(self, item: Item) -> Json:
        values = {key: value for key, value in item.state.items() if not key.startswith(_DEFAULT)}
        left = [name for name, is_default in item.group(_DEFAULT).items() if is_default]
        return item.fields.described(values) | ({"left_to_the_theme": left} if left else {})

    async def notices(self, item: Item) -> list[str]:
        return [companion.unreadable(item.label).message] if item.facts["is_unreadable"] else []

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        assert step.current  # noqa: S101
        stored: _Stored = step.current.facts["stored"]
        if not stored.is_writable:
            raise rights.lacking("manage_options or unfiltered_html", Message("change the theme's settings"))
        if not step.follows:
            await companion.rehearse(self.client, *_request(step.current, step.values))
        known = _known(str(step.current.id))
        return known.check(step, stored.settings) if known and step.undoes is None else []

    async def write(self, current: Item, values: Json) -> Written:
        items = self._items(await companion.write(self.client, *_request(current, values)))
        return Written(next((each for each in items if each.id == current.id), None))

    def _items(self, reply: Json) -> list[Item]:
        return [self._item(each, reply.get("writable") is True) for each in dicts_in(reply.get("options"))]

    def _item(self, row: Json, is_writable: bool) -> Item:
        name = as_text(row.get("name"))
        known, is_unreadable = _known(name), bool(row.get("unreadable"))
        stored = _Stored(row.get("value"), as_dict(row.get("defaults")), is_writable)
        fields, state = Fields(), {}
        for path, value in paths.leaves(stored.value):
            if not (name.startswith(_MODS) and path[:1] and path[0] in _NOT_MODS):
                field = paths.field_at(path or ("value",), path, paths.likely_type(path or (name,), value))
                fields[field.key], state[field.key] = field, value
        settings = stored.settings
        for field in known.fields_in(settings, as_dict(stored.value)) if known and not is_unreadable else ():
            path = field.closed or ()
            if isinstance(value := dig(settings, *path), str):
                # Undo has to remove a setting that was not stored, so that the theme's updates still reach it.
                flag = replace(_IS_DEFAULT, key=_DEFAULT + path[0])
                fields |= {field.key: replace(field, changes_too=[flag.key]), flag.key: flag}
                state |= {field.key: field.type.read(value), flag.key: path[0] not in as_dict(stored.value)}
        gaps = rows.gaps({"withheld": row.get("withheld"), "unreadable": [name] * is_unreadable})
        facts = {"stored": stored, "is_unreadable": is_unreadable, UNSEARCHED: gaps}
        title = known.title if known else as_words(name.removeprefix(_MODS))
        return Item(self.name, name, title, f"{self.client.site.url}/", state, facts, fields)


def _known(name: str) -> KnownOption | None:
    return next((each for one in integrations.every() for each in one.options if each.name == name), None)


def _request(current: Item, values: Json) -> tuple[str, Json, str]:
    """A setting that is left to the theme comes or goes whole. Any other is edited leaf by leaf."""
    stored: _Stored = current.facts["stored"]
    held, settings, by_name = as_dict(stored.value), stored.settings, dict[str, list[Json]]()
    for key, value in values.items():
        if not key.startswith(_DEFAULT):
            path = current.fields[key].closed or ()
            old = dig(settings, *path) if path else stored.value
            by_name.setdefault("".join(path[:1]), []).append(paths.edit(path, old, value))
    edits = []
    for name, own in by_name.items():
        whole = settings.get(name)
        for each in own:
            whole = paths.with_leaf(whole, tuple(each["path"][1:]), each["to"])
        if name in stored.defaults and name not in held:
            edits.append(paths.edit((name,), None, whole))
        elif within(values, _DEFAULT).get(name) and whole == stored.defaults.get(name):
            edits.append(paths.edit((name,), held[name], None))
        else:
            edits += own
    return "options", {"name": current.id, "edits": edits}, current.label
