"""Guide files. They are read on every call, so an edit needs no restart."""

import re
from collections.abc import Collection
from pathlib import Path

from gateway.common import integrations
from gateway.common.errors import GatewayError
from gateway.config.models import SiteConfig

MAX_BYTES = 128 * 1024
_TOPIC = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, beside it in a checkout.
_BUNDLED = _PACKAGE / "guides" if (_PACKAGE / "guides").is_dir() else _PACKAGE.parent / "guides"


def topics(config: SiteConfig, components: Collection[str]) -> dict[str, list[Path]]:
    """A topic is only ever looked up here. No path is built from a caller's input.

    An integration's file adds to a bundled topic of the same name, and an operator's file replaces both.
    """
    turned_off = dict.fromkeys(("content", "layout", "site"), not config.content) | {
        "notes": not config.notes
    }
    folders = [_BUNDLED] + [
        each.folder / "guides"
        for each in integrations.installed().loaded
        if each.name in components and (config.content or not each.integration.tools)
    ]
    found: dict[str, list[Path]] = {}
    for folder in folders:
        translated = folder / config.language
        for path in (translated if translated.is_dir() else folder / "en").glob("*.md"):
            if not turned_off.get(path.stem):
                found.setdefault(path.stem, []).append(path)
    found |= {path.stem: [path] for path in _own_files(config)}
    return {topic: paths for topic, paths in found.items() if _TOPIC.fullmatch(topic)}


def read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) <= MAX_BYTES:
            return raw.decode("utf-8-sig")
        problem = "is larger than the limit of 128 KiB"
    except UnicodeDecodeError:
        problem = "is not UTF-8"
    except OSError:
        problem = "cannot be read"
    raise GatewayError(f"The guide {path.name} {problem}.", "Tell the gateway's operator.")


def problems(config: SiteConfig) -> list[str]:
    found = []
    for path in _own_files(config):
        try:
            read(path)
        except GatewayError as error:
            found.append(f"{path.parent}: {error.message}")
        if not _TOPIC.fullmatch(path.stem):
            found.append(f"{path}: a topic's name takes a-z, 0-9 and -")
    return found


def _own_files(config: SiteConfig) -> list[Path]:
    folders = [config.guides, config.guides / config.language] if config.guides else []
    return [path for folder in folders for path in sorted(folder.glob("[!.]*.md")) if path.is_file()]
