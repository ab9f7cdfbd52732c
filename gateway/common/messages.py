"""Warnings and errors that people read in their own language, and tools in English."""

from typing import Any

from gateway.common.translation import translated


class Message(str):
    """It reads as its English sentence, and keeps the template and the values that the sentence is made of.

    The template is its code in the catalogs and in the store. A value is text, a number or another message.
    Joining a message to other text gives plain text, which has no translation.
    """

    __slots__ = ("template", "values")
    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> "Message":
        message = super().__new__(cls, template.format_map(values))
        message.template, message.values = template, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values


def joined(parts: list[str], separator: str = " ") -> Message:
    """A list in which each message can still be translated."""
    values = {f"part{number}": part for number, part in enumerate(parts)}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)


def in_language(text: Any, language: str) -> Any:
    if not isinstance(text, Message):
        return text
    values = {name: in_language(value, language) for name, value in text.values.items()}
    return translated(text.template, language).format_map(values)


def as_stored(text: Any) -> Any:
    if not isinstance(text, Message):
        return text
    return {"code": text.template, "values": {name: as_stored(value) for name, value in text.values.items()}}


def from_stored(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    return Message(stored["code"], **{name: from_stored(value) for name, value in stored["values"].items()})
