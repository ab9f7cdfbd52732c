"""Swaps an image in content, with everything that names it: address, id, class, size, alt text and links."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from gateway.common.jsonio import Json
from gateway.markup import builder_data, copies, dialects, escapes, structure, urls
from gateway.markup.matching import Splice, edited
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.urls import stem
from gateway.markup.values import Value, values

_SIZE_CLASS = re.compile(r"(?<![\w-])size-([\w-]+)")
_IN_GALLERY = ("ids", "include")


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
        if not url or not self.file.url:
            return False
        return stem(url) == stem(self.file.url) if self.id else urls.normal(url) == urls.normal(self.file.url)

    def sized(self, size: str) -> File:
        return self.sizes.get(size, self.file)

    @property
    def srcset(self) -> str:
        """The sizes that are not cropped, the largest first."""
        full = self.file
        alike = (
            each
            for each in self.sizes.values()
            if abs(each.height * full.width - each.width * full.height) <= full.width
        )
        by_width = {each.width: each.url for each in (*alike, full) if each.width}
        return ", ".join(f"{url} {width}w" for width, url in sorted(by_width.items(), reverse=True))


def swapped(content: str, old: Image, new: Image) -> str:
    return edited(content, _Swap(old, new).edits(content))


def swapped_in_builder(data: str, old: Image, new: Image) -> str:
    before, swap = builder_data.parsed(data), _Swap(old, new)
    after = swap.completed("", before, swap.in_json(before))
    return data if after == before else builder_data.as_php_writes(after)


def has_caption(content: str, image: Image) -> bool:
    own_class = re.compile(rf"wp-image-{image.id}\b[^<]*+(?:</a>\s*+)?<figcaption")
    return bool(own_class.search(content)) or f'[caption id="attachment_{image.id}"' in content


@dataclass
class _Swap:
    old: Image
    new: Image
    size: str = "full"  # As the block around the image has it.

    def edits(self, content: str) -> Iterator[Splice]:
        for token in scan(content):
            if token.kind is TokenType.BLOCK:
                self.size = "full"
            if token.closes:
                continue
            if token.kind is TokenType.BLOCK:
                yield from self._in_block(content, token)
            elif token.kind in (TokenType.TAG, TokenType.SHORTCODE):
                present = {value.name: value for value in values(content, token)}
                wanted = self._attributes(token, {name: value.text for name, value in present.items()})
                yield from attribute_edits(content, token, present, wanted)

    def _in_block(self, content: str, token: Token) -> Iterator[Splice]:
        stored = content[token.start : token.end]
        if not (before := structure.block_attributes(stored)):
            return
        self.size = str(before.get("sizeSlug") or before.get("mediaSizeSlug") or "full")
        after = self.in_json(before)
        key = copies.ID_KEYS.get(token.name, "")
        if self.old.id and before.get(key) == self.old.id:
            after[key] = self.new.id
        if token.name == "cover" and after != before and self.new.alt:
            after["alt"] = self.new.alt  # The editor takes it for invalid unless its JSON and HTML agree.
        if token.name == "gallery" and "ids" in before:
            after["ids"] = self._ids(before["ids"])
        after = self.completed(token.name, before, after)
        if after != before:
            start, end = token.start + stored.index("{"), token.start + stored.rindex("}") + 1
            yield Splice(start, end, escapes.block_json(after))

    def completed(self, block: str, before: Any, after: Any) -> Any:
        for dialect in dialects.every():
            after = dialect.with_picture(block, before, after, self.old, self.new)
        return after

    def in_json(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.in_json(each) for each in value]
        if isinstance(value, str):
            return (
                swapped(value, self.old, self.new)
                if "<img" in value or "[gallery" in value
                else self._address(value, self.size)
            )
        if not isinstance(value, dict):
            return value
        lists = _id_lists()
        result = {key: self._ids(each) if key in lists else self.in_json(each) for key, each in value.items()}
        if isinstance(classes := value.get("className"), str):
            result["className"] = re.sub(
                rf"(?<!\S)wp-image-{self.old.id}(?!\S)", f"wp-image-{self.new.id}", classes
            )
        for key, id_key in copies.address_keys(value):
            # A builder may go by the id, so the address beside it may be that of a file long gone.
            has_its_id = id_key and self.old.id and str(value[id_key]) == str(self.old.id)
            if self.old.is_at(value[key]) or (has_its_id and urls.is_picture(value[key])):
                result |= self._beside(value, key, id_key)
        return result

    def _beside(self, settings: Json, key: str, id_key: str | None) -> Json:
        """The address, and the settings beside it that describe the same picture."""
        file, prefix = self.new.sized(self.size), key[:-3]
        about: Json = {key: file.url, id_key or "": self.new.id}
        about |= {each: self.new.alt for each in settings if each.lower() == f"{prefix.lower()}alt"}
        if key == "src":  # The file's own sizes may stand beside it.
            sizes = f"(max-width: {file.width}px) 100vw, {file.width}px" if file.width else ""
            about |= {"width": file.width, "height": file.height, "srcset": self.new.srcset, "sizes": sizes}
        return {
            name: str(each) if isinstance(settings[name], str) and settings[name] else each
            for name, each in about.items()
            if name in settings
        }

    def _ids(self, ids: Any) -> Any:
        """A gallery has them as a list, or as text with commas."""
        if not self.old.id:
            return ids
        if isinstance(ids, list):
            return [self._ids(each) for each in ids]
        if isinstance(ids, dict):
            return {key: self._ids(each) for key, each in ids.items()}
        if isinstance(ids, str):
            return re.sub(rf"\b{self.old.id}\b", str(self.new.id), ids)
        return self.new.id if type(ids) is int and ids == self.old.id else ids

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
            wanted["style"] = urls.CSS_URL.sub(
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
        if token.kind is TokenType.SHORTCODE:
            lists = _IN_GALLERY if token.name == "gallery" else _id_lists()
            wanted |= {name: self._ids(present[name]) for name in lists if name in present}
        shows_it = self.old.is_at(present.get("src", ""))
        if shows_it and token.kind is TokenType.SHORTCODE:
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


def _id_lists() -> set[str]:
    return {name for each in dialects.every() for name in each.id_lists}


def attribute_edits(
    content: str, token: Token, present: dict[str, Value], wanted: dict[str, str | None]
) -> Iterator[Splice]:
    """For a tag or a shortcode. None removes an attribute."""
    dialect = dialects.of_module(token.name)
    escaping = dialect.escaping if dialect else escapes.ATTRIBUTE
    for name, text in wanted.items():
        value = present.get(name)
        if text == (value.text if value else None):
            continue
        written = "" if text is None else f' {name}="{escaping.encode(text)}"'
        if value is None:
            at = token.start + 1 + len(token.name)
            yield Splice(at, at, written)
        elif value.quoted and text is not None:
            yield Splice(value.start, value.end, escaping.encode(text))
        else:
            start = token.start + content[token.start : value.start].lower().rindex(name.lower())
            yield Splice(start - content[start - 1].isspace(), value.end + value.quoted, written)
