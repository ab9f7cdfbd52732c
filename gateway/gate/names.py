"""Tool names that are stable, unique and acceptable to every client."""

import re
from collections import Counter
from collections.abc import Collection

from gateway.common.text import digest

MAX_LENGTH = 64


def assign(names: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """Maps the site's names to tool names.

    Where two would share a name, both get a suffix. So a name that a client has cached can stop working,
    but it never comes to mean another ability.
    """
    wanted = {name: re.sub(r"[^A-Za-z0-9_-]", "-", name) for name in names}
    claims = Counter(wanted.values())
    plain = {
        name: tool
        for name, tool in wanted.items()
        if tool not in taken and len(tool) <= MAX_LENGTH and (claims[tool] == 1 or tool == name)
    }
    used = {*taken, *plain.values()}
    for name in sorted(wanted.keys() - plain.keys()):
        suffix = digest(name)
        while (tool := f"{wanted[name][: MAX_LENGTH - 9]}-{suffix[:8]}") in used:
            suffix = digest(suffix)
        used.add(tool)
        plain[name] = tool
    return plain
