"""Replacing text in block markup changes that text only."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.common.errors import ValidationFailed
from gateway.content import blocks
from tests.support.block_markup import PIECES, markup

text = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
html = st.sampled_from(["", "<p>a &amp; b</p>", '<a href="x">\\</a>', "😀"])
trees = st.recursive(
    st.tuples(text, html, st.just([])),
    lambda inner: st.tuples(text, html, st.lists(inner, max_size=3)),
    max_leaves=6,
)


def values(content):
    return [
        json.loads(found)["content"]["value"]
        for found in re.findall(r"<!-- wp:divi/text (\{.*?\}) /?-->", content)
    ]


@given(trees, text, text, text, text, st.booleans())
def test_only_the_named_text_changes(tree, before, middle, after, new, ascii_only):
    old = f"[{middle}]"
    target = (before + old + after, "", [])
    content = markup(("", "", [tree, target, tree]), ascii_only)
    changed = blocks.replace_once(content, old, new, "old")
    blocks.check(changed)
    assert values(changed) == [value.replace(old, new) for value in values(content)]
    start, end = content.index("["), content.index("]") + 1
    assert changed.startswith(content[:start]) and changed.endswith(content[end:])
    assert not set("<>&") & set(changed[start : len(changed) - len(content[end:])])


@given(trees, st.sampled_from(["", "a & b", '"<\\>"', "😀"]))
def test_text_outside_block_json_is_replaced_as_it_is(tree, new):
    around = markup(tree, ascii_only=False)
    assert (
        blocks.replace_once(f"{around}<p>[old]</p>{around}", "[old]", new, "old")
        == f"{around}<p>{new}</p>{around}"
    )


def test_text_copied_with_its_escapes_matches_too():
    content = r'<!-- wp:x {"v":"\u003cp\u003eHi"} /-->'
    assert (
        blocks.replace_once(content, r"\u003cp\u003eHi", r"\u003cb\u003eHo", "old")
        == r'<!-- wp:x {"v":"\u003cb\u003eHo"} /-->'
    )


@pytest.mark.parametrize(
    ("content", "old", "count"),
    [
        ("aaa", "aa", 2),
        (r'<!-- wp:x {"v":"\u0026"} /-->', "0026", 0),
        (r'<!-- wp:x {"v":"A\u0026B"} /-->A&B', "A&B", 2),
    ],
)
def test_the_error_says_how_often_it_matched(content, old, count):
    with pytest.raises(ValidationFailed, match=f"matches {count} times"):
        blocks.replace_once(content, old, "", "old")


@pytest.mark.parametrize("broken", ['{"a":}', '{"a":"b"', '{"a":"-->"}', "{'a':1}", '"a"'])
def test_broken_block_json_is_refused(broken):
    with pytest.raises(ValidationFailed):
        blocks.check(f"<!-- wp:x {broken} /-->")
