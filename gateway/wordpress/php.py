"""What PHP adds to a reply: output around the JSON, and server paths inside error text."""

import json
import re
from typing import Any

from gateway.common import jsonio

_ANY_START = re.compile(r'\{\s*["}]|\[\s*[{\]]')
_RPC_START = re.compile(r'\{\s*"(?:jsonrpc|id|result|error)"')
_WHOLE_PAGE = re.compile(r"<(!doctype|html)", re.IGNORECASE)
_ATTEMPTS = 200
_MAX_JUNK = 512 * 1024  # A failed attempt costs time in proportion to its offset.
_TRACE = re.compile(r"(?:Stack trace:|Call Stack|^#\d{1,4} ).*", re.DOTALL | re.MULTILINE)
_SERVER_PATH = re.compile(
    r"""(?<![\w:/.\\-])(?:
        (?:/|[A-Za-z]:\\|\[ABSPATH\]|phar://)[^\s"'<>]{0,400}?\.(?:php|inc|phar)\b(?::\d+|\(\d+\))?
      | (?:/(?:var|home|home\d|srv|usr|opt|tmp|etc|www|app|mnt|data|nas|bitnami|Users)/|[A-Za-z]:\\)[^\s"'<>):]*
      | /[^\s"'<>]{1,400}?/wp-(?:content|includes|admin)/[^\s"'<>):]*
    )""",
    re.VERBOSE,
)
_decoder = json.JSONDecoder()


def find_json(body: bytes, *, rpc: bool = False) -> Any:
    """The reply's JSON value, even behind a BOM, warnings or stray output. None if there is none."""
    try:
        return jsonio.loads(body)
    except jsonio.TooDeep:
        raise
    except ValueError:
        text = body.decode(errors="replace").rstrip()
    start, end = _best_span(text, _RPC_START if rpc else _ANY_START)
    if end < len(text) and not rpc and _WHOLE_PAGE.search(text, 0, start):
        return None  # A home page with a script in it.
    try:
        return jsonio.loads(text[start:end])
    except jsonio.TooDeep:
        raise
    except ValueError:
        return None


def _best_span(text: str, starts: re.Pattern[str]) -> tuple[int, int]:
    """The value that ends the text, else the longest."""
    best = (0, 0)
    position = 0
    for _ in range(_ATTEMPTS):
        if not (match := starts.search(text, position, _MAX_JUNK)):
            break
        try:
            position = _decoder.raw_decode(text, match.start())[1]
        except json.JSONDecodeError as error:
            if error.pos >= len(text) or error.msg.startswith("Unterminated"):
                return (0, 0)  # Cut off. A fragment of it must not pass for the reply.
            # The search starts two characters back, since junk that ends in a quote swallows the real opening `{"`.
            position = max(match.end(), error.pos - 2)
        except (RecursionError, ValueError):
            raise jsonio.TooDeep from None
        else:
            if position == len(text) or position - match.start() > best[1] - best[0]:
                best = (match.start(), position)
    return best


def scrub(text: str) -> str:
    """Error text without stack traces and server paths."""
    return _SERVER_PATH.sub("[path]", _TRACE.sub("", text[:8000])).strip()
