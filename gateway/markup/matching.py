"""Finds and replaces text as a reader sees it, and keeps every other byte."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import accumulate, chain
from typing import NamedTuple
from urllib.parse import unquote

from gateway.common.messages import Message, reworded
from gateway.markup import builder_data, copies, escapes, structure, urls
from gateway.markup.copies import OwnMarkup, Reference, Target
from gateway.markup.escapes import Escaping, Offsets
from gateway.markup.forms import Form
from gateway.markup.reading import MAX_DEPTH, is_inline
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.values import Role, Value, builder_strings, is_url, unnamed_settings, values
from gateway.markup.wording import Likeness, Span, Wording, spans

_CONTEXT = 40
_ENCODED_CHARACTER = 12  # At most, in percent-encoded UTF-8.
_NEVER_TEXT = frozenset(
    "class className id style rel target type role sizes width height loading decoding lang dir".split()
)
_WRITTEN_ADDRESS = re.compile(r"https?://[!-~]++", re.I)
_ENDS_CSS_URL = re.compile(r"""["'()\\]""")
_BARE = re.compile(r"<\w+>|<!-- wp:[\w/-]+ -->")  # Most tags and blocks hold no value.
_SHORTCODE_NAME = re.compile(r"\[/?[a-z][a-z0-9]*+\]")


def _advised(why: Message, advice: str) -> Message:
    return reworded(f"{why}; {advice}", why)


class Obstacle(Enum):
    """Why a match is left as it is."""

    OTHER_CASE = _advised(Message("it differs in upper and lower case"), "add that spelling to `replace`")
    ALREADY_NEW = Message("it already reads as the new text")
    IN_A_NUMBER = Message("it is part of a longer number")
    SAME_DIGITS = _advised(
        Message("it may be the same phone number, written differently"), "add that spelling to `replace`"
    )
    IN_ADDRESS = _advised(
        Message("it is part of a link's or a file's address"),
        "to change that, add the whole address to `replace`",
    )
    IN_SETTING = Message("it stands in a setting that may not be text")
    IN_CODE = Message("it stands in a script, a style sheet or broken markup")
    IN_SHORTCODE = Message("it may be a shortcode's name")
    ACROSS = Message("it runs across a line break or the edge of a link")
    MAKES_MARKUP = Message("the new text would join what stands beside it into markup")
    OTHER_SPELLING = _advised(
        Message("it may be the same, spelled differently"), "add that spelling to `replace`"
    )
    PICTURE = _advised(
        Message("the picture is also named by its id or its other sizes"),
        "swap it with `image` in lit-content-update",
    )
    ENTRY = _advised(
        Message("that menu entry also names its target by id"), "change it with lit-menus-update"
    )
    BESIDE_ID = _advised(
        Message("an id beside it names the same file"), "change both with lit-content-update"
    )
    IN_UNSEEN_COPY = Message(
        "it stands in a copy that visitors do not see, and the page builder's text does not change"
    )
    HAS_COPY = _advised(
        Message("a copy of it cannot be replaced, and the two must agree"),
        "change both with lit-content-update",
    )


_UNLIKE = {
    Likeness.ALREADY_NEW: Obstacle.ALREADY_NEW,
    Likeness.OTHER_CASE: Obstacle.OTHER_CASE,
    Likeness.IN_A_NUMBER: Obstacle.IN_A_NUMBER,
    Likeness.SAME_DIGITS: Obstacle.SAME_DIGITS,
    Likeness.OTHER_SPELLING: Obstacle.OTHER_SPELLING,
}
_BY_TARGET = {
    Target.PICTURE: Obstacle.PICTURE,
    Target.ENTRY: Obstacle.ENTRY,
    Target.UNKNOWN: Obstacle.BESIDE_ID,
}
# These are the very text that was asked for, and only their place keeps them from changing.
_STUCK = (Obstacle.IN_SETTING, Obstacle.IN_CODE, Obstacle.ACROSS, Obstacle.MAKES_MARKUP)


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Match(NamedTuple):
    wording: Wording
    excerpt: str
    obstacle: Obstacle | None
    edits: tuple[Splice, ...] = ()
    at: int = 0  # In markup, where its tag, block comment or line starts.


