"""Nested blocks with text in their JSON, escaped as WordPress does it."""

import json

PIECES = ['"', "&", "<", ">", "\\", "😀", "-", "--", "-->", "} /-->", "\n", "u0026", "a", " ", "é", "/"]


def attributes(value, ascii_only):
    encoded = json.dumps({"content": {"value": value}}, ensure_ascii=ascii_only).replace("\\\\", "\\u005c")
    for plain in ("--", "<", ">", "&", '\\"'):
        encoded = encoded.replace(plain, "".join(f"\\u{ord(char):04x}" for char in plain.lstrip("\\")))
    return encoded


def markup(tree, ascii_only):
    value, inner_html, children = tree
    inside = inner_html + "".join(markup(child, ascii_only) for child in children)
    return f"<!-- wp:divi/text {attributes(value, ascii_only)} -->{inside}<!-- /wp:divi/text -->"
