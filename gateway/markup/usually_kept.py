"""What every supported WordPress keeps when it filters a save, for where the site cannot be asked."""

import html
import re
from collections.abc import Iterator

from gateway.common.messages import Message
from gateway.markup.tokens import TokenType, scan
from gateway.markup.values import values


def _table(text: str) -> dict[str, frozenset[str]]:
    """From lines of `tag tag: attribute attribute`."""
    rows = (line.partition(":") for line in text.strip().splitlines())
    return {tag: frozenset(attributes.split()) for tags, _, attributes in rows for tag in tags.split()}


_POST_TAGS = _table("""
    abbr acronym address b bdo big br cite code dd dfn dl dt em fieldset i kbd main mark rb rp rt rtc ruby:
    s samp small strike strong sub sup tt u var:
    article aside caption div figcaption figure footer h1 h2 h3 h4 h5 h6 header hgroup legend nav p: align
    section span summary: align
    a: href rel rev name target download
    area: alt coords href shape target
    audio: autoplay controls loop muted preload src
    blockquote q: cite
    button: disabled name type value
    col colgroup: align span valign width
    del: datetime
    details: open
    font: color face size
    hr: align noshade size width
    img: alt align border height hspace loading src usemap vspace width
    ins: datetime cite
    label: for
    li: align value
    map: name
    ol: start type reversed
    pre: width
    table: align bgcolor border cellpadding cellspacing rules summary width
    tbody tfoot thead: align valign
    td th: abbr align bgcolor colspan headers height nowrap rowspan scope valign width
    textarea: cols rows disabled name readonly
    tr: align bgcolor valign
    track: default kind label src srclang
    ul: type
    video: autoplay controls height loop muted playsinline poster preload src width
""")
_BASIC_TAGS = _table("""
    b cite code em i s strike strong:
    a: href title
    abbr acronym: title
    blockquote q: cite
    del: datetime
""")
_ANYWHERE = re.compile(
    r"class|id|style|title|role|dir|lang|data(-\w+)+|aria-(describedby|details|label|labelledby|hidden)"
)
_CSS_PROPERTY = re.compile(
    r"color|background(-(color|image|position|size))?|(min-|max-)?(width|height)|gap|float|clear|overflow"
    r"|(margin|padding)(-(top|right|bottom|left))?|font(-(family|size|style|weight))?|line-height|letter-spacing"
    r"|border(-(top|right|bottom|left))?(-(color|style|width))?|border(-(top|bottom)-(left|right))?-radius"
    r"|text-(align|decoration|indent|transform)|vertical-align|flex(-(basis|direction|grow|shrink|wrap))?"
    r"|justify-content|align-(items|self)|list-style-type|object-(fit|position)"
)
_CSS_FUNCTION = re.compile(r"\b(var|calc|min|max|clamp)\([^()]*\)")
_MARKUP = re.compile(r"<[^<>]*>")
_BLOCK_COMMENT = re.compile(r"<!--[^<>]*-->")
_TAG = re.compile(r"</?([a-zA-Z0-9-]+)(\s[^>]*|/)?>")
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S+))?""")
_URL_ATTRIBUTES = frozenset({"href", "src", "cite", "poster", "usemap"})
_SCHEMES = frozenset({"http", "https", "mailto", "tel", "sms", "ftp", "webcal"})


def beyond_basic_tags(text: str) -> list[str]:
    """For a title, or a term's description."""
    return list(_risks(text, _BASIC_TAGS, global_attributes=False))


def doubtful_in_comment(text: str) -> list[str]:
    """WordPress sets `rel` on a comment's links itself."""
    return list(_risks(text, _BASIC_TAGS | {"a": _BASIC_TAGS["a"] | {"rel"}}, global_attributes=False))


def doubtful_in_content(content: str) -> list[str]:
    delimiters = (token for token in scan(content, shortcodes=False) if token.kind is TokenType.BLOCK)
    texts = [content, *(value.text for token in delimiters for value in values(content, token))]
    return [risk for text in texts for risk in _risks(text, _POST_TAGS, global_attributes=True)]


def _risks(text: str, tags: dict[str, frozenset[str]], global_attributes: bool) -> Iterator[str]:
    for piece in (match[0] for match in _MARKUP.finditer(text)):
        if _BLOCK_COMMENT.fullmatch(piece):
            continue
        tag = _TAG.fullmatch(piece)
        if tag is None or (name := tag[1].lower()) not in tags:
            yield f"<{tag[1]}>" if tag else piece
            continue
        for attribute, quoted in _ATTRIBUTE.findall(tag[2] or ""):
            key, value = attribute.lower(), html.unescape(quoted.strip("\"'"))
            allowed = key in tags[name] or (global_attributes and _ANYWHERE.fullmatch(key))
            if (
                not allowed
                or (quoted.startswith(("'", '"')) and not quoted[1:].endswith(quoted[0]))
                or (key == "download" and value)
                or (key in _URL_ATTRIBUTES and not _is_kept_url(value))
            ):
                yield Message("{name} on {tag}", name=key, tag=f"<{name}>")
            elif key == "style":
                yield from (
                    Message("the style {name}", name=rule.strip())
                    for rule in value.split(";")
                    if not _is_kept_css(rule)
                )


def _is_kept_url(url: str) -> bool:
    scheme, colon, _ = url.partition(":")
    return not colon or "/?" in scheme or scheme.strip().lower() in _SCHEMES


def _is_kept_css(rule: str) -> bool:
    name, _, value = rule.partition(":")
    for _depth in range(3):
        value = _CSS_FUNCTION.sub("", value)
    return not rule.strip() or bool(
        _CSS_PROPERTY.fullmatch(name.strip()) and not re.search(r"[\\(&=}]|/\*", value)
    )