def find(content: str, form: Form, wordings: list[Wording]) -> list[Match]:
    """A wording with a `new` text gives each match its edits, or an obstacle."""
    if form is Form.PLAIN:
        return list(_in_plain(content, wordings, Role.URL if is_url(content) else Role.TEXT))
    if form is Form.JSON:
        matches = list(_in_values(content, builder_strings(content), wordings, 0))
        return (
            _without_pictures(matches, builder_data.pictures(content)) if _new_addresses(matches) else matches
        )
    return _with_copies_agreeing(content, list(_in_markup(content, wordings, escapes.TEXT, 0)))


def find_in_setting(value: str, wordings: list[Wording]) -> list[Match]:
    return list(_in_plain(value, wordings, Role.OTHER))


def replace(content: str, form: Form, wordings: list[Wording]) -> tuple[str, list[Match]]:
    """All wordings at once, so that none is applied to the result of another."""
    matches = find(content, form, wordings)
    result = edited(content, (edit for match in matches for edit in match.edits))
    return builder_data.with_copies_updated(content, result) if form is Form.JSON else result, matches


def replace_in_copy(content: str, wordings: list[Wording], data: str) -> tuple[str, list[Match]]:
    """For the text that a page builder keeps for search. It changes only where the builder's data does."""
    matches = find(content, Form.HTML, wordings)
    original = find(data, Form.JSON, wordings) if any(each.edits for each in matches) else []
    changed = {each.wording for each in original if each.edits}
    left = {(each.wording, each.excerpt) for each in original if each.obstacle in _STUCK}
    matches = [
        _with_obstacle(each, Obstacle.IN_UNSEEN_COPY)
        if each.edits and (each.wording not in changed or (each.wording, each.excerpt) in left)
        else each
        for each in matches
    ]
    return edited(content, (edit for match in matches for edit in match.edits)), matches


def edited(content: str, edits: Iterable[Splice]) -> str:
    parts, position = [], 0
    for start, end, text in sorted(set(edits)):
        parts += [content[position:start], text]
        position = end
    return "".join(parts) + content[position:]


def _with_copies_agreeing(content: str, matches: list[Match]) -> list[Match]:
    """All copies of a value change, or none does."""
    has_addresses = bool(_new_addresses(matches))
    if not has_addresses and not (
        any(each.edits for each in matches) and any(each.obstacle for each in matches)
    ):
        return matches
    pieces = copies.pieces(content)
    blocks = dict.fromkeys(block for _, block in pieces)
    references = {block: list(copies.references(block)) if has_addresses else [] for block in blocks}
    matches = _without_pictures(matches, [each for own in references.values() for each in own])
    owners = [pieces[bisect_right(pieces, each.at, key=lambda piece: piece[0]) - 1][1] for each in matches]
    by_block: dict[OwnMarkup, list[Match]] = {}
    for owner, match in zip(owners, matches, strict=True):
        by_block.setdefault(owner, []).append(match)
    settled = {block: iter(_in_block(block, references[block], own)) for block, own in by_block.items()}
    return [next(settled[owner]) for owner in owners]


def _without_pictures(matches: list[Match], references: list[Reference]) -> list[Match]:
    wordings = _new_addresses(matches)
    pictures = {each.address for each in references if each.target is Target.PICTURE}
    held = {wording for wording in wordings if any(_changes_target(wording, each) for each in pictures)}
    return [_with_obstacle(each, Obstacle.PICTURE) if each.wording in held else each for each in matches]


