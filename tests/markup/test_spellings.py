"""Each spelling of a text is replaced or named."""

import json
import unicodedata
from urllib.parse import quote

import pytest

from gateway.markup import exact_edits
from gateway.markup.forms import Form
from gateway.markup.matching import Obstacle
from tests.markup.test_matching import replace

BREAD = quote("/хлеб/")


def link(address):
    return f'<a href="{address}">Here</a>'


@pytest.mark.parametrize(
    "spellings",
    [
        ["/хлеб/", BREAD, BREAD.lower(), "/хл%D0%b5%d0%B1/"],
        ["/café", "/caf%C3%A9", "/cafe%CC%81", "/%63af\u00e9"],
        ["https://bäcker.example/a", "https://xn--bcker-gra.example/a", "HTTPS://BÄCKER.example/a"],
        ["/?a=1&b=2", "/?a=1&amp;b=2", "/?a=1&#038;b=2"],
    ],
)
def test_any_spelling_of_an_address_replaces_all_of_them(spellings):
    for old in spellings:
        assert replace("".join(map(link, spellings)), (old, "/new")) == (
            link("/new") * len(spellings),
            [None] * len(spellings),
        )


def test_an_address_that_was_copied_from_markup_is_not_escaped_twice():
    assert replace(link("/?a=1&amp;b=2"), ("/?a=1&amp;b=2", "/?a=1&amp;b=3"))[0] == link("/?a=1&amp;b=3")


@pytest.mark.parametrize(
    "stored",
    [
        "http://a.example/my-shop/",
        "//a.example/my-shop/",
        "https://www.a.example/my-shop/",
        "https://a.example/my-shop",
        "https://a.example/my--shop/",
        "/my-shop/",
        "https://b.example/share?u=https%3A%2F%2Fa.example%2Fmy-shop%2F",
    ],
)
def test_what_may_be_the_same_address_is_named_and_can_be_added(stored):
    pair = ("https://a.example/my-shop/", "https://a.example/store/")
    assert replace(link(stored), pair) == (link(stored), [Obstacle.OTHER_SPELLING])
    spelling = stored.rpartition("=")[2]
    assert replace(link(stored), pair, (spelling, "/new")) == (link(stored.replace(spelling, "/new")), [None])


@pytest.mark.parametrize(
    ("content", "old", "obstacle"),
    [
        (link(BREAD), "хлеб", Obstacle.IN_ADDRESS),
        (link("/?q=Rye+bread"), "Rye bread", Obstacle.IN_ADDRESS),
        (link("/Rye%20bread.pdf"), "Rye bread", Obstacle.IN_ADDRESS),
        (link(quote("/хлебцы")), "/хлеб", Obstacle.IN_ADDRESS),
        (link("https://a.example.org"), "https://a.example", Obstacle.IN_ADDRESS),
        (link("tel:030%201234567"), "030 1234567", Obstacle.SAME_DIGITS),
        (link("/up/rye-300x200.jpg"), "/up/rye.jpg", Obstacle.OTHER_SPELLING),
        ("See a.example/shop.", "https://a.example/shop", Obstacle.OTHER_SPELLING),
        (r'<script>{"url":"https:\/\/a.example\/shop"}</script>', "https://a.example/shop", Obstacle.IN_CODE),
        (r'<script>{"name":"B\u00e4cker"}</script>', "Bäcker", Obstacle.IN_CODE),
        ("Fish &amp;amp; chips", "Fish & chips", Obstacle.OTHER_SPELLING),
        ("[audio https://a.example/a.mp3]", "https://a.example/a.mp3", Obstacle.IN_SETTING),
        ("HAUPTSTRASSE", "Hauptstraße", Obstacle.OTHER_CASE),
        ("１５ €", "5 €", Obstacle.IN_A_NUMBER),
    ],
)
def test_a_spelling_that_cannot_be_replaced_is_named(content, old, obstacle):
    assert replace(content, (old, "/new")) == (content, [obstacle])


@pytest.mark.parametrize(
    "stored", ["https://a.example/", "http://b.example/a.example.png", "mailto:me@a.example"]
)
def test_other_addresses_and_the_new_one_are_not_named(stored):
    assert replace(link(stored), ("http://a.example", "https://a.example")) == (link(stored), [])


@pytest.mark.parametrize("word", ["йогурт", "ψωμί", "Việt", "빵집", "パン", "آرد", "கொடு", "\u095bरा"])
def test_composed_and_decomposed_letters_are_alike(word):
    spellings = [word, *(unicodedata.normalize(form, word) for form in ("NFC", "NFD"))]
    for old in spellings:
        assert replace(" | ".join(spellings), (old, "x"))[0] == "x | x | x"
    assert exact_edits.replace_each(spellings[2], [(spellings[1], "x")]) == "x"


@pytest.mark.parametrize(
    ("stored", "old"),
    [("０３０－１２３４５６７", "030-1234567"), ("۱۲", "١٢"), ("ﾊﾟﾝ", "パン"), ("a\r\nb", "a\nb")],
)
def test_wide_and_narrow_forms_and_other_digits_are_alike(stored, old):
    assert replace(f"({stored})", (old, "x"), form=Form.PLAIN) == ("(x)", [None])


@pytest.mark.parametrize(
    ("content", "old", "expected"),
    [
        ("a\r\nb\r\nc", "a\nb", "x\r\ny\r\nc"),
        ("a\r\nb", "\nb", "ax\r\ny"),
        ("a\nb", "a\r\nb", "x\ny"),
        (r'<!-- wp:x {"v":"a\r\nb"} /-->', "a\nb", r'<!-- wp:x {"v":"x\r\ny"} /-->'),
    ],
)
def test_an_exact_edit_matches_either_line_break_and_keeps_the_stored_one(content, old, expected):
    assert exact_edits.replace_each(content, [(old, "x\ny")]) == expected


def test_a_builders_json_has_its_addresses_encoded_twice():
    data = json.dumps([{"settings": {"link": {"url": BREAD}}}]).replace("/", "\\/")
    assert (
        json.loads(replace(data, ("/хлеб/", "/new/"), form=Form.JSON)[0])[0]["settings"]["link"]["url"]
        == "/new/"
    )
