"""The fields of a form: its markup, its two mails and its messages."""

from typing import Any

from gateway.integrations.contact_form_7 import tags
from gateway.sdk import Field, Flag, Mark, Markup, SiteClient, Text, _, guarded, marks

MAILS = ("mail", "mail_2")
SETTINGS = "field.additional_settings"


class _Trimmed(Text):
    def same(self, sent: Any, stored: Any) -> bool:
        return super().same(*(str(each or "").replace("\r\n", "\n").strip() for each in (sent, stored)))

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        """There is nothing to look for: no page shows a mail, and a message appears only after sending."""
        return []


class _Form(_Trimmed, Markup):
    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        in_tags = [mark for each in tags.printed(value) for mark in marks.of_text(each)]
        return await Markup().marks(client, value) + in_tags


class _Settings(_Trimmed):
    def searched_as(self, value: Any) -> None:
        return None


class _Switch(Flag):
    def read(self, stored: Any) -> bool:
        return bool(stored)


_PARTS = {
    "recipient": (_("Recipient"), _("Recipient of the second mail")),
    "sender": (_("Sender"), _("Sender of the second mail")),
    "additional_headers": (_("Copies and other headers"), _("Copies and other headers of the second mail")),
    "attachments": (_("Attachments"), _("Attachments of the second mail")),
    "subject": (_("Subject"), _("Subject of the second mail")),
    "body": (_("Text of the mail"), _("Text of the second mail")),
    "use_html": (_("The mail is HTML"), _("The second mail is HTML")),
    "exclude_blank": (_("The mail leaves out empty lines"), _("The second mail leaves out empty lines")),
}
_SWITCHES = ("active", "use_html", "exclude_blank")
_GUARDED = ("active", "recipient", "sender", "additional_headers", "attachments")
_MESSAGES = {
    "mail_sent_ok": _("Message after sending"),
    "mail_sent_ng": _("Message when sending fails"),
    "validation_error": _("Message when an entry is wrong"),
    "spam": _("Message for suspected spam"),
    "accept_terms": _("Message when consent is missing"),
    "invalid_required": _("Message when an entry is missing"),
}


def key_of(group: str, name: str) -> str:
    return f"field.{group}.{name}"


def of_message(name: str) -> Field:
    """It takes any name, because add-ons bring messages of their own."""
    return Field(
        key_of("messages", name),
        _Trimmed(),
        _MESSAGES.get(name, _("Message of the form")),
        of="" if name in _MESSAGES else name.replace("_", " "),
        place=("properties", "messages", name),
        argument=("fields", "messages", name),
    )


def _of_mail(mail: str, name: str, label: str) -> Field:
    return Field(
        key_of(mail, name),
        _Switch() if name in _SWITCHES else _Trimmed(),
        label,
        place=("properties", mail, name),
        argument=("fields", mail, name),
        aliases=[f"fields.{name}"] if mail == "mail" else [],
        rule=guarded.EDIT_RECIPIENTS if name in _GUARDED else None,
    )


FIELDS = (
    Field("title", _Trimmed(), _("Title")),
    Field("content", _Form(), _("Form"), place=("properties", "form", "content")),
    *(_of_mail("mail", name, labels[0]) for name, labels in _PARTS.items()),
    _of_mail("mail_2", "active", _("A second mail is sent")),
    *(_of_mail("mail_2", name, labels[1]) for name, labels in _PARTS.items()),
    *map(of_message, _MESSAGES),
    # The settings are guarded because they can stop the mail, and add-ons take recipients from them.
    Field(
        SETTINGS,
        _Settings(),
        _("Further settings"),
        place=("properties", "additional_settings", "content"),
        rule=guarded.EDIT_RECIPIENTS,
    ),
)