def _in_block(block: OwnMarkup, references: list[Reference], matches: list[Match]) -> list[Match]:
    def copy(match: Match, is_in_json: bool) -> tuple[Wording, str, bool]:
        return match.wording, "" if match.wording.is_address else match.excerpt, is_in_json

    # Of WordPress's own blocks it is known that their settings copy no other text.
    stuck = {
        copy(each, each.at == block.start)
        for each in matches
        if each.obstacle in _STUCK and (each.wording.is_address or "/" in block.name) and block.name
    }
    matches = [
        _with_obstacle(each, Obstacle.HAS_COPY)
        if each.edits and copy(each, each.at != block.start) in stuck
        else each
        for each in matches
    ]
    for wording in _new_addresses(matches):
        moved = next((each for each in references if _changes_target(wording, each.address)), None)
        if moved and moved.target in _BY_TARGET:
            matches = [
                _with_obstacle(each, _BY_TARGET[moved.target]) if each.wording is wording else each
                for each in matches
            ]
        elif moved:
            matches = _without_id(block, moved.id, wording, matches)
    return matches


def _without_id(block: OwnMarkup, its_id: str, wording: Wording, matches: list[Match]) -> list[Match]:
    """As the editor leaves a block whose file is given by its address."""
    setting = rf'"{copies.ID_KEYS[block.name]}"\s*:\s*"?{its_id}\b"?'
    found = re.search(rf"{setting}\s*,|,\s*{setting}|{setting}", block.opening)
    first = next((each for each in matches if each.wording is wording and each.edits), None)
    if not found or not first:
        return matches
    removal = Splice(block.start + found.start(), block.start + found.end(), "")
    return [each._replace(edits=(*each.edits, removal)) if each is first else each for each in matches]


def _new_addresses(matches: list[Match]) -> list[Wording]:
    wordings = dict.fromkeys(each.wording for each in matches)
    return [each for each in wordings if each.is_address and each.new is not None]


def _changes_target(wording: Wording, address: str) -> bool:
    """Whether the address would then name something else, and not the same thing under another host or scheme."""
    stem = urls.stem(address)
    if urls.is_picture(address) and urls.stem(wording.old) == stem:
        return urls.path(wording.new or "") != urls.path(wording.old)
    edits = (edit for match in _in_plain(address, [wording], Role.URL) for edit in match.edits)
    return urls.path(edited(address, edits)) != urls.path(address)


def _in_markup(content: str, wordings: list[Wording], escaping: Escaping, depth: int) -> Iterator[Match]:
    line: list[Token] = []
    text_type, code_types = TokenType.TEXT, (TokenType.CODE, TokenType.BROKEN)  # Looking them up is slow.
    for token in scan(content):
        if token.kind is text_type:
            line.append(token)
            continue
        if is_inline(token) or _is_tag(token, "br"):
            line.append(token)
        elif line:
            if not content[line[0].start : token.start].isspace():
                yield from _in_line(content, line, wordings, escaping)
            line = []
        if token.kind in code_types:
            in_code = _all_with_obstacle(
                _in_plain(content[token.start : token.end], wordings), Obstacle.IN_CODE
            )
            yield from (match._replace(at=token.start) for match in in_code)
        elif not token.closes and not _BARE.fullmatch(content, token.start, token.end):
            found = _in_values(content, values(content, token), wordings, depth)
            if token.kind is TokenType.SHORTCODE:
                found = chain(found, _in_plain(unnamed_settings(content, token), wordings, Role.OTHER))
            matches = [match._replace(at=token.start) for match in found]
            stored = content[token.start : token.end]
            broken = matches and token.kind is TokenType.BLOCK and structure.block_attributes(stored) is None
            yield from _all_with_obstacle(matches, Obstacle.IN_CODE) if broken else matches
    yield from _in_line(content, line, wordings, escaping)


def _in_values(content: str, found: Iterable[Value], wordings: list[Wording], depth: int) -> Iterator[Match]:
    for value in found:
        if value.name == "style" and urls.CSS_URL.search(value.text):
            matches = list(_in_style(value.text, wordings))
        elif value.role is Role.COPY or (value.name in _NEVER_TEXT and value.role is Role.OTHER):
            continue
        elif value.role is Role.HTML and depth < MAX_DEPTH:
            # A shortcode's own escaping takes care of brackets.
            escaping = escapes.TEXT if value.escaping is escapes.BLOCK_JSON else escapes.TEXT_IN_SHORTCODE
            matches = list(_in_markup(value.text, wordings, escaping, depth + 1))
        else:
            matches = list(_in_plain(value.text, wordings, value.role))
        if not value.quoted:
            yield from _all_with_obstacle(matches, Obstacle.IN_SETTING)
        elif matches:
            stored = content[value.start : value.end]
            placed = _encoded(stored, value.escaping, [edit for match in matches for edit in match.edits])
            if placed is None:
                yield from _all_with_obstacle(matches, Obstacle.MAKES_MARKUP)
                continue
            for match in matches:
                yield match._replace(edits=tuple(_shifted(placed[edit], value.start) for edit in match.edits))


