"""Markdown as WordPress's own blocks, spelled as the block editor saves them."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.markup import escapes, structure
from gateway.markup.tokens import TokenType, scan

LONGEST = 200_000
_DEEPEST = 30
# The parser drops what lies deeper than its own limit, so ours is lower.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 2 * _DEEPEST}).enable(["table", "strikethrough"])
_EMPHASES = ("em", "strong", "s")
_LISTS = ("bullet_list", "ordered_list")
_BREAK = re.compile(r"<br\s*/?>", re.I)
_PLAIN_TAG = re.compile(r"<(/?)(sub|sup|kbd|mark|u|b|i|em|strong|small)>")
_SHORTCODE = re.compile(r"\[[a-z][\w-]*\s[^\[\]<>]*=[^\[\]<>]*\]|\[[a-z]+_\w+\]")
_WITHOUT_CODE = ("paragraph", "heading")


class Part(NamedTuple):
    """One of its outermost parts, for a page builder."""

    kind: str  # heading, image or text
    html: str  # Of a heading only what is inside it, and of an image its caption.
    tag: str = ""
    url: str = ""
    link: str = ""


class Markdown:
    """CommonMark with tables and strikethrough. `ids` has the library's id for each picture's address."""

    def __init__(self, text: str, argument: str) -> None:
        tokens = _PARSER.parse(text)
        if any(each.level > _DEEPEST for token in tokens for each in (token, *(token.children or ()))):
            raise invalid(argument, "is nested too deeply")
        self.stored, self._root, self._argument = text, Node(tokens), argument
        self.ids: Mapping[str, int] = {}
        # One address can be named once and used any number of times.
        if (
            sum(
                len(str(value))
                for each in self._root.walk(include_self=False)
                for value in each.attrs.values()
            )
            > 5 * LONGEST
        ):
            raise invalid(argument, "would grow too long")
        if not tokens:
            raise invalid(argument, "holds nothing to show")

    @property
    def pictures(self) -> list[str]:
        return list(
            dict.fromkeys(str(each.attrs["src"]) for each in self._root.walk() if each.type == "image")
        )

    def as_blocks(self) -> str:
        return self._blocks(self._root)

    def as_parts(self) -> Iterator[Part]:
        for node in self._root.children:
            if node.type == "heading":
                yield Part("heading", _inline(node), node.tag)
            elif images := _only_images(node):
                for image, link in images:
                    caption = _text(str(image.attrs.get("title", "")))
                    yield Part("image", caption, url=str(image.attrs["src"]), link=link)
            else:
                yield Part("text", _without_delimiters(self._block(node)))

    def _blocks(self, parent: Node) -> str:
        return "\n\n".join(map(self._block, parent.children))

    def _block(self, node: Node) -> str:
        match node.type:
            case "heading":
                level = {} if node.tag == "h2" else {"level": int(node.tag[1])}
                return _block(
                    "heading", f'<{node.tag} class="wp-block-heading">{_inline(node)}</{node.tag}>', level
                )
            case "paragraph":
                return self._paragraph(node)
            case "bullet_list" | "ordered_list":
                return self._list(node)
            case "blockquote":
                return _block(
                    "quote", f'<blockquote class="wp-block-quote">{self._blocks(node)}</blockquote>'
                )
            case "fence" | "code_block":
                return _block("code", f'<pre class="wp-block-code"><code>{_code(node.content)}</code></pre>')
            case "hr":
                return _block("separator", '<hr class="wp-block-separator has-alpha-channel-opacity"/>')
            case "table":
                table = f'<table class="has-fixed-layout">{"".join(map(_table_part, node.children))}</table>'
                return _block("table", f'<figure class="wp-block-table">{table}</figure>')
        if any(each.kind in (TokenType.BLOCK, TokenType.BROKEN) for each in scan(node.content)):
            hint = "Send block markup as `content`, or with `add` in `blocks`."
            raise invalid(self._argument, "holds a block's comment, or HTML that never ends", hint)
        return _block("html", node.content.strip())

    def _paragraph(self, node: Node) -> str:
        if _SHORTCODE.fullmatch(source := node.children[0].content):
            return _block("shortcode", source)
        if images := _only_images(node):
            return "\n\n".join(self._image(*each) for each in images)
        return _block("paragraph", f"<p>{_inline(node)}</p>")

    def _image(self, node: Node, link: str) -> str:
        file_id = self.ids.get(str(node.attrs["src"]))
        settings: Json = {"id": file_id} if file_id else {}
        settings |= {"sizeSlug": "full", "linkDestination": "custom" if link else "none"}
        inside = _img(node, f' class="wp-image-{file_id}"' if file_id else "")
        if link:
            inside = f'<a href="{escapes.ATTRIBUTE.encode(link)}">{inside}</a>'
        if caption := _text(str(node.attrs.get("title", ""))):
            inside += f'<figcaption class="wp-element-caption">{caption}</figcaption>'
        return _block("image", f'<figure class="wp-block-image size-full">{inside}</figure>', settings)

    def _list(self, node: Node) -> str:
        settings: Json = {"ordered": True} if node.tag == "ol" else {}
        settings |= {"start": node.attrs["start"]} if "start" in node.attrs else {}
        start = f' start="{settings["start"]}"' if "start" in settings else ""
        items = "\n\n".join(map(self._item, node.children))
        return _block("list", f'<{node.tag}{start} class="wp-block-list">{items}</{node.tag}>', settings)

    def _item(self, item: Node) -> str:
        """The editor's list item holds one text, and then lists."""
        texts, lists = list[str](), list[str]()
        for node in item.children:
            if node.type in _LISTS:
                lists.append(self._list(node))
            elif lists or node.type not in (*_WITHOUT_CODE, "fence", "code_block"):
                raise invalid(
                    self._argument,
                    f"line {(node.map or [0])[0] + 1} cannot stand in a list item, which holds text and then lists",
                    "Move it out of the list.",
                )
            elif node.type in _WITHOUT_CODE:
                texts.append(_inline(node))
            else:
                texts.append("<code>" + _code(node.content).replace("\n", "<br>") + "</code>")
        return _block("list-item", f"<li>{'<br>'.join(texts)}" + "\n\n".join(lists) + "</li>")


