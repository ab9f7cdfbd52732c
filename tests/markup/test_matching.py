"""Replace changes what a reader sees, and nothing else."""

import html
import json
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.markup import matching
from gateway.markup.forms import Form
from gateway.markup.matching import Obstacle
from gateway.markup.wording import Wording
from tests.support.block_markup import attributes

PHONE = ("030 1234567", "040 7654321")


def replace(content, *pairs, form=Form.HTML):
    text, matches = matching.replace(content, form, [Wording(*pair) for pair in pairs])
    return text, [match.obstacle for match in matches]


@pytest.mark.parametrize(
    ("content", "pair", "expected"),
    [
        ("<p>030&nbsp;123&nbsp;45&nbsp;67</p>", PHONE, "<p>040 7654321</p>"),
        ("030\u00a01234567.", PHONE, "040 7654321."),
        ("030 123<strong>4567</strong>", PHONE, "040 7654321<strong></strong>"),
        ("Opening <b>hours</b>", ("Opening hours", "Opening times"), "Opening <b>times</b>"),
        ('Call <a href="/">us</a>', ("Call us", "Write us"), 'Write <a href="/">us</a>'),
        ("Kim&#8217;s \u201ccaf\u00e9\u201d", ('Kim\'s "cafe\u0301"', "A & <B>"), "A &amp; &lt;B&gt;"),
        ("Back&shy;stube 9&ndash;5", ("Backstube 9-5", "[shop]"), "&#91;shop&#93;"),
        ('<img class="rye" alt="rye">', ("rye", 'a "b"'), '<img class="rye" alt="a &quot;b&quot;">'),
        ("<!-- wp:table --><table>table</table>", ("table", "x"), "<!-- wp:table --><table>x</table>"),
        ('<a href="mailto:a@b.example">', ("a@b.example", "c@d.example"), '<a href="mailto:c@d.example">'),
        ('<a href="tel:+4930123">', ("tel:+4930123", "tel:+4940765"), '<a href="tel:+4940765">'),
        (
            r'<!-- wp:navigation-link {"label":"Fish \u0026amp; chips"} /-->',
            ("Fish & chips", '"A" --> B'),
            r'<!-- wp:navigation-link {"label":"\u0022A\u0022 \u002d\u002d\u0026gt; B"} /-->',
        ),
        (
            '[et_pb_button button_text="Book %22now%22"][/et_pb_button]',
            ('Book "now"', 'Book "Brunch" [new]'),
            '[et_pb_button button_text="Book %22Brunch%22 %91new%93"][/et_pb_button]',
        ),
    ],
)
def test_text_is_found_as_it_reads_and_escaped_as_its_place_needs(content, pair, expected):
    assert replace(content, pair) == (expected, [None])


@pytest.mark.parametrize(
    ("content", "pair", "obstacle"),
    [
        ('<a href="tel:+49301234567">Call</a>', PHONE, Obstacle.SAME_DIGITS),
        ('<a href="tel:0301234567">Call</a>', PHONE, Obstacle.SAME_DIGITS),
        ("+49 (30) 123-4567", PHONE, Obstacle.SAME_DIGITS),
        ("030 12345678", PHONE, Obstacle.IN_A_NUMBER),
        ("15 €", ("5 €", "6 €"), Obstacle.IN_A_NUMBER),
        ('<script>{"telephone":"030 1234567"}</script>', PHONE, Obstacle.IN_CODE),
        ('<!-- wp:x {"label":"030 1234567",} /-->', PHONE, Obstacle.IN_CODE),
        ('<!-- wp:x {"other":"030 1234567"} /-->', PHONE, Obstacle.IN_SETTING),
        ("RYE", ("rye", "wheat"), Obstacle.OTHER_CASE),
        ('<img src="/rye.png">', ("rye", "wheat"), Obstacle.IN_ADDRESS),
        ('<a href="/shopping">', ("/shop", "/store"), Obstacle.IN_ADDRESS),
        ("<img alt=rye>", ("rye", "a b"), Obstacle.IN_SETTING),
        ("[year]", ("year", "month"), Obstacle.IN_SHORTCODE),
        ("Main St<br>Berlin", ("Main St Berlin", "Elsewhere"), Obstacle.ACROSS),
        ('Call <a href="/">us</a>', ("Call us", "Phone"), Obstacle.ACROSS),
        ("a < rye", (" rye", "script "), Obstacle.MAKES_MARKUP),
        ("R& rye", (" rye", "copy;"), Obstacle.MAKES_MARKUP),
    ],
)
def test_what_cannot_be_changed_safely_is_left_and_named(content, pair, obstacle):
    assert replace(content, pair) == (content, [obstacle])


