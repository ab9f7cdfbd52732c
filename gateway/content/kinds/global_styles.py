"""A block theme's colours, fonts and CSS, as the site editor keeps them. An empty value leaves it to the theme."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gateway.common.errors import Forbidden, NotFound
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.common.messages import Message
from gateway.common.tasks import gather_limited
from gateway.common.translation import _
from gateway.content import rights
from gateway.content.css import Css
from gateway.content.fields import Field, Fields
from gateway.content.item import Item, ItemId
from gateway.content.kind import EDIT_THEME, Kind, Scanned, Step, Written
from gateway.content.resource import EDIT, links_of
from gateway.content.value_types import Given, Type
from gateway.markup import marks
from gateway.markup.marks import Mark
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError

_ROUTE = "wp/v2/global-styles"
_COLOUR = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|(?:rgb|hsl)a?\([0-9., %/]{5,40}\)", re.I)
_PRESET = re.compile(r"var:preset\|[a-z-]+\|(.+)|var\(--wp--preset--[a-z-]+?--(.+)\)")
_PALETTE = "field.palette."
_ORIGINS = ("theme", "custom")


@dataclass(frozen=True)
class _Preset(Type):
    """One of the site's presets by its slug, or a value of its own."""

    sort: str
    in_css: str  # The property that it becomes.
    names: Mapping[str, str] | None = None  # By slug.

    def read(self, stored: Any) -> Any:
        found = _PRESET.fullmatch(as_text(stored))
        return slug if found and (slug := found[1] or found[2]) in (self.names or ()) else stored or ""

    def sent(self, value: Any) -> Any:
        return f"var:preset|{self.sort}|{value}" if as_text(value) in (self.names or ()) else value

    async def parse(self, value: Any, given: Given) -> str:
        text, is_colour = as_text(value).strip(), self.sort == "color"
        if value in ("", None) or (is_colour and _COLOUR.fullmatch(text)):
            return text
        for slug, name in (self.names or {}).items():
            if text.lower() in (slug, name.lower()):
                return slug
        ways = ["a colour such as #1a5632"] * is_colour + [*(self.names or ())]
        raise given.invalid(f"must be one of: {', '.join(ways)[:1000]}")

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        meant = f"var(--wp--preset--{self.sort}--{value})" if self.sent(value) != value else as_text(value)
        return list(marks.of_text(f"{self.in_css}: {meant};")) if meant else []

    def for_pages(self) -> Json:
        return {"choices": {"": _("The theme's default"), **(self.names or {})}}

    def described(self) -> Json:
        return {"type": "colour" if self.sort == "color" else "string"} | (
            {"choices": list(self.names)} if self.names and self.sort != "color" else {}
        )


@dataclass(frozen=True)
class _Swatch(Type):
    slug: str

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return list(marks.of_text(f"--wp--preset--color--{self.slug}: {value}"))

    async def parse(self, value: Any, given: Given) -> str:
        if not _COLOUR.fullmatch(text := as_text(value).strip()):
            raise given.invalid("must be a colour such as #1a5632")
        return text

    def for_pages(self) -> Json:
        return {"type": "colour"}


def _style(name: str, sort: str, label: str, *place: str) -> Field:
    in_css = "background-color" if place[-1] == "background" else sort
    return Field(f"field.{name}", _Preset(sort, in_css), label, place=("styles", *place))