def _in_style(style: str, wordings: list[Wording]) -> Iterator[Match]:
    for address in urls.CSS_URL.finditer(style):
        for match in _in_plain(address[2], wordings, Role.URL):
            if any(_ENDS_CSS_URL.search(edit.text) for edit in match.edits):
                yield _with_obstacle(match, Obstacle.MAKES_MARKUP)
            else:
                yield match._replace(edits=tuple(_shifted(edit, address.start(2)) for edit in match.edits))


def _in_plain(text: str, wordings: list[Wording], role: Role = Role.TEXT) -> Iterator[Match]:
    for span in spans(text, wordings):
        obstacle = _UNLIKE.get(span.likeness)
        new = span.wording.new
        if role is Role.URL and not (span.wording.is_address and (new is None or new.split() == [new])):
            obstacle = Obstacle.SAME_DIGITS if text.startswith(("tel:", "sms:")) else Obstacle.IN_ADDRESS
        elif _continues(text, span, in_prose=role is not Role.URL):
            obstacle = Obstacle.IN_ADDRESS
        elif role not in (Role.TEXT, Role.URL):
            obstacle = Obstacle.IN_SETTING
        edits = () if obstacle or new is None else (Splice(span.start, span.end, new),)
        yield Match(span.wording, _excerpt(text, span), obstacle, edits)


def _continues(text: str, span: Span, in_prose: bool) -> bool:
    """As /shop does in /shopping, and info@a.example in no-info@a.example."""
    if not span.wording.is_address:
        return False
    own = unquote(text[span.start : span.end])
    before = unquote(text[max(span.start - _ENCODED_CHARACTER, 0) : span.start])[-1:]
    after = unquote(text[span.end : span.end + _ENCODED_CHARACTER + 1]).removeprefix(".")[:1]
    # Chinese and Japanese put no space around an address.
    return any(
        edge.isalnum()
        and (beside in joiners or (beside.isalnum() and (not in_prose or beside.isascii() == edge.isascii())))
        for edge, beside, joiners in ((own[0], before, ("-", "_", ".")), (own[-1], after, ("-", "_")))
    )


def _is_inside(span: Span, addresses: list[tuple[int, int]]) -> bool:
    """An address that is written out may be embedded, or be the text of a link to itself."""
    index = bisect_right(addresses, span.start, key=lambda each: each[0]) - 1
    if span.wording.is_address or index < 0:
        return False
    return addresses[index][0] < span.start and span.end <= addresses[index][1]


def _in_line(content: str, line: list[Token], wordings: list[Wording], escaping: Escaping) -> list[Match]:
    """A line is words with the inline tags between them."""
    pieces = [
        escaping.decode(content[token.start : token.end])
        if token.kind is TokenType.TEXT
        else " " * _is_tag(token, "br")
        for token in line
    ]
    text = "".join(pieces)
    found = [] if text.isspace() else spans(text, wordings)
    if not found:
        return []
    starts = [0, *accumulate(map(len, pieces))]
    names = {at for each in _SHORTCODE_NAME.finditer(text) for at in range(each.start() + 1, each.end() - 1)}
    addresses = [each.span() for each in _WRITTEN_ADDRESS.finditer(text)]
    planned: list[tuple[Span, Obstacle | None, dict[int, Splice]]] = []
    for span in found:
        obstacle = Obstacle.IN_SHORTCODE if span.start in names else _UNLIKE.get(span.likeness)
        if _continues(text, span, in_prose=True) or _is_inside(span, addresses):
            obstacle = Obstacle.IN_ADDRESS
        edits = {} if obstacle else _spread(text, span, line, starts)
        planned.append((span, Obstacle.ACROSS if edits is None else obstacle, edits or {}))
    placed = _placed(content, line, escaping, [each for _, _, edits in planned for each in edits.items()])
    return [
        Match(span.wording, _excerpt(text, span), obstacle or Obstacle.MAKES_MARKUP, at=line[0].start)
        if placed is None
        else Match(
            span.wording,
            _excerpt(text, span),
            obstacle,
            tuple(placed[each] for each in edits.items()),
            line[0].start,
        )
        for span, obstacle, edits in planned
    ]


