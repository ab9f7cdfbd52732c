"""The texts of a form, its mails and its confirmations."""

import re
from collections.abc import Iterator
from typing import Any

from gateway.sdk import (
    Field,
    Json,
    JsonPosts,
    Markup,
    Message,
    Step,
    Text,
    Type,
    _,
    as_text,
    dig,
    guarded,
    invalid,
    names,
    paths,
)

_MAILBOX = re.compile(r"\{[^{}]+\}|[^\s@<>,;]+@[^\s@<>,;.]+(?:\.[^\s@<>,;.]+)+")
_TAG = re.compile(r"\{[^{}]*\}")


class _Recipients(Text):
    """A text that `check` takes only if it is a list of e-mail addresses."""


# By their path in the form, with * for a number.
_TEXTS: dict[str, tuple[Type, str, str | None]] = {
    "fields/*/label": (Text(), _("Label of an input"), None),
    "fields/*/description": (Markup(), _("Description of an input"), None),
    "fields/*/placeholder": (Text(), _("Example in an input"), None),
    "fields/*/code": (Markup(), _("Text in the form"), None),
    "fields/*/content": (Markup(), _("Text in the form"), None),
    "fields/*/choices/*/label": (Text(), _("Choice of an input"), None),
    "settings/form_title": (Text(), _("Heading of the form"), None),
    "settings/form_desc": (Markup(), _("Description"), None),
    "settings/submit_text": (Text(), _("Text of the button"), None),
    "settings/submit_text_processing": (Text(), _("Text of the button while sending"), None),
    "settings/confirmations/*/message": (Markup(), _("Message after sending"), None),
    "settings/confirmations/*/redirect": (Text(), _("Page after sending"), guarded.REDIRECT_AWAY),
    "settings/notifications/*/subject": (Text(), _("Subject"), None),
    "settings/notifications/*/message": (Text(), _("Text of the mail"), None),
    "settings/notifications/*/sender_name": (Text(), _("Name of the sender"), guarded.EDIT_RECIPIENTS),
    "settings/notifications/*/sender_address": (Text(), _("Sender"), guarded.EDIT_RECIPIENTS),
    "settings/notifications/*/email": (_Recipients(), _("Recipient"), guarded.EDIT_RECIPIENTS),
    "settings/notifications/*/carboncopy": (Text(), _("Recipient of a copy"), guarded.EDIT_RECIPIENTS),
    "settings/notifications/*/replyto": (Text(), _("Address for replies"), guarded.EDIT_RECIPIENTS),
}
_ADDRESSING = ("email", "carboncopy")


class Forms(JsonPosts):
    name = "wpforms"
    label = _("Form")
    rule = "lit/edit-forms"
    shortcode = '[wpforms id="{}"]'
    named_by = "wpforms {}"

    def fields_in(self, content: Json) -> Iterator[Field]:
        for path, _text in paths.leaves(content):
            if known := _TEXTS.get("/".join("*" if each.isdecimal() else each for each in path)):
                value_type, label, rule = known
                named = ("inputs", *path[1:]) if path[0] == "fields" else path[1:]
                yield paths.field_at(
                    named, ("content", *path), value_type, label, of=_owner(content, path), rule=rule
                )

    async def guarded_by(self, step: Step) -> list[str]:
        """An input's choices are guarded if a mail goes to the address that a visitor chooses there."""
        addresses = " ".join(str(value) for key, value in step.result.items() if key.endswith(_ADDRESSING))
        inputs = {number for tag in _TAG.findall(addresses) for number in re.findall(r"[0-9]+", tag)}
        choices = tuple(f"field.inputs.{number}.choices." for number in inputs)
        return [guarded.EDIT_RECIPIENTS] if any(key.startswith(choices) for key in step.values) else []

    async def check(self, step: Step) -> list[str]:
        fields = await step.fields()
        for key, text in step.values.items() if step.undoes is None else ():
            named = names.of_argument(fields[key])
            if text.count("\\") > step.before[key].count("\\"):
                raise invalid(named, Message("cannot hold a backslash, which WPForms drops"))
            if isinstance(fields[key].type, _Recipients) and not _are_mailboxes(text):
                raise invalid(named, Message("must be e-mail addresses, divided by commas"))
        return await super().check(step)


def _owner(content: Json, path: tuple[str, ...]) -> str:
    """The input, mail or confirmation that a text belongs to, where there are several."""
    if path[0] == "fields":
        return "" if path[2] == "label" else as_text(dig(content, *path[:2], "label"))[:60]
    siblings: Any = dig(content, *path[:2])
    return f"({path[2]})" if len(path) > 2 and len(siblings) > 1 else ""


def _are_mailboxes(text: str) -> bool:
    return all(_MAILBOX.fullmatch(each.strip()) for each in text.split(","))
