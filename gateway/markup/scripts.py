"""Whether an edit adds something that runs code in a visitor's browser, or sends them or their input elsewhere.

`active` doubts all that it does not know. This names only what is known to do so, since embeds and shortcodes are
everyday content. It reads a tag at every `<`, whatever stands around it, so no context can hide one from it.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from gateway.common import jsonio
from gateway.markup import escapes, printed
from gateway.markup.forms import Form
from gateway.markup.tokens import ATTRIBUTE

_TAG_START = re.compile(r"<[a-zA-Z]")
# A tag that never ends takes its end from the page around it.
_TAG = re.compile(rf"<([^\t\n\f\r />]++)(?:{ATTRIBUTE.pattern})*+[\t\n\f\r /]*+>?")
_RUNNING_TAGS = frozenset({"script", "object", "embed", "applet", "base"})
_RUNS_WITH = {"form": "action", "meta": "http-equiv", "link": "href", "param": "value"}
_BODY_END = {name: re.compile(rf"</{name}[\t\n\f\r />]|\Z", re.I | re.A) for name in ("script", "style")}
# Beside HTML's own handlers, those that common libraries run.
_HANDLER = re.compile(r"on[a-z]{3}|srcdoc|formaction|[@:]|[xv]-|(?:data-)?(?:wp|ng|hx)-")
_SCRIPT_URL = re.compile(r"(?:javascript|vbscript):|data:[a-z]++/[\w.+-]*(?:html|xml|xsl|script)")
_PROSE = re.compile(r"(?:alt|alt_text|title|label|excerpt|caption|description)\Z", re.I)
_WORD_AND_COLON = re.compile(r"[A-Za-z]++: ")
_IGNORED_IN_URLS = "".join(map(chr, range(33)))
_BREAKS_OUT = re.compile(r"""["'][\s/]*+(on[a-z]{3,}+\s*+=[^>]*+)""", re.I)
_DORMANT = re.compile(
    r"<!--.*?(?:-->|\Z)|<(textarea|template|noscript|xmp|title|iframe)\b.*?(?:</\1|\Z)", re.I | re.DOTALL
)
# As WordPress's parser ends a block's comment, which is not where a browser would.
_BLOCK = re.compile(
    r"<!--\s++/?wp:([\w/-]++)\s++(?:(\{.*?(?:\}(?=\s++/?-->)|\Z))\s*+)?(?:/?-->|\Z)", re.DOTALL
)
_SHORTCODE = re.compile(r"\[/?([a-zA-Z][\w-]*+)([^\[\]]*+)\]")
_DECODES_ITS_CONTENT = re.compile(r"(?:^|[/_-])(?:code|raw|script|php|js)(?:$|[/_-])")
_JSON_START = re.compile(r'\s*+(?:[\[{]\s*+)++"')
_CSS_ESCAPE = re.compile(r"\\(?:0{0,4}([2-7][0-9a-f])(?:\r\n|\s)?|(.))", re.I)
_IMPORT = re.compile(r"""@import\s*+(?:url\([^)]*+\)?|"[^"]*+"?|'[^']*+'?|/\*[^;]*+)""", re.I)
_TELLING = re.compile(r"[:<&%\[{@=|]")  # A value with none of these can hold nothing.
_MAX_DEPTH = 6
_MOST_READINGS = 8  # How often a text is read over for tags that overlap, before all of it counts.


class Script(NamedTuple):
    text: str
    is_dormant: bool = False  # It stands in a comment, or in an element whose content is not run.


def adds_script(before: Any, after: Any, name: str = "", form: Form = Form.HTML) -> bool:
    """Changing one, repeating it or taking it out of a comment adds one too."""
    if before == after or not (new := _counted(after, name, form)):
        return False
    return bool(new - _counted(before, name, form))


def css_imports(css: str) -> list[str]:
    if "@" not in css:
        return []
    return _IMPORT.findall(_CSS_ESCAPE.sub(lambda each: each[2] or chr(int(each[1], 16)), css))


def _counted(value: Any, name: str, form: Form) -> Counter[Script]:
    if not isinstance(value, str):
        found = _in_settings(value, name, 0)
    elif form is Form.JSON:
        found = _in_json(value, 0)
    else:
        found = _in_text(value, name, 0, is_prose=form is Form.HTML)
    # One that runs counts as dormant too, so that putting it to sleep adds nothing.
    return Counter(each for script in found for each in {script, script._replace(is_dormant=True)})


def _in_text(text: str, name: str, depth: int, is_prose: bool = False) -> Iterator[Script]:
    if depth > _MAX_DEPTH:
        yield Script(text)
        return
    if _is_script_address(name, text):
        yield Script(text)
    if not is_prose:  # A setting may be printed into an attribute or a style sheet.
        yield from map(Script, (*_BREAKS_OUT.findall(text), *css_imports(text)))
    if "attribute" in name.lower():
        yield from _as_attributes(printed.listed_attributes(text))
    if _JSON_START.match(text):
        yield from _in_json(text, depth + 1, or_else=escapes.BLOCK_JSON.decode(text))
    # WordPress takes block comments and shortcodes out, which can join what stands around them to a tag.
    if "<" in text:
        without_blocks = _BLOCK.sub("", text)
        readings = dict.fromkeys((text, without_blocks, _SHORTCODE.sub("", without_blocks)))
        found = Counter[Script]()
        for reading in readings:
            found |= Counter(_in_tags(reading))
        yield from found.elements()
    yield from _in_blocks(text, depth)
    yield from _in_shortcodes(text, depth)