def _spread(text: str, span: Span, line: list[Token], starts: list[int]) -> dict[int, Splice] | None:
    """The edit of each piece of the line. Words that stay keep their formatting; new ones take the first piece's."""
    old, new = text[span.start : span.end], span.wording.new
    if new is None or new == old:
        return {}
    start, end = span.start, span.end
    if bisect_right(starts, start) != bisect_left(starts, end):
        same = _common_start(old[:-1], new)
        same_end = _common_start(old[same + 1 :][::-1], new[same:][::-1])
        start, end, new = start + same, end - same_end, new[same : len(new) - same_end]
    first, last = bisect_right(starts, start) - 1, bisect_left(starts, end) - 1
    if any(_is_tag(token, "a") or _is_tag(token, "br") for token in line[first : last + 1]):
        return None
    return {
        index: Splice(
            max(start, starts[index]) - starts[index],
            min(end, starts[index + 1]) - starts[index],
            new if index == first else "",
        )
        for index in range(first, last + 1)
        if line[index].kind is TokenType.TEXT
    }


def _common_start(first: str, second: str) -> int:
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)


def _placed(
    content: str, line: list[Token], escaping: Escaping, edits: list[tuple[int, Splice]]
) -> dict[tuple[int, Splice], Splice] | None:
    """The edits of a line's pieces as edits of the content. None if they would change its markup."""
    by_piece: dict[int, list[Splice]] = {}
    for index, edit in edits:
        by_piece.setdefault(index, []).append(edit)
    placed: dict[tuple[int, Splice], Splice] = {}
    for index, own in by_piece.items():
        token = line[index]
        encoded = _encoded(content[token.start : token.end], escaping, own)
        if encoded is None:
            return None
        placed |= {(index, edit): _shifted(stored, token.start) for edit, stored in encoded.items()}
    before = content[line[0].start : line[-1].end]
    after = edited(before, (_shifted(edit, -line[0].start) for edit in placed.values()))
    return placed if not placed or _markup_of(before) == _markup_of(after) else None


def _encoded(stored: str, escaping: Escaping, edits: list[Splice]) -> dict[Splice, Splice] | None:
    """Edits of decoded text as edits of the stored text. None if that would then read differently."""
    offsets = Offsets(escaping, stored)
    encoded = {
        edit: Splice(offsets.stored(edit.start), offsets.stored(edit.end), escaping.encode(edit.text))
        for edit in edits
    }
    meant = (edit._replace(text=escaping.decode(encoded[edit].text)) for edit in edits)
    reads_right = escaping.decode(edited(stored, encoded.values())) == edited(escaping.decode(stored), meant)
    return encoded if reads_right else None


def _markup_of(content: str) -> list[str]:
    return [content[token.start : token.end] for token in scan(content) if token.kind is not TokenType.TEXT]


def _all_with_obstacle(matches: Iterable[Match], obstacle: Obstacle) -> Iterator[Match]:
    return (_with_obstacle(match, obstacle) for match in matches)


def _with_obstacle(match: Match, obstacle: Obstacle) -> Match:
    return match._replace(obstacle=obstacle, edits=())


def _shifted(edit: Splice, by: int) -> Splice:
    return Splice(edit.start + by, edit.end + by, edit.text)


def _is_tag(token: Token, name: str) -> bool:
    return token.kind is TokenType.TAG and token.name == name


def _excerpt(text: str, span: Span) -> str:
    start, end = max(span.start - _CONTEXT, 0), min(span.end, span.start + 200) + _CONTEXT
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
