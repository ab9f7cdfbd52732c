"""Notes each warning and each reason for a stop that a change stores in English only."""

from gateway.changes.change import Change, Job
from gateway.common.messages import Message
from gateway.store import endings

# The values under these names are the gateway's own words. Others hold a site's text.
_OWN_WORDS = {"_for_people", "action", "advice", "cause", "loss", "problem", "purpose", "why"}


def watch(monkeypatch):
    """Returns the list that it fills."""
    found = []

    def spy(owner, name, texts_of):
        original = getattr(owner, name)

        def spying(first, *others):
            found.extend(part for text in texts_of(*others) if text for part in _plain_parts(text))
            return original(first, *others)

        monkeypatch.setattr(owner, name, spying)

    spy(Change, "warn", lambda *warnings: warnings)
    spy(Job, "note", lambda error: [error.message])
    spy(endings, "_warned", lambda why: [why])
    return found


def _plain_parts(text):
    if not isinstance(text, Message):
        yield text
        return
    for name, value in text.values.items():
        if isinstance(value, Message) or name in _OWN_WORDS:
            yield from _plain_parts(value)
