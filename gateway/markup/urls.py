"""The spellings of an address: which name the same thing, and which only may."""

import contextlib
import html
import re
import unicodedata
from urllib.parse import unquote

from gateway.markup import escapes

CSS_URL = re.compile(r"""(?<=url\()(\s*+["']?)([^"'()]++)""", re.I)

_ORIGIN = re.compile(r"\A(?:https?:)?//([^/?#]*+)", re.I)
_HOST = re.compile(r"\A(?:https?:)?//[^/?#]*+|@[^/?#]*+", re.I)
_SIZES = r"(?:-scaled|-rotated)?(?:-\d+x\d+)?"
_SIZE = re.compile(rf"{_SIZES}(?=\.\w+\Z)")
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg|heic|bmp|ico)\Z", re.I)
_FILE_NAME = re.compile(r"\.(?!html?\Z|php\Z)\w{2,5}\Z")
_AMPERSAND = re.compile(r"&(?:amp|#0*38);")
_ENCODED = r"(?i:%[0-7][0-9a-f]|%[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3}|xn--[a-z0-9-]{1,59})"
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060"))
# Encoded, these are data. Plain, they divide the address (RFC 3986, section 2.2).
_RESERVED = frozenset(":/?#[]@!$&'()*+,;=%")


def _decoded(sequence: str) -> str:
    if sequence[0] == "%":
        return unquote(sequence)
    if sequence[0] == "&":
        return html.unescape(sequence)
    if sequence[0] == "\\":
        return escapes.BLOCK_JSON.decode(sequence)
    if sequence == "+":
        return " "
    with contextlib.suppress(UnicodeError):
        return sequence[4:].lower().encode().decode("punycode")
    return sequence


def _unless_reserved(sequence: str) -> str:
    return sequence.upper() if (meant := _decoded(sequence)) in _RESERVED else meant


# It undoes every escape, whether or not that keeps the meaning. So what it finds is only a likeness.
ANY_ESCAPE = escapes.Escaping(
    re.compile(
        rf"(?=[%xX&+\\])(?:{_ENCODED}|&#?\w{{1,31}};|(?<=\w)\+(?=[\w%])|{escapes.BLOCK_JSON.sequence.pattern})"
    ),
    _decoded,
    str,
)
_SAME_MEANING = escapes.Escaping(re.compile(_ENCODED), _unless_reserved, str)


def with_plain_ampersands(address: str) -> str:
    return _AMPERSAND.sub("&", address)


def normal(address: str) -> str:
    """The same for all spellings that a site reads alike."""
    decoded = _SAME_MEANING.decode(with_plain_ampersands(address)).translate(_INVISIBLE)
    return _HOST.sub(lambda host: host[0].lower(), unicodedata.normalize("NFC", decoded))


def path(address: str) -> str:
    """With its query."""
    return _ORIGIN.sub("", normal(address))


def stem(url: str) -> str:
    """The same for all sizes of a picture, on any host."""
    return _SIZE.sub("", unquote(path(url[:2000]).partition("?")[0]), count=1)


def is_picture(url: str) -> bool:
    return bool(_PICTURE.search(stem(url)))


def is_file_name(name: str) -> bool:
    """Whether the last part of an address names a file, and not a web page."""
    return bool(_FILE_NAME.search(name))


def resembling(address: str) -> re.Pattern[str] | None:
    """Finds it with another scheme or none, without `www`, its host or its last slash, or in another size."""
    origin = _ORIGIN.match(address)
    rest = address[origin.end() if origin else 0 :].rstrip("/")
    if not origin and not rest.startswith("/"):
        return None
    pattern = re.escape(rest)
    if extension := _PICTURE.search(rest):
        name = _SIZE.sub("", rest, count=1).removesuffix(extension[0])
        pattern = re.escape(name) + _SIZES + re.escape(extension[0])
    if origin:
        host = rf"(?<![\w.@-])(?:(?:https?:)?//)?(?:www\.)?{re.escape(origin[1].removeprefix('www.'))}"
        pattern = (rf"(?:{host}|\A)" if rest else host) + pattern
    return re.compile(rf"{pattern}(?![\w-]|\.\w)/?")
