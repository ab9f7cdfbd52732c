"""What the words of a text do not show, and in plain words what each such thing can do."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from gateway.changes.diff import Unseen
from gateway.common.translation import _, translated
from gateway.content import planned

_HOST = re.compile(
    r"\s*(?:[a-z]+:[/\\]*|[/\\]{2}|(?=www\.))(?:(?P<user>[^/\\?#]*)@)?(?P<host>[^/\\?#]*)", re.I
)
_NAMES = {
    "link": _("Link"),
    "image": _("Picture"),
    "script": _("Script"),
    "embed": _("Embedded content"),
    "form": _("Form"),
    "style": _("Styling"),
    "shortcode": _("Shortcode"),
    "hidden": _("Hidden text"),
    "invisible": _("Invisible character"),
}
_RISKS = {
    "script": _(
        "This is a program. It runs for every visitor, and can read or change all that they see and type."
    ),
    "embed": _("This shows content that is kept elsewhere, and that can change without your approval."),
    "form": _("This asks visitors for details, and can send them to anyone."),
    "style": _("This can cover or hide other parts of the page."),
    "shortcode": _("A plugin replaces this with content that cannot be shown here."),
    "hidden": _("Visitors may not see this, but search engines and AI assistants read it."),
    "invisible": _("This character cannot be seen. It can reorder text, or carry a message for machines."),
}
_LOOK_ALIKE = _(
    "This address has letters other than a to z, so it can pass for another. It is shown as browsers read it."
)
_DISGUISED = _("This address leads to the website after the @, not to the one before it.")
_FOREIGN_PICTURE = _("This picture comes from another website, which learns of each visitor and can swap it.")


class Thing(NamedTuple):
    change: str  # removed or added
    name: str
    detail: str
    words: str
    risk: str  # Empty for what is removed, and for an ordinary link or picture.


def explained(thing: Unseen, site_url: str, language: str) -> Thing:
    detail, risk = thing.detail, _RISKS.get(thing.sort, "")
    if thing.sort in ("link", "image") and (found := _HOST.match(detail)):
        host, own = _in_ascii(found["host"]), _HOST.match(site_url)
        detail = detail[: found.start("host")] + host + detail[found.end("host") :]
        is_own = own and host.lower() == _in_ascii(own["host"]).lower()
        if found["user"] is not None and not detail.lower().startswith("mailto:"):
            risk = _DISGUISED
        elif "xn--" in host.lower() and not is_own:
            risk = _LOOK_ALIKE
        elif thing.sort == "image" and not is_own:
            risk = _FOREIGN_PICTURE
    risk = translated(risk, language) if thing.change == "added" and risk else ""
    if thing.sort in ("link", "image") and detail.startswith(f"{site_url}/"):
        detail = with_new_named(detail, language)
    return Thing(thing.change, translated(_NAMES[thing.sort], language), detail, thing.words, risk)


def with_new_named(address: str, language: str) -> str:
    """An item that the change creates has only a stand-in for its address."""
    found = re.fullmatch(r"(.*)/\?new=([0-9]{10})", address)
    is_new = found and planned.is_placeholder(int(found[2]))
    return f"{found[1]}/ {translated(_('(the new item)'), language)}" if found and is_new else address


def _in_ascii(host: str) -> str:
    """Browsers undo percent escapes in a host before they encode it (URL standard, 3.5)."""
    if (decoded := unquote(host)).isascii():
        return host
    labels = decoded.lower().split(".")
    return ".".join(
        each if each.isascii() else f"xn--{each[:100].encode('punycode').decode()}" for each in labels
    )
