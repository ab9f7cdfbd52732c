"""Swaps an image in content, with everything that names it: address, id, class, size, alt text and links."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

from gateway.content.text import escapes, structure
from gateway.content.text.matching import Edit, edited
from gateway.content.text.tokens import Kind, Token, scan
from gateway.content.text.values import Value, values

_ORIGIN = re.compile(r"\A(?:https?:)?//[^/]*+")
_SIZE = re.compile(r"(?:-scaled|-rotated)?(?:-\d+x\d+)?(?=\.\w+\Z)")
_CSS_URL = re.compile(r"""(?<=url\()(["']?)([^"'()]++)""")
_SIZE_CLASS = re.compile(r"(?<![\w-])size-([\w-]+)")
_ID_KEYS = {"image": "id", "cover": "id", "media-text": "mediaId"}
_MAX_DEPTH = 20


class File(NamedTuple):
    url: str
    width: int = 0
    height: int = 0


@dataclass(frozen=True)
class Image:
    """`id` is 0 for a file that is not in the library. `link` is its attachment page."""

    id: int
    file: File
    sizes: Mapping[str, File]
    alt: str = ""
    link: str = ""

    def is_at(self, url: str) -> bool:
        """In any of its sizes. A CDN serves the same path from another host."""
        return bool(url) and (stem(url) == stem(self.file.url) if self.id else url == self.file.url)

    def sized(self, size: str) -> File:
        return self.sizes.get(size, self.file)


def swapped(content: str, old: Image, new: Image) -> str:
    return edited(content, _Swap(old, new).edits(content))


def has_caption(content: str, image: Image) -> bool:
    own_class = re.compile(rf"wp-image-{image.id}\b[^<]*+(?:</a>\s*+)?<figcaption")
    return bool(own_class.search(content)) or f'[caption id="attachment_{image.id}"' in content


def stem(url: str) -> str:
    return _SIZE.sub("", unquote(_ORIGIN.sub("", url[:2000]).partition("?")[0]), count=1)


@dataclass
class _Swap:
    old: Image
    new: Image
    size: str = "full"  # As the block around the image has it.

    def edits(self, content: str) -> Iterator[Edit]:
        for token in scan(content):
            if token.kind is Kind.BLOCK:
                self.size = "full"
            if token.closes:
                continue
            if token.kind is Kind.BLOCK:
                yield from self._in_block(content, token)
            elif token.kind in (Kind.TAG, Kind.SHORTCODE):
                present = {value.name: value for value in values(content, token)}
                wanted = self._attributes(token, {name: value.text for name, value in present.items()})
                yield from _set(content, token, present, wanted)

    def _in_block(self, content: str, token: Token) -> Iterator[Edit]:
        stored = content[token.start : token.end]
        if not (before := structure.block_attributes(stored)):
            return
        self.size = str(before.get("sizeSlug") or before.get("mediaSizeSlug") or "full")
        after = self._in_json(before, 0)
        key = _ID_KEYS.get(token.name, "")
        if self.old.id and before.get(key) == self.old.id:
            after[key] = self.new.id
        if token.name == "cover" and after != before and self.new.alt:
            after["alt"] = self.new.alt  # The editor takes it for invalid unless its JSON and HTML agree.
        if after != before:
            start, end = token.start + stored.index("{"), token.start + stored.rindex("}") + 1
            yield Edit(start, end, escapes.block_json(after))

    def _in_json(self, value: Any, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            return value
        if isinstance(value, list):
            return [self._in_json(each, depth + 1) for each in value]
        if isinstance(value, str):
            return swapped(value, self.old, self.new) if "<img" in value else self._address(value, self.size)
        if not isinstance(value, dict):
            return value
        result = {key: self._in_json(each, depth + 1) for key, each in value.items()}
        if any(isinstance(url := value.get(key), str) and self.old.is_at(url) for key in ("url", "src")):
            file = self.new.sized(self.size)
            about = {"id": self.new.id, "alt": self.new.alt}
            if "src" in value:  # Divi 5 keeps the file's own size here.
                about |= {"width": file.width, "height": file.height}
            result |= {
                key: str(each) if isinstance(value[key], str) else each
                for key, each in about.items()
                if key in value
            }
        return result

    def _address(self, url: str, size: str = "full") -> str:
        if self.old.is_at(url):
            return self.new.sized(size).url
        return self.new.link if url and url == self.old.link else url

    def _attributes(self, token: Token, present: dict[str, str]) -> dict[str, str | None]:
        """The values that they should have. None removes one."""
        own_class = f"wp-image-{self.old.id}"
        classes = present.get("class", "").split()
        wanted: dict[str, str | None] = {name: self._address(text) for name, text in present.items()}
        if "style" in present:
            wanted["style"] = _CSS_URL.sub(
                lambda url: url[1] + self._address(url[2], self.size), present["style"]
            )
        if own_class in classes:
            wanted["class"] = " ".join(
                f"wp-image-{self.new.id}" if each == own_class else each for each in classes
            )
            if present.get("role") == "img":
                wanted["aria-label"] = self.new.alt
        if token.name == "caption" and present.get("id") == f"attachment_{self.old.id}":
            wanted["id"] = f"attachment_{self.new.id}"
        shows_it = self.old.is_at(present.get("src", ""))
        if shows_it and token.kind is Kind.SHORTCODE:
            wanted["alt"] = self.new.alt
        if token.name == "img" and (shows_it or own_class in classes):
            wanted |= self._of_img(present)
        return wanted

    def _of_img(self, present: dict[str, str]) -> dict[str, str | None]:
        size = _SIZE_CLASS.search(present.get("class", ""))
        file = self.new.sized(size[1] if size else self.size)
        # WordPress derives srcset and sizes from the class when it shows the page.
        wanted = {"src": file.url, "alt": self.new.alt, "srcset": None, "sizes": None}
        if "data-id" in present:
            wanted["data-id"] = str(self.new.id)
        width = present.get("width", "")
        if "height" in present and width.isdecimal() and len(width) < 7 and file.width:
            wanted["height"] = str(round(int(width) * file.height / file.width))
        return wanted


def _set(
    content: str, token: Token, present: dict[str, Value], wanted: dict[str, str | None]
) -> Iterator[Edit]:
    escaping = escapes.DIVI_SHORTCODE if token.name.startswith("et_pb_") else escapes.ATTRIBUTE
    for name, text in wanted.items():
        value = present.get(name)
        if text == (value.text if value else None):
            continue
        written = "" if text is None else f' {name}="{escaping.encode(text)}"'
        if value is None:
            at = token.start + 1 + len(token.name)
            yield Edit(at, at, written)
        elif value.quoted and text is not None:
            yield Edit(value.start, value.end, escaping.encode(text))
        else:
            start = token.start + content[token.start : value.start].lower().rindex(name.lower())
            yield Edit(start - content[start - 1].isspace(), value.end + value.quoted, written)
