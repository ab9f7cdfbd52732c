"""The integrations that are installed. Built-in and outside ones load through the same entry points."""

import functools
import re
import traceback
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata, resources
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gateway.common.text import printable

if TYPE_CHECKING:
    from gateway.content.caches import Cache, PageCache
    from gateway.content.kind import Kind, Step
    from gateway.content.kinds.options import KnownOption
    from gateway.content.post_types import KnownPostType
    from gateway.content.posts.post_fields import PostFields
    from gateway.gate.tool import Tool
    from gateway.markup.dialects import Dialect
    from gateway.wordpress.client import SiteClient

ENTRY_POINTS = "lit_gateway.integrations"
_TOOL_NAME = re.compile(r"lit-[a-z0-9-]{1,60}")


@dataclass(frozen=True, kw_only=True, eq=False)
class Integration:
    """All that the gateway knows of one plugin, theme or page builder."""

    title: str
    # It is active on a site that has this REST namespace or this parent theme. With neither, it is active on all.
    namespace: str | None = None
    theme: str | None = None
    plugin: str | None = None  # Its main file without `.php`.

    resources: "Sequence[type[Kind]]" = ()
    options: "Sequence[KnownOption]" = ()
    post_types: "Sequence[KnownPostType]" = ()
    post_fields: "Sequence[type[PostFields]]" = ()
    caches: "Sequence[Cache]" = ()
    page_caches: "Sequence[PageCache]" = ()
    tools: "Sequence[type[Tool]]" = ()
    dialect: "Dialect | None" = None
    # The classic menus that have a location in this theme, where the plugin assigns them. None leaves it to core.
    menus_in_use: "Callable[[SiteClient, str], Awaitable[Collection[int] | None]] | None" = None
    # The steps that lead visitors from an item's old address to its new one, to be taken after the item's own.
    # It gives none where this account or site cannot do that.
    redirect_steps: "Callable[[SiteClient, str, str], Awaitable[list[Step]]] | None" = None

    instructions: str = ""  # A sentence for the model, on sites where it is active.
    # By the name of an ability of the plugin's: the tool that does its job with undo. Models are told so.
    better_tools: Mapping[str, str] = field(default_factory=dict)
    advice: Mapping[str, str] = field(default_factory=dict)  # For the operator, by the doctor's code.

    @property
    def is_component(self) -> bool:
        """Whether lit-site-status and the instructions name it."""
        return bool(self.plugin or self.theme)


class Loaded(NamedTuple):
    name: str  # That of its entry point.
    package: str
    integration: Integration

    @property
    def folder(self) -> Path:
        """It may hold `guides/LANGUAGE/TOPIC.md` and `locale/LANGUAGE.po`."""
        return Path(str(resources.files(self.package)))


class Installed(NamedTuple):
    loaded: tuple[Loaded, ...]  # By name.
    problems: tuple[str, ...]  # One for each integration that was left out.


@functools.cache
def installed() -> Installed:
    """Not for use while a module is imported, since integrations import most of the gateway."""
    loaded: list[Loaded] = []
    problems = []
    # The built-in ones come first, so that an outside one cannot take a name of theirs.
    entries = metadata.entry_points(group=ENTRY_POINTS)
    for entry in sorted(entries, key=lambda each: (not each.module.startswith("gateway."), each.name)):
        try:
            loaded.append(_load(entry, loaded))
        except Exception as error:
            cause = printable(f"{type(error).__name__}: {error}", 300)
            problems.append(f"The integration {entry.name} ({entry.value}) cannot be loaded. {cause}")
    return Installed(tuple(sorted(loaded, key=lambda each: each.name)), tuple(problems))


def every() -> list[Integration]:
    return [each.integration for each in installed().loaded]


def named(names: Collection[str]) -> list[Integration]:
    return [each.integration for each in installed().loaded if each.name in names]


def better_tool(ability: str) -> str | None:
    return next((each.better_tools[ability] for each in every() if ability in each.better_tools), None)


def advice_on(cause: str) -> list[str]:
    return [each.advice[cause] for each in every() if cause in each.advice]


def behind(error: BaseException) -> str | None:
    """The name of the integration whose code was running when this was raised."""
    modules = [f"{frame.f_globals.get('__name__')}." for frame, _ in traceback.walk_tb(error.__traceback__)]
    for module in reversed(modules):
        for each in installed().loaded:
            if module.startswith(f"{each.package}."):
                return each.name
    return None


def _load(entry: metadata.EntryPoint, earlier: list[Loaded]) -> Loaded:
    integration = entry.load()
    if not isinstance(integration, Integration):
        raise TypeError("it is no Integration")
    loaded = Loaded(entry.name, entry.module, integration)
    if not loaded.folder.is_dir():
        raise TypeError("it is no package")
    for tool in integration.tools:
        if not (_TOOL_NAME.fullmatch(tool.name) and tool.title and tool.description):
            raise ValueError(
                f"the tool {tool.name} needs a name that begins with lit-, a title and a description"
            )
    for resource in integration.resources:
        resource.check_declaration()
    for other in earlier:
        if shared := _names_of(loaded) & _names_of(other):
            raise ValueError(f"{min(shared)} belongs to {other.name}")
    return loaded


def _names_of(loaded: Loaded) -> set[str]:
    parts = loaded.integration
    return {
        f"the name {loaded.name}",
        *(f"the tool {each.name}" for each in parts.tools),
        *(f"the type {each.name}" for each in parts.resources),
        *(f"the type {each.slug}" for each in parts.post_types),
    }
