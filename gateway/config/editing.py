"""Adding sites to the file as text, so that comments and layout stay."""

import json
import re
from collections.abc import Collection

import yaml
from yarl import URL

from gateway.common.errors import SetupError
from gateway.common.network import is_loopback, parse_address
from gateway.common.text import printable
from gateway.config import values
from gateway.config.document import compose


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
    root = compose(source)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    position = next(index for index, (key, _) in enumerate(pairs) if key.value == "sites")
    key, section = pairs[position]
    if getattr(root, "flow_style", False) or (getattr(section, "flow_style", False) and section.value):
        raise SetupError(
            "`sites` is written with braces. Write it as indented lines, or add the site by hand."
        )
    newline = "\r\n" if "\r\n" in source else "\n"
    lines = source.removesuffix(newline).split(newline)
    end = pairs[position + 1][0].start_mark.line if position + 1 < len(pairs) else len(lines)
    while re.fullmatch(r"\s*|#.*|\.\.\.", lines[end - 1]):  # These introduce the next section.
        end -= 1
    indent = " " * (key.start_mark.column + 2)
    if isinstance(section, yaml.MappingNode) and section.value:
        indent = " " * section.value[0][0].start_mark.column
    else:
        lines[key.start_mark.line] = re.sub(r":\s*(\{\s*\}|null|~)", ":", lines[key.start_mark.line], count=1)
    added = []
    for site_id, entries in sites.items():
        added.append(f"{indent}{site_id}:")
        added += [f"{indent}  {name}: {_scalar(value)}" for name, value in entries.items()]
    return newline.join([*lines[:end], *added, *lines[end:], ""])


def _scalar(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_scalar, value))}]"
    # A site chooses its own name, and must not be able to read our environment through it.
    text = str(value).replace("${", "$ {")
    is_plain = re.fullmatch(r"\w[\w./-]*(:[\w./-]+)*( \w+)*", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
