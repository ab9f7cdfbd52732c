"""Gives the links to a site's own pages new addresses, in every spelling that a browser takes for the same."""

import re
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

_SLASH = r"(?:\\?/)"
# A relative address counts only where a value begins: after a quote, as HTML or JSON writes it.
_QUOTE = r"""(?:(?<=["'])|(?<=\\u0022)|(?<=&quot;){})"""
_PATH = rf"(?P<path>(?:{_SLASH}(?:[\w%~+@.-]|\\u(?!00[0-7])[0-9a-fA-F]{{4}})*+)++)"
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")


class Moves:
    """`addresses` has each new address by the old one. All are on one host."""

    def __init__(self, addresses: Mapping[str, str]) -> None:
        self._paths = {
            _plain(urlsplit(old).path): urlsplit(new).path.rstrip("/") for old, new in addresses.items()
        }
        host = re.escape(urlsplit(next(iter(addresses))).netloc.removeprefix("www."))
        origin = rf"(?:https?:|(?<![\w:/])){_SLASH}{{2}}(?:www\.)?{host}"
        self._patterns = {
            is_whole: re.compile(rf"(?:{origin}|{_QUOTE.format(start)}){_PATH}", re.I)
            for is_whole, start in ((False, ""), (True, r"|\A"))
        }

    def made_in(self, text: str, may_be_an_address: bool = False) -> str:
        """With `may_be_an_address`, the text may be a relative address itself."""
        return self._patterns[may_be_an_address].sub(self._moved, text)

    def _moved(self, link: re.Match[str]) -> str:
        path = link["path"].rstrip(".")  # A sentence may end there.
        if (new := self._paths.get(_plain(path))) is None:
            return link[0]
        new += "/" * path.endswith("/")
        spelled = new.replace("/", "\\/") if path.startswith("\\") else new
        return link[0].removesuffix(link["path"]) + spelled + link["path"][len(path) :]


def _plain(path: str) -> str:
    """WordPress finds a page in any case, and with or without the last slash."""
    return (
        unquote(_JSON_ESCAPE.sub(lambda each: chr(int(each[1], 16)), path))
        .replace("\\", "")
        .rstrip("/")
        .lower()
    )
