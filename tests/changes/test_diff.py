"""A difference is told in a reader's words, and nothing that differs goes untold."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.changes.change import Values
from gateway.changes.diff import passages, summary, unseen
from gateway.changes.wording import wording_of
from gateway.markup.alignment import differences
from gateway.markup.forms import Form

pieces = st.sampled_from(
    ["a", "b ", " ", "\n", "<b>", "</b>", "<p>", "&amp;", "&", "<!-- ", "-->", "[a_b]", "<i"]
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(2, 4) | st.lists(pieces, max_size=6).map("".join),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=4,
)


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        (
            "<p>Open <b>Monday</b> to Friday.</p>",
            "<p>Open <b>Tuesday</b> to Friday.</p>",
            "Open [-Monday-]{+Tuesday+} to Friday.",
        ),
        (None, "Tea &amp; cake", "{+Tea & cake+}"),
        ("draft", "publish", "[-draft-]{+publish+}"),
        ({"a": 1, "b": 2}, {"a": 1, "b": 3}, "b: [-2-]{+3+}"),
        ('<a href="/a">x</a>', '<a href="/b">x</a>', 'markup: <a href="/[-a-]{+b+}">'),
        (
            r'<!-- wp:divi/text {"content":{"innerContent":{"desktop":{"value":"\u003cp\u003eOld bread"}}}} /-->',
            r'<!-- wp:divi/text {"content":{"innerContent":{"desktop":{"value":"\u003cp\u003eNew bread"}}}} /-->',
            "[-Old-]{+New+} bread",
        ),
    ],
)
def test_a_summary_has_the_changed_words(before, after, told):
    assert summary(before, after, Form.HTML) == told


@given(json_values, json_values, st.sampled_from(Form), st.integers(30, 200))
def test_values_that_differ_always_have_a_summary_within_the_limit(before, after, form, limit):
    told = summary(before, after, form, limit)
    assert bool(told) == (before != after)
    assert len(told) <= limit


@given(*[st.lists(st.sampled_from("abc"), max_size=8).map(lambda each: each * 40)] * 2)
def test_the_differences_turn_one_sequence_into_the_other(old, new):
    result = list(old)
    for removed, added in reversed(list(differences(old, new))):
        result[removed] = new[added]
    assert result == new


def test_edits_far_apart_in_a_repetitive_page_are_shown_each_in_its_sentence():
    line = "<p>We bake every day. Bread costs {} euros at the counter. Come early.</p>"
    before = line.format(3) * 3000
    after = "".join(line.format(4 if number % 1000 == 5 else 3) for number in range(3000))
    expected = [
        ("same", "We bake every day. Bread costs "),
        ("removed", "3"),
        ("added", "4"),
        ("same", " euros at the counter."),
    ]
    assert passages(before, after, Form.HTML) == ([expected] * 3, [])


@pytest.mark.parametrize(
    ("markup", "sort", "detail", "words"),
    [
        ('<a href="https://x.example/?a&amp;b">Pay</a>', "link", "https://x.example/?a&b", "Pay"),
        ('<img src="/a.png">', "image", "/a.png", ""),
        ('<p style="background:url(/t)">', "image", "/t", ""),
        ("""<p style='background:image-set("/t" 1x)'>""", "image", "/t", ""),
        ('<i style="font-size: 2px">a</i>', "hidden", '<i style="font-size: 2px">', "a"),
        ('<i style="color: #FFF">a</i>', "hidden", '<i style="color: #FFF">', "a"),
        ("See https://sh\u043ep.example.", "link", "https://sh\u043ep.example", ""),
        ("<script>go()</script>", "script", "go()", ""),
        ('<iframe src="/x"></iframe>', "embed", '<iframe src="/x">', ""),
        ('<form action="/x">', "form", '<form action="/x">', ""),
        ('<i style="display: none">a <i>b</i> c</i> d', "hidden", '<i style="display: none">', "a b c"),
        ("<!-- psst -->", "hidden", "<!-- psst -->", ""),
        ("a&#x202e;b", "invisible", "U+202E", ""),
        ('[shop id="3"]', "shortcode", '[shop id="3"]', ""),
        ('<!-- wp:navigation-link {"url":"/x"} /-->', "link", "/x", ""),
        ('[et_pb_button button_url="/x"]', "link", "/x", ""),
    ],
)
def test_what_a_reader_would_miss_is_pointed_out(markup, sort, detail, words):
    assert ("added", sort, detail, words) in unseen("<p>Hi</p>", f"<p>Hi</p>{markup}", Form.HTML)
    assert unseen(f"<p>Hi</p>{markup}", f"<p>Ho</p>{markup}", Form.HTML) == []


def test_a_builders_json_shows_its_words_and_links():
    before = '[{"id":"a1","settings":{"editor":"<p>Gr\\u00fc\\u00dfe<\\/p>","link":{"url":"https:\\/\\/a.example"}}}]'
    reworded, relinked = before.replace("Gr", "F"), before.replace("a.example", "b.example")
    assert summary(before, reworded, Form.JSON) == "[-Grüße-]{+Füße+}"
    assert [each.detail for each in unseen(before, relinked, Form.JSON)] == [
        "https://a.example",
        "https://b.example",
    ]
    assert passages(before, before.replace("Gr", "F").replace("a1", "a2"), Form.JSON).markup


def test_a_changed_word_can_be_searched_for_although_the_text_had_it_elsewhere():
    before = "<p>Friday until 14:00, Saturday until 13:00</p>\n<p>Welcome</p>"
    after = before.replace("13", "14")
    values = Values({"content": before}, {"content": after}, declared={"content": {"form": "html"}})
    assert wording_of(values) == "14:00 13:00"
