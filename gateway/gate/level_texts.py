"""How a model is told its access level."""

from gateway.common.jsonio import Json
from gateway.common.levels import Level
from gateway.common.translation import _, translated
from gateway.gate.caller import Caller

_MEANINGS = {
    Level.READ: _("This connection is read-only."),
    Level.DRAFTS: _("Access level drafts: you may write drafts, but change nothing that visitors can see."),
    Level.REVIEW: _(
        "Access level review: a write that visitors could see waits for a person's approval. Until "
        "then it is not done; give the user its review_url."
    ),
    Level.FULL: _(
        "Access level full: writes take effect at once, but guarded ones, such as a script, may wait for approval."
    ),
}
# These texts are short, because one stands in the description of each writing tool.
_NOTES = {
    Level.DRAFTS: _("Level drafts: nothing public."),
    Level.REVIEW: _("Level review: may wait for approval."),
}
_NEVER_WAITS = "lit-cache-clear"
_DRAFTS_WAIT = _("Drafts wait for approval too.")


def meaning(language: str, level: Level, drafts_wait: bool = False) -> str:
    texts = [_MEANINGS[level]]
    if drafts_wait and level in (Level.DRAFTS, Level.REVIEW):
        texts.append(_DRAFTS_WAIT)
    return " ".join(translated(each, language) for each in texts)


def summary(caller: Caller) -> Json:
    policy, language = caller.policy, caller.site.config.language
    return {"level": str(policy.level), "meaning": meaning(language, policy.level, policy.drafts_wait)}


def noted(caller: Caller, tools: list[Json]) -> list[Json]:
    """Where a listed write may be refused or have to wait, its description says so."""
    level = caller.policy.level
    if level in (Level.READ, Level.FULL):
        return tools
    note = translated(_NOTES[level], caller.site.config.language)
    return [
        tool
        if tool["annotations"].get("readOnlyHint") or tool["name"] == _NEVER_WAITS
        else tool | {"description": f"{tool.get('description', '')} {note}".strip()}
        for tool in tools
    ]