def _block(name: str, inside: str, settings: Json | None = None) -> str:
    opening = f"{name} {escapes.block_json(settings)}" if settings else name
    return f"<!-- wp:{opening} -->\n{inside}\n<!-- /wp:{name} -->"


def _without_delimiters(markup: str) -> str:
    for each in reversed(list(structure.block_delimiters(markup))):
        markup = markup[: each.start].rstrip("\n") + markup[each.end :].lstrip("\n")
    return markup


def _only_images(node: Node) -> list[tuple[Node, str]]:
    """Of a paragraph that has nothing else: each picture, with the address that it links to."""
    found = []
    for each in node.children[0].children if node.type == "paragraph" else ():
        inside = [one for one in each.children if one.type != "text" or one.content]
        if each.type == "image":
            found.append((each, ""))
        elif each.type == "link" and [one.type for one in inside] == ["image"]:
            found.append((inside[0], str(each.attrs["href"])))
        elif each.type != "softbreak" and (each.type != "text" or each.content.strip()):
            return []
    return found


def _table_part(node: Node) -> str:
    if node.type not in ("th", "td"):
        return f"<{node.tag}>{''.join(map(_table_part, node.children))}</{node.tag}>"
    side = str(node.attrs.get("style", "")).removeprefix("text-align:")
    aligned = f' class="has-text-align-{side}" data-align="{side}"' if side else ""
    return f"<{node.tag}{aligned}>{_inline(node)}</{node.tag}>"


def _inline(parent: Node, is_in_link: bool = False) -> str:
    parts, tags = [], _paired_tags(parent.children)
    for node in parent.children:
        if node.type == "inline" or (node.type == "link" and is_in_link):  # Links do not nest.
            parts.append(_inline(node, is_in_link))
        elif node.type in _EMPHASES:
            parts.append(f"<{node.tag}>{_inline(node, is_in_link)}</{node.tag}>")
        elif node.type == "link":
            attributes = "".join(
                f' {key}="{escapes.ATTRIBUTE.encode(str(each))}"' for key, each in node.attrs.items()
            )
            parts.append(f"<a{attributes}>{_inline(node, True)}</a>")
        elif node.type == "image":
            parts.append(_img(node))
        elif node.type == "code_inline":
            parts.append(f"<code>{_code(node.content)}</code>")
        elif node.type == "hardbreak" or (node.type == "html_inline" and _BREAK.fullmatch(node.content)):
            parts.append("<br>")
        else:
            parts.append(
                " " if node.type == "softbreak" else node.content if node in tags else _text(node.content)
            )
    return "".join(parts)


def _paired_tags(nodes: list[Node]) -> set[Node]:
    """Plain formatting tags that are closed in order. Any other HTML inside a line stays text."""
    opened: list[tuple[str, Node]] = []
    paired: set[Node] = set()
    for node in nodes:
        if node.type != "html_inline" or not (tag := _PLAIN_TAG.fullmatch(node.content)):
            continue
        if not tag[1]:
            opened.append((tag[2], node))
        elif opened and opened[-1][0] == tag[2]:
            paired |= {opened.pop()[1], node}
    return paired


def _img(node: Node, more: str = "") -> str:
    alt = "".join(
        " " if each.type == "softbreak" else each.content
        for each in node.walk()
        if not each.children and each is not node
    )
    return f'<img src="{escapes.ATTRIBUTE.encode(str(node.attrs["src"]))}" alt="{escapes.ATTRIBUTE.encode(alt)}"{more}/>'


def _text(text: str) -> str:
    return html.escape(text, quote=False)


def _code(text: str) -> str:
    """WordPress would run a shortcode in it, and embed an address that has a line to itself."""
    return re.sub(
        r"(?m)^(\s*https?:)//", r"\1&#47;&#47;", _text(text.removesuffix("\n")).replace("[", "&#91;")
    )
