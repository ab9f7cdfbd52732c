"""Which of two values a rendered page has."""

import pytest

from gateway.markup import marks, passages
from gateway.markup.forms import Form
from gateway.markup.marks import Mark, Sort
from gateway.markup.passages import Evidence
from gateway.markup.web_page import WebPage, amount


def lines(*texts):
    return "".join(f"<p>{each}</p>" for each in texts)


def evidence(old, new, page):
    found = passages.between(*(marks.of_stored(each, Form.HTML) for each in (old, new)))
    return min(each.on(WebPage(page, "bakery.example")).evidence for each in found)


@pytest.mark.parametrize(
    ("old", "new", "rendered"),
    [
        (
            "Open",
            'Kim\'s "2x4" -- Wordpress... :) [year]',
            "Kim&#8217;s &#8222;2&#215;4&#8220; &#8212; WordPress&#8230; 🙂 2031",
        ),
        ("Open on Monday", "Open", "Open"),
        ("Open", "Open on Monday", "<span>O</span>pen on <a href='/glossary'>Monday</a>"),
        ("open.", "Open!", "Open!"),
        ("5 €", "15 €", "15&nbsp;€"),
        ('<a href="/a/">Go</a>', '<a href="https://www.bakery.example/b/">Go</a>', '<a href="/b">Go</a>'),
        (
            '<img src="/rye.png">',
            '<img src="/oat.png">',
            '<img data-src="https://cdn.example/oat-300x200.png.webp">',
        ),
        ("Write us", "a@b.de", '<span data-cfemail="016041632f6564">[email&#160;protected]</span>'),
    ],
)
def test_the_new_value_is_known_however_the_site_prints_it_and_the_old_one_never_passes(old, new, rendered):
    assert evidence(lines(old), lines(new), lines(rendered)) is Evidence.NEW
    assert evidence(lines(old), lines(new), lines(old)) is Evidence.OLD


@pytest.mark.parametrize(
    ("old", "new"),
    [("ABC", "CAB"), ("ABC", "BAC"), ("ABC", "AC"), ("ABC", "AB"), ("AB", "ABC"), ("ABA", "AB")],
)
def test_a_list_that_is_printed_twice_is_told_from_its_other_order(old, new):
    def printed(entries):
        return lines(*entries, "The long welcome that stands between the two menus", *entries)

    assert evidence(lines(*old), lines(*new), printed(new)) >= Evidence.LIKELY
    assert evidence(lines(*old), lines(*new), printed(old)) is Evidence.OLD


def test_the_same_words_in_the_footer_neither_warn_nor_pass():
    old, new, footer = (
        lines("Call", "111"),
        lines("Call", "222"),
        lines("A long line of the theme's own in between", "111", "222"),
    )
    assert (evidence(old, new, new + footer), evidence(old, new, old + footer)) == (
        Evidence.LIKELY,
        Evidence.OLD,
    )


@pytest.mark.parametrize(
    "printed",
    [
        "1.234,50&nbsp;€",
        "$1,234.50",
        "CHF 1'234.50",
        '<form data-all="[{&quot;display_price&quot;:1234.5}]">',
    ],
)
def test_a_price_is_known_in_any_format(printed):
    (passage,) = passages.between(*([Mark(Sort.AMOUNT, amount(each))] for each in ("34.0000", "1234.5000")))
    assert passage.on(WebPage(printed)).evidence is Evidence.NEW


@pytest.mark.parametrize(
    ("page", "is_cut_off"),
    [
        ("<html><head></head><body><header>", True),
        ("<html><head><title>", True),
        ("<html><title>A</title><body><p>Minified", False),
        ("<p>Bare", False),
    ],
)
def test_a_page_that_breaks_off_is_known(page, is_cut_off):
    assert WebPage(page).is_cut_off is is_cut_off
