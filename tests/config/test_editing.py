"""Edits to the config file leave the rest of it as it was."""

import re
from pathlib import Path

import pytest

from gateway.config import editing, loading

SITE = "sites:\n  a:\n    url: a.example\n"


def load(source):
    return loading.parse(source, Path("sites.yaml"))


@pytest.mark.parametrize(
    "source",
    [
        SITE + "\n# Next\nlisten: 127.0.0.1:1\n",
        "sites:\r\n    a:   # ours\r\n        url: a.example",
        "sites: {}  # none yet\n",
        "sites:\n  # none yet\n",
        SITE + "    instructions: |\n      # A heading\n      Text\n",
    ],
)
def test_adding_a_site_keeps_everything_else(source):
    new = {"url": "https://b.example", "name": 'B: "${HOME}" #1', "allowed_roles": ["editor"]}
    changed = editing.with_sites(source, {"b": new})
    sites = load(changed).sites
    assert sites.pop("b").name == 'B: "$ {HOME}" #1' and sites == load(source).sites
    assert re.findall("#.*", source) == [
        comment for comment in re.findall("#.*", changed) if "#1" not in comment
    ]


SOURCE = """sites:
  # Our first client.
  a:
    name: Bäckerei
    url: "https://a.example"  # since 2020
    # notes: true

  # The choir.
  b: {name: Chör, url: https://b.example}

# The rest.
data_dir: data
"""


def test_an_edit_keeps_the_rest_of_the_file():
    for site, written in (("a", '"https://a.example"'), ("b", "https://b.example")):
        assert editing.with_url(SOURCE, site, "https://new.example") == SOURCE.replace(
            written, "https://new.example"
        )
    lines = SOURCE.splitlines(keepends=True)
    assert editing.without_site(SOURCE, "a") == "".join(lines[:2] + lines[6:])
    assert editing.without_site(SOURCE, "b") == "".join(lines[:8] + lines[9:])


@pytest.mark.parametrize("odd_line", ["# Saved on Windows.\r\n", "# Pasted\u2028# text\n", "# An old Mac.\r"])
def test_a_line_that_ends_differently_does_not_shift_an_edit(odd_line):
    a, b, rest = "  a:\n    url: a.example\n", "  b:\n    url: b.example\n", "blocked_users: [kim]\n"
    source = f"{odd_line}sites:\n{a}{b}{rest}"
    assert editing.without_site(source, "a") == source.replace(a, "")
    assert editing.without_site(source, "b") == source.replace(b, "")
    assert editing.with_url(source, "a", "new.example") == source.replace("a.example", "new.example")
    added = load(editing.with_sites(source, {"c": {"url": "c.example"}}))
    assert (list(added.sites), added.blocked_users) == (["a", "b", "c"], ("kim",))
