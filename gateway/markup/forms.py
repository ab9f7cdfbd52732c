"""How a field's text is stored."""

from enum import StrEnum


class Form(StrEnum):
    PLAIN = "plain"  # Stored as it reads.
    HTML = "html"  # Markup, with blocks and shortcodes. Titles are too.
    JSON = "json"  # A page builder's data, whose strings hold text and markup.

    def likely_for(self, text: str) -> "Form":
        """A custom field does not say what it holds, so a closing tag counts as a sign of markup."""
        return Form.HTML if self is Form.PLAIN and "</" in text else self
