"""Foreign text, made safe for logs, terminals and database columns."""

import hashlib

# They have no shape of their own, but Persian and Indic words and many emoji are spelled with them.
JOINERS = "\u200c\u200d"


def printable(text: str, limit: int = 200) -> str:
    """One line without control, escape or direction characters."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in JOINERS else " " for char in text)


def visible(typed: str) -> str:
    """One line as the person saw it. Copying from a page or a chat can bring unseen characters along."""
    return "".join(char for char in " ".join(typed.split()) if char.isprintable()).strip()


def digest(text: str) -> str:
    """A plain hash is enough for secrets, because all of ours are long and random."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
