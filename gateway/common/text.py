"""Foreign text, made safe for logs, terminals and database columns."""

import hashlib


def printable(text: str, limit: int = 200) -> str:
    """One line without control, escape or direction characters."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " for char in text)


def digest(text: str) -> str:
    """For secrets this is enough, as all of ours are long and random."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