@pytest.mark.parametrize("content", ["Room 030, order 9", "<p>030</p><p>123</p>", "<!-- 030 123 -->"])
def test_text_that_no_reader_sees_in_a_row_is_no_match(content):
    assert replace(content, ("030 123", "x")) == (content, [])


def test_pairs_apply_at_once_and_the_longer_wins():
    assert replace("rye wheat rye bread", ("rye", "wheat"), ("wheat", "rye"), ("rye bread", "roll"))[0] == (
        "wheat rye roll"
    )


def test_plain_text_and_a_builders_json_keep_their_own_escaping():
    assert replace("a &amp; <b>", ("&amp; <b>", "& <i>"), form=Form.PLAIN)[0] == "a & <i>"
    data = json.dumps([{"widgetType": "Grüße", "settings": {"title": "Grüße", "editor": "<p>Grüße</p>"}}])
    text, obstacles = replace(data, ("Grüße", 'A & "B"'), form=Form.JSON)
    assert json.loads(text) == [
        {"widgetType": "Grüße", "settings": {"title": 'A &amp; "B"', "editor": '<p>A &amp; "B"</p>'}}
    ]
    assert obstacles == [Obstacle.IN_SETTING, None, None]


class Reader(HTMLParser):
    """Judges with the standard library's parser, which shares no code with the gateway's."""

    def __init__(self, content):
        super().__init__()
        self.markup, self.words = [], ""
        self.feed(content)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.markup.append((tag, [(name, name != "alt" and value) for name, value in attrs]))
        self.words += "".join(f"|{value}|" for name, value in attrs if name == "alt")

    def handle_endtag(self, tag):
        self.markup.append(tag)
        self.words += "|" * (tag == "p")

    def handle_data(self, data):
        self.words += data

    def handle_comment(self, data):
        name, _, rest = data.strip().partition(" ")
        self.markup.append(name)
        if rest:
            inner = Reader(json.loads(rest.removesuffix("/"))["content"]["value"])
            self.markup.append(inner.markup)
            self.words += f"|{inner.words}|"


OLD = "p & q"
SPELLINGS = ["p &amp; q", "p&nbsp;&#38; q", "<b>p</b> &amp; <em class='p'>q</em>", "&#112; &amp;\nq"]
anything = st.lists(st.sampled_from([*"<>&\"'\\[]-é😀x", "-->", "amp;", "<script>", "%22"]), max_size=5).map(
    "".join
)
words = st.lists(st.sampled_from(SPELLINGS) | anything.map(html.escape), max_size=4).map("".join)
paragraphs = words.map('<p class="p & q">{}</p>'.format)
images = anything.map(lambda text: f'<p><img alt="{html.escape(text + OLD)}" data-p="q"></p>')
pages = st.recursive(
    paragraphs | images,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda each: f"<!-- wp:p -->{''.join(each)}<!-- /wp:p -->")
        | st.builds(
            lambda *each: f"<!-- wp:divi/text {attributes(*each)} /-->", paragraphs | images, st.booleans()
        )
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(pages, anything)
def test_replace_changes_what_a_reader_sees_and_nothing_else(page, new):
    changed, obstacles = replace(page, (OLD, new))
    before, after = Reader(page), Reader(changed)
    seen = before.words.replace("\u00a0", " ").replace("\n", " ")
    assert after.markup == before.markup
    assert after.words == seen.replace(OLD, new)
    assert obstacles == [None] * seen.count(OLD)


@pytest.mark.parametrize("before", range(99_990, 100_002))
def test_a_match_far_into_a_long_paragraph_is_replaced_once(before):
    filler = "x" * before
    assert replace(f"{filler}rye  bread{filler}", ("rye bread", "roll")) == (f"{filler}roll{filler}", [None])
