"""How a model is told its access level."""

from gateway.common.jsonio import Json
from gateway.common.levels import Level
from gateway.gate.caller import Caller

_MEANINGS = {
    "en": {
        Level.READ: "This connection is read-only.",
        Level.DRAFTS: "Access level drafts: you may write drafts, but change nothing that visitors can see.",
        Level.REVIEW: "Access level review: a write that visitors could see waits for a person's approval. "
        "Until then it is not done; give the user its review_url.",
        Level.FULL: "Access level full: writes take effect at once.",
    },
    "de": {
        Level.READ: "Diese Verbindung darf nur lesen.",
        Level.DRAFTS: "Zugriffsstufe drafts: Du darfst Entwürfe schreiben, aber nichts ändern, was Besucher sehen.",
        Level.REVIEW: "Zugriffsstufe review: Was Besucher sehen könnten, wartet auf die Freigabe durch eine Person. "
        "Bis dahin ist es nicht erledigt; gib die review_url weiter.",
        Level.FULL: "Zugriffsstufe full: Änderungen gelten sofort.",
    },
}
# These texts are short, because one stands in the description of each writing tool.
_NOTES = {
    "en": {
        Level.DRAFTS: "Level drafts: nothing public.",
        Level.REVIEW: "Level review: may wait for approval.",
    },
    "de": {
        Level.DRAFTS: "Stufe drafts: nichts Öffentliches.",
        Level.REVIEW: "Stufe review: kann auf Freigabe warten.",
    },
}
_DRAFTS_WAIT = {"en": "Drafts wait for approval too.", "de": "Auch Entwürfe warten auf die Freigabe."}


def meaning(language: str, level: Level, drafts_wait: bool = False) -> str:
    text = _MEANINGS[language][level]
    return (
        f"{text} {_DRAFTS_WAIT[language]}" if drafts_wait and level in (Level.DRAFTS, Level.REVIEW) else text
    )


def summary(caller: Caller) -> Json:
    policy, language = caller.policy, caller.site.config.language
    return {"level": str(policy.level), "meaning": meaning(language, policy.level, policy.drafts_wait)}


def noted(caller: Caller, tools: list[Json]) -> list[Json]:
    """Where a listed write may be refused or have to wait, its description says so."""
    level = caller.policy.level
    if level in (Level.READ, Level.FULL):
        return tools
    note = _NOTES[caller.site.config.language][level]
    return [
        tool
        if tool["annotations"].get("readOnlyHint")
        else tool | {"description": f"{tool.get('description', '')} {note}".strip()}
        for tool in tools
    ]
