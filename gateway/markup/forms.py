"""How a field's text is stored."""

from enum import StrEnum


class Form(StrEnum):
    PLAIN = "plain"  # Stored as it reads.
    HTML = "html"  # Markup, with blocks and shortcodes. Titles are too.
    JSON = "json"  # A page builder's data, whose strings hold text and markup.
