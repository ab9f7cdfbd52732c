"""Replacing text in block markup changes that text only."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.common.errors import ValidationFailed
from gateway.markup import exact_edits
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
    changed = exact_edits.replace_each(content, [(old, new)])
    exact_edits.check_edit("", changed)
    assert values(changed) == [value.replace(old, new) for value in values(content)]
    start, end = content.index("["), content.index("]") + 1
    assert changed.startswith(content[:start]) and changed.endswith(content[end:])
    assert not set("<>&") & set(changed[start : len(changed) - len(content[end:])])


@given(trees, st.sampled_from(["", "a & b", '"<\\>"', "😀"]))
def test_text_outside_block_json_is_replaced_as_it_is(tree, new):
    around = markup(tree, ascii_only=False)
    assert (
        exact_edits.replace_each(f"{around}<p>[old]</p>{around}", [("[old]", new)])
        == f"{around}<p>{new}</p>{around}"
    )


def test_text_copied_with_its_escapes_matches_too():
    content = r'<!-- wp:x {"v":"\u003cp\u003eHi"} /-->'
    assert (
        exact_edits.replace_each(content, [(r"\u003cp\u003eHi", r"\u003cb\u003eHo")])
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
        exact_edits.replace_each(content, [(old, "")])


@pytest.mark.parametrize("broken", ['{"a":}', '{"a":"b"', '{"a":"-->"}', "{'a':1}", '"a"'])
def test_broken_block_json_is_refused(broken):
    with pytest.raises(ValidationFailed):
        exact_edits.check_edit("", f"<!-- wp:x {broken} /-->")


BUTTON = '[et_pb_row][et_pb_button button_text="Book %22now%22" url="/b"][/et_pb_button][/et_pb_row]'
BROKEN = '<!-- wp:x {"a":} /--><p>Hi</p>'
GROUP = '<!-- wp:divi/row --><!-- wp:divi/text {"v":"Hi"} /--><!-- /wp:divi/row -->'


@pytest.mark.parametrize("old", ['Book "now"', "Book %22now%22"])
def test_a_divi_4_setting_is_escaped_as_divi_does(old):
    changed = exact_edits.replace_each(BUTTON, [(old, 'Book "Brunch" [new]')])
    assert changed == BUTTON.replace("%22now%22", "%22Brunch%22 %91new%93")
    exact_edits.check_edit(BUTTON, changed)


@pytest.mark.parametrize(
    ("before", "old", "new", "problem"),
    [
        (BUTTON, "[/et_pb_button]", "", r"\[et_pb_button\] at character 11 is never closed"),
        (BUTTON, "[et_pb_row]", "", "was never opened"),
        (BUTTON, 'url="/b"', 'url="/b" alt="a "b" c"', "broken settings"),
        (BUTTON, 'url="/b"', 'url="/b" alt="a [b] c"', "broken settings"),
        (GROUP, "<!-- /wp:divi/row -->", "", "wp:divi/row at character 0 is never closed"),
        (GROUP, " /-->", " -->", "wp:divi/text at character 20 is never closed"),
        (BROKEN, "<p>", '<!-- wp:x {"b"} /--><p>', "broken JSON"),
    ],
)
def test_an_edit_that_breaks_a_module_is_refused(before, old, new, problem):
    with pytest.raises(ValidationFailed, match=problem):
        exact_edits.check_edit(before, exact_edits.replace_each(before, [(old, new)]))


@pytest.mark.parametrize("pair", [("Hi", "Ho"), ('"a":}', '"a":1}')])
def test_a_page_that_is_already_broken_can_be_edited_and_repaired(pair):
    changed = exact_edits.replace_each(BROKEN, [pair])
    assert changed == BROKEN.replace(*pair)
    exact_edits.check_edit(BROKEN, changed)


def test_each_replacement_sees_the_one_before_and_an_error_names_its_own():
    assert exact_edits.replace_each("a", [("a", "b"), ("b", "c")]) == "c"
    with pytest.raises(ValidationFailed, match=r"replace\.1\.old"):
        exact_edits.replace_each("a", [("a", "b"), ("a", "c")])
