"""Adding, moving and removing sites in the file as text, so that comments and layout stay."""

import json
import re
import unicodedata
from collections.abc import Collection

import yaml
from yarl import URL

from gateway.common.errors import SetupError
from gateway.common.network import is_loopback, parse_address
from gateway.common.text import JOINERS, printable
from gateway.config import values
from gateway.config.document import compose

# Lines are counted as the YAML parser does, since its marks say where to edit. One file can mix these endings.
_BREAKS = "\r\n\x85\u2028\u2029"
_LINE = re.compile(rf"[^{_BREAKS}]*(?:\r\n|[{_BREAKS}])")


def clean_url(typed: str) -> str:
    try:
        return values.site_url(typed)
    except ValueError as error:
        raise SetupError(f"{printable(typed.rpartition('@')[2])}: {error}") from None


def id_for(url: str, taken: Collection[str]) -> str:
    parsed = URL(url)
    host = parsed.raw_host or ""
    name = "site" if is_loopback(host) or parse_address(host) else host.removeprefix("www.").partition(".")[0]
    stem = re.sub(r"[^a-z0-9]+", "-", f"{name}{parsed.raw_path}".lower())[:50].strip("-") or "site"
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def with_sites(source: str, sites: dict[str, dict[str, object]]) -> str:
    """`source` is a valid config."""
    key, section, lines, end = _sites_section(source)
    indent = " " * (key.start_mark.column + 2)
    if isinstance(section, yaml.MappingNode) and section.value:
        indent = " " * section.value[0][0].start_mark.column
    else:
        lines[key.start_mark.line] = re.sub(r":\s*(\{\s*\}|null|~)", ":", lines[key.start_mark.line], count=1)
    added = []
    for site_id, entries in sites.items():
        added.append(f"{indent}{site_id}:")
        added += [f"{indent}  {name}: {_scalar(value)}" for name, value in entries.items()]
    return "".join([*lines[:end], *(line + _newline(source) for line in added), *lines[end:]])


def with_url(source: str, site_id: str, url: str) -> str:
    _, section, lines, _ = _sites_section(source)
    key, entry = section.value[_position(section, site_id)]
    value = entry.value[_position(entry, "url")][1]
    start, end = value.start_mark, value.end_mark
    if start.line < key.start_mark.line:  # An alias has the marks of its anchor.
        raise SetupError(f"The url of {site_id} is a YAML alias. Edit it by hand, and run this again.")
    edited = lines[start.line][: start.column] + _scalar(url) + lines[end.line][end.column :]
    return "".join([*lines[: start.line], edited, *lines[end.line + 1 :]])


def without_site(source: str, site_id: str) -> str:
    """Comments above the entry stay, as they may speak of more than this site."""
    _, section, lines, end = _sites_section(source)
    position = _position(section, site_id)
    mark = section.value[position][0].start_mark
    if position + 1 < len(section.value):
        end = section.value[position + 1][0].start_mark.line
    while re.fullmatch(rf"\s*|\s{{0,{mark.column}}}#.*", lines[end - 1].rstrip()):
        end -= 1
    return "".join([*lines[: mark.line], *lines[end:]])


def as_written(text: str) -> str:
    """A site chooses its own name, and must not be able to read our environment through it."""
    # As a space, a soft hyphen or a direction mark would split its word.
    seen = "".join(char for char in text if char in JOINERS or unicodedata.category(char) != "Cf")
    return printable(seen, len(seen)).strip().replace("${", "$ {")


def _sites_section(source: str) -> tuple[yaml.Node, yaml.Node, list[str], int]:
    """Its key, its value, the file's lines with their endings, and the number of the line after it."""
    root = compose(source)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    position = next(index for index, (key, _) in enumerate(pairs) if key.value == "sites")
    key, section = pairs[position]
    if getattr(root, "flow_style", False) or (getattr(section, "flow_style", False) and section.value):
        raise SetupError("`sites` is written with braces. Write it as indented lines, or edit it by hand.")
    lines = _LINE.findall(source if source[-1] in _BREAKS else source + _newline(source))
    end = pairs[position + 1][0].start_mark.line if position + 1 < len(pairs) else len(lines)
    while re.fullmatch(r"\s*|#.*|\.\.\.", lines[end - 1].rstrip()):  # These introduce the next section.
        end -= 1
    return key, section, lines, end


def _position(mapping: yaml.Node, name: str) -> int:
    for index, (key, _) in enumerate(mapping.value):
        if key.value == name:
            return index
    raise SetupError(f"`{name}` comes from a YAML merge. Write it out, and run this again.")


def _newline(source: str) -> str:
    return "\r\n" if "\r\n" in source else "\n"


def _scalar(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_scalar, value))}]"
    text = as_written(str(value))
    is_plain = re.fullmatch(r"\w[\w./-]*(:[\w./-]+)*( \w+)*", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
