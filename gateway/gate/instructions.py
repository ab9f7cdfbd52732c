"""The server instructions: under 2,000 characters, since clients cut off the rest."""

from collections.abc import Collection

from gateway.common import integrations
from gateway.common.levels import Level
from gateway.common.text import printable
from gateway.common.translation import _, translated
from gateway.config.models import SiteConfig
from gateway.gate import level_texts

_TEXTS = {
    "site": _('You work on the live WordPress site "{name}" ({url}) as the signed-in user.'),
    "active": _("Active: {components}."),
    "rules": _(
        "Call lit-guide first. Never change a draft or published status unless asked. Read before you "
        "write, and pass back `rev` where a tool asks for it. Follow an error's hint instead of "
        "retrying blindly."
    ),
    "content": _("Edit pages with lit-content-update and `replace`; lit-content-undo takes a change back."),
    "visitors": _("Call a public change done only if `visitors.state` is seen, and report `elsewhere`."),
}


def build(
    config: SiteConfig, name: str, components: Collection[str], tools: Collection[str], level: Level
) -> str:
    found = integrations.named(components)
    active = ", ".join(each.title for each in found if each.is_component)
    applies = {
        "site": True,
        "active": bool(active),
        "rules": True,
        "content": "lit-content-update" in tools,
        "visitors": "lit-content-update" in tools,
    }
    lines = [
        translated(line, config.language).format(name=name, url=printable(config.url), components=active)
        for key, line in _TEXTS.items()
        if applies[key]
    ]
    lines += [
        translated(each.instructions, config.language)
        for each in found
        if each.instructions and (not each.tools or any(tool.name in tools for tool in each.tools))
    ]
    return "\n".join([*lines, level_texts.meaning(config.language, level), config.instructions]).strip()