class GlobalStyles(Kind):
    name = "wp_global_styles"
    label = _("Styles of the theme")
    rule = EDIT_THEME
    capability = "edit_theme_options"
    fields = (
        Field("content", Css(), _("Additional CSS"), place=("styles", "css"), aliases=["fields.css"]),
        _style("background_color", "color", _("Colour of the background"), "color", "background"),
        _style("text_color", "color", _("Colour of the text"), "color", "text"),
        _style("heading_color", "color", _("Colour of headings"), "elements", "heading", "color", "text"),
        _style("link_color", "color", _("Colour of links"), "elements", "link", "color", "text"),
        _style("button_color", "color", _("Colour of buttons"), "elements", "button", "color", "background"),
        _style(
            "button_text_color", "color", _("Colour of buttons' text"), "elements", "button", "color", "text"
        ),
        _style("text_font", "font-family", _("Font of the text"), "typography", "fontFamily"),
        _style(
            "heading_font",
            "font-family",
            _("Font of headings"),
            "elements",
            "heading",
            "typography",
            "fontFamily",
        ),
        _style("text_size", "font-size", _("Size of the text"), "typography", "fontSize"),
    )

    async def read(self, item_id: ItemId) -> Item:
        for item in (await self.scan()).items:
            if item.id == item_id:
                return item
        raise NotFound(
            Message("Only the styles of an active block theme can be edited."),
            "lit-content-search gives their id.",
        )

    async def scan(self) -> Scanned:
        await rights.require(self.client, self.capability, Message("see the theme's styles"))
        rest = self.client.rest
        themes = await rest.get(
            "wp/v2/themes", {"status": "active", "_fields": "stylesheet,is_block_theme,_links"}
        )
        theme = next(iter(dicts_in(themes)), {})
        links = dicts_in(dig(theme, "_links", "wp:user-global-styles"))
        found = re.search(r"[0-9]+\Z", as_text(links[0].get("href"))) if links else None
        if not found or not theme.get("is_block_theme"):
            return Scanned([])
        own, of_theme = await gather_limited(
            2,
            [
                lambda: rest.get(f"{_ROUTE}/{found[0]}", EDIT),
                lambda: rest.get(f"{_ROUTE}/themes/{theme.get('stylesheet')}"),
            ],
        )
        return Scanned([self._item(own, as_dict(of_theme))])

    async def describe(self, item: Item) -> Json:
        styled = (each for each in item.fields.values() if isinstance(each.type, _Preset))
        of_theme = {each.in_tools[-1]: each.read(item.facts["theme"]) for each in styled}
        return await super().describe(item) | {"theme_defaults": of_theme}

    async def check(self, step: Step) -> list[str]:
        if step.current and "wp:action-edit-css" not in links_of(step.current.facts["own"]):
            raise Forbidden(
                Message("WordPress would strip parts of the styles when this account saves them."),
                "That takes the right edit_css. Tell the user.",
            )
        return await super().check(step)

    async def write(self, current: Item, values: Json) -> Written:
        """WordPress replaces `styles` and `settings` whole."""
        own, theme = current.facts["own"], current.facts["theme"]
        touched = set()
        for key, value in values.items():
            field = current.fields[key]
            if field.in_rest:
                place, stored = field.in_rest, field.type.sent(value)
            else:
                place, stored = _with_swatch(own, theme, key.removeprefix(_PALETTE), value)
            own = _with(own, place, stored)
            touched.add(place[0])
        body = {name: own.get(name, {}) for name in touched}
        reply = await self.client.rest.write("POST", f"{_ROUTE}/{current.id}", body)
        return Written(self._item(reply, theme, may_have_run=True))

    def _item(self, own: Any, theme: Json, may_have_run: bool = False) -> Item:
        if type(dig(own, "id")) is not int or "styles" not in own:
            raise SiteError("bad_reply", may_have_run, "not the styles")
        lists = {
            "color": ("color", "palette"),
            "font-family": ("typography", "fontFamilies"),
            "font-size": ("typography", "fontSizes"),
        }
        presets = {
            sort: {
                as_text(each.get("slug")): each
                for origin in _ORIGINS
                for each in _presets(own, theme, *path, origin)
            }
            for sort, path in lists.items()
        }
        names = {
            sort: {slug: as_text(each.get("name")) or slug for slug, each in some.items()}
            for sort, some in presets.items()
        }
        fields = Fields.of(
            replace(each, type=replace(each.type, names=names[each.type.sort]))
            if isinstance(each.type, _Preset)
            else each
            for each in self.fields
        )
        state = {key: field.read(own) for key, field in fields.items()}
        for slug, each in presets["color"].items():
            key, argument = _PALETTE + slug, ("fields", "palette", slug)
            fields[key] = Field(
                key,
                _Swatch(slug),
                _("Colour of the palette"),
                of=names["color"][slug],
                place=(),
                argument=argument,
            )
            state[key] = each.get("color")
        facts = {"own": own, "theme": theme}
        return Item(self.name, own["id"], "", f"{self.client.site.url}/", state, facts, fields)


def _presets(own: Json, theme: Json, *path: str) -> list[Json]:
    """The site's list replaces the theme's."""
    return dicts_in(dig(own, "settings", *path) or dig(theme, "settings", *path))


def _with_swatch(own: Json, theme: Json, slug: str, colour: str) -> tuple[tuple[str, ...], Any]:
    """The place of its list, and that list. One that is the theme's again is dropped, so that updates reach it."""
    is_custom = any(each.get("slug") == slug for each in _presets(own, theme, "color", "palette", "custom"))
    path = ("color", "palette", "custom" if is_custom else "theme")
    palette = [
        each | {"color": colour} if each.get("slug") == slug else each for each in _presets(own, theme, *path)
    ]
    return ("settings", *path), "" if palette == dig(theme, "settings", *path) else palette


def _with(node: Any, place: tuple[str, ...], value: Any) -> Json:
    """An empty value takes its key away, and all that this leaves empty."""
    inner = _with(as_dict(node).get(place[0]), place[1:], value) if place[1:] else value
    return (
        as_dict(node) | {place[0]: inner}
        if inner
        else {k: v for k, v in as_dict(node).items() if k != place[0]}
    )
