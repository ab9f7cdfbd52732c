"""What counts as damage to a page."""

from dataclasses import replace

import pytest

from gateway.content.visitors.damage import Usual, View, frame_of

FRAME = [
    "Home Bread Cakes Weddings Delivery Contact",
    "The bakery at the old mill has baked by hand since 1921.",
]
OWN = "Open from six until noon."
SHEETS = {
    "/wp-content/plugins/oven/a.css",
    "/wp-content/plugins/oven/b.css",
    "/wp-content/themes/crust/style.css",
}
PAGE = View(200, url="/hours/", forms=2, lines=[*FRAME, OWN], sheets=SHEETS)


def damage(before, after, **options):
    """Each is a list of what differs from PAGE in one view."""
    views = [[replace(PAGE, **each) for each in side] for side in (before, after)]
    return Usual(views[0], set(FRAME)).damage_in(views[1], **options)


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ({"status": 404}, "status 404"),
        ({"status": 0, "failure": "The site did not answer in time."}, "in time"),
        ({"url": "/setup/"}, "leads to /setup/"),
        ({"notice": "Warning: Undefined variable"}, "Undefined variable"),
        ({"missing": {"/oven.js"}}, "oven.js"),
        ({"forms": 1}, "form"),
        ({"sheets": {"/wp-content/plugins/oven/a.css"}}, "crust/style.css"),
        ({"lines": FRAME}, "text"),
        ({"lines": [*FRAME, "[hours]"]}, "text"),
        ({"lines": [OWN]}, "text"),
    ],
)
def test_a_new_error_or_a_loss_is_damage_and_an_undo_minds_only_errors(after, words):
    assert words in damage([{}, {}], [after, after])
    assert not damage([after, after], [after, after]) or "failure" in after
    is_loss = after.keys() & {"forms", "sheets", "lines"}
    assert (damage([{}, {}], [after, after], counts_losses=False) is None) == bool(is_loss)


@pytest.mark.parametrize(
    "after",
    [
        {"forms": 3},
        {"sheets": {"/wp-content/plugins/oven/all.min.css", "/wp-content/themes/crust/main.css"}},
        {"lines": [*FRAME, "Geöffnet von sechs bis mittags."]},
        {"lines": [" ".join(FRAME), "Open from six", "until noon."]},
    ],
)
def test_what_is_only_different_is_none(after):
    assert damage([{}, {}], [after, after]) is None


def test_what_changes_at_every_view_neither_raises_an_alarm_nor_hides_a_loss():
    def quoting(lines, *quotes):
        return [{"lines": [*lines, each * 30]} for each in quotes]

    before = quoting([*FRAME, OWN], "one saying ", "another saying ")
    assert damage(before, quoting([*FRAME, OWN], "a ", "b ")) is None
    assert damage(before, quoting(FRAME, "a far longer saying ", "and one more of those "))
    assert damage([{}, {"forms": 0, "url": "/other/"}], [{"forms": 0, "url": "/third/"}] * 2) is None


def test_the_frame_is_what_most_pages_have():
    pages = [Usual([replace(PAGE, lines=[*FRAME, each])]) for each in ("One", "One", "Two", "Three")]
    assert frame_of(pages) == set(FRAME) and not frame_of(pages[:1])
