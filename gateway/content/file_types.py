"""What a file's name and its first bytes say about its type. Nothing here does I/O."""

import mimetypes
import re

HEAD = 1024  # So many of a file's first bytes tell all that is asked here.
_RUNNING_NAMES = re.compile(
    r"\.(?:[psx]?html?|xht|mht(?:ml)?|svgz?|xml|xslt?|dfxp|ttml|[cm]?js|swf|php\d?|phar)(?:\.|\Z)", re.I
)
_RUNNING_TYPES = re.compile(r"[/+](?:html|xml|javascript)\Z")
_MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|\?xml|html|svg|script|head|body)", re.I)
# These are the types that people mix up. WordPress checks the others, and these again.
_STARTS = {
    "application/pdf": re.compile(rb".*?%PDF-", re.DOTALL),  # Readers accept bytes before it.
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/png": re.compile(rb"\x89PNG\r\n"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
# Before 3.13, Python knows this one only if the system does.
mimetypes.add_type("image/webp", ".webp")


def media_type(name: str) -> str:
    return mimetypes.guess_type(f"file.{extension(name)}")[0] or "application/octet-stream"


def extension(name: str) -> str:
    return name.rpartition(".")[2].lower()


def is_picture(name: str) -> bool:
    return media_type(name).startswith("image/")


def is_running(name: str) -> bool:
    """Served from the site's own origin, such a file can act as whoever opens it."""
    return bool(_RUNNING_NAMES.search(name) or _RUNNING_TYPES.search(media_type(name)))


def is_markup(head: bytes) -> bool:
    return bool(_MARKUP_START.match(head[:HEAD]))


def fits(name: str, head: bytes, own_name: str = "") -> bool:
    """Whether a file is of the type that `name` promises. `own_name` is the one that it was sent under."""
    if start := _STARTS.get(media_type(name)):
        return bool(start.match(head[:HEAD]))
    if "." not in own_name or extension(own_name) == extension(name):
        return True
    return media_type(own_name) == media_type(name) and mimetypes.guess_type(name)[0] is not None
