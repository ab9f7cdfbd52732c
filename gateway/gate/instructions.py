"""The server instructions: under 2,000 characters, since clients cut off the rest."""

from collections.abc import Collection

from gateway.common import integrations
from gateway.common.levels import Level
from gateway.common.text import printable
from gateway.common.translation import translated
from gateway.config.models import SiteConfig
from gateway.gate import level_texts

_TEXTS = {
    "en": {
        "site": 'You work on the live WordPress site "{name}" ({url}) as the signed-in user.',
        "active": "Active: {components}.",
        "rules": "Call lit-guide first. Never change a draft or published status unless asked. "
        "Read before you write, and pass back `rev` where a tool asks for it. "
        "Follow an error's hint instead of retrying blindly.",
        "content": "Edit pages with lit-content-update and `replace`; lit-content-undo takes a change back.",
    },
    "de": {
        "site": "Du arbeitest als angemeldete Person an der Live-WordPress-Website „{name}“ ({url}).",
        "active": "Aktiv: {components}.",
        "rules": "Rufe zuerst lit-guide auf. Ändere den Status (Entwurf, veröffentlicht) nie ungefragt. "
        "Lies vor dem Schreiben und gib `rev` zurück, wo ein Tool danach fragt. "
        "Folge dem Hinweis (hint) eines Fehlers, statt blind zu wiederholen.",
        "content": "Bearbeite Seiten mit lit-content-update und `replace`; lit-content-undo nimmt eine Änderung zurück.",
    },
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
    }
    lines = [
        line.format(name=name, url=printable(config.url), components=active)
        for key, line in _TEXTS[config.language].items()
        if applies[key]
    ]
    lines += [
        translated(each.instructions, config.language)
        for each in found
        if each.instructions and (not each.tools or any(tool.name in tools for tool in each.tools))
    ]
    return "\n".join([*lines, level_texts.meaning(config.language, level), config.instructions]).strip()