def _in_tags(text: str) -> Iterator[Script]:
    room = _MOST_READINGS * len(text) + 10_000
    asleep, sleeper = _DORMANT.finditer(text), (0, 0)
    for start in _TAG_START.finditer(text):
        tag = _TAG.match(text, start.start())
        assert tag  # noqa: S101
        name, body = tag[1].lower(), ""
        if name in _BODY_END and (end := _BODY_END[name].search(text, tag.end())):
            body = text[tag.end() : end.start()]
        if (room := room - len(tag[0]) - len(body)) < 0:
            yield Script(text)
            return
        for piece in _of_tag(name, tag[0], body):
            while sleeper[1] <= tag.start():
                sleeper = each.span() if (each := next(asleep, None)) else (len(text), len(text))
            yield Script(piece, sleeper[0] < tag.start())


def _of_tag(name: str, tag: str, body: str) -> Iterator[str]:
    if name.rpartition(":")[2] in _RUNNING_TAGS:
        yield tag + body
    elif name == "style":  # Inside SVG, its entities are decoded.
        yield from css_imports(html.unescape(body))
    for attribute in ATTRIBUTE.finditer(tag, 1 + len(name)) if "=" in tag else ():
        key, value = attribute[1].lower(), (attribute[2] or "").strip("\"'")
        if value and key == _RUNS_WITH.get(name):
            yield tag
        elif (name, key) == ("img", "src") and value.startswith("data:image/"):
            continue  # A picture runs nothing, even if it is SVG.
        elif value and _is_running(key, value):
            yield f"{name} {key}={value}"


def _is_running(attribute: str, value: str) -> bool:
    decoded = html.unescape(value)
    # An animation in SVG takes a list of addresses.
    addresses = decoded.split(";") if attribute == "values" else [decoded]
    return bool(_HANDLER.match(attribute)) or any(_is_script_address(attribute, each) for each in addresses)


def _is_script_address(name: str, text: str) -> bool:
    """Browsers skip control characters in a URL (URL standard, 4.4). A title may well begin with "JavaScript:"."""
    if text.lstrip(_IGNORED_IN_URLS)[:1] not in "jvdJVD" or (
        _PROSE.search(name) and _WORD_AND_COLON.match(text)
    ):
        return False
    return bool(_SCRIPT_URL.match(text.translate(dict.fromkeys(_IGNORED_IN_URLS.encode())).lower()))


def _in_blocks(text: str, depth: int) -> Iterator[Script]:
    for block in _BLOCK.finditer(text):
        if block[2]:
            yield from _in_json(block[2], depth + 1)
            if "/" in block[1] and _DECODES_ITS_CONTENT.search(block[1]):
                yield Script(block[0])


def _in_shortcodes(text: str, depth: int) -> Iterator[Script]:
    opened: dict[str, int] = {}
    for shortcode in _SHORTCODE.finditer(text):
        name = shortcode[1]
        if name != "code" and _DECODES_ITS_CONTENT.search(name):
            if shortcode[0][1] != "/":
                opened.setdefault(name, shortcode.end())
            elif name in opened:
                yield Script(text[opened.pop(name) : shortcode.start()])
        for setting in ATTRIBUTE.finditer(shortcode[2]):
            if value := (setting[2] or "").strip("\"'"):
                yield from _in_value(value, setting[1], depth)


def _in_json(text: str, depth: int, or_else: str | None = None) -> Iterator[Script]:
    """PHP reads some JSON that this parser does not, so what is broken counts whole, or is read as `or_else`."""
    try:
        settings = jsonio.loads(text) if text else None
    except ValueError:
        return iter([Script(text)]) if or_else is None else _in_tags(or_else)
    return _in_settings(settings, "", depth)


def _in_settings(settings: Any, name: str, depth: int) -> Iterator[Script]:
    yield from _as_attributes(printed.attributes(settings))
    for tag, around in printed.tags(settings):
        if tag in _RUNNING_TAGS or tag in ("meta", "link", "style"):
            yield Script(around)
    pending = [(name, settings)]
    while pending:
        key, node = pending.pop()
        if isinstance(node, str):
            yield from _in_value(node, key, depth)
        elif isinstance(node, list):
            pending += [(key, each) for each in node]
        elif isinstance(node, dict):
            pending += [*node.items(), *(("", each) for each in node)]


def _in_value(text: str, name: str, depth: int) -> Iterator[Script]:
    """Plugins decode their settings in many ways, so a value is also judged with its escapes undone."""
    if _TELLING.search(text):
        found = Counter[Script]()
        for reading in dict.fromkeys((text, html.unescape(unquote(text)))):
            found |= Counter(_in_text(reading, name, depth + 1))
        yield from found.elements()


def _as_attributes(attributes: Iterator[tuple[str, str]]) -> Iterator[Script]:
    for name, value in attributes:
        if value and any(_is_running(each, value) for each in printed.names_in(name)):
            yield Script(f"{name}={value}")
