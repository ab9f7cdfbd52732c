"""Making an edit in a text that somebody else has edited since."""

import json
import random

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.changes.patches import Overlap, Patch
from gateway.markup import block_tree
from gateway.markup.forms import Form
from tests.support.edited_pages import Page


def merged(base, ours, theirs, form=Form.HTML):
    stored = orjson.loads(orjson.dumps(Patch.between(base, ours, form)))
    return Patch.from_stored(stored).applied_to(theirs)


def blocks(words):
    return "\n\n".join(
        f"<!-- wp:paragraph -->\n<p>{each}</p>\n<!-- /wp:paragraph -->" for each in words.split()
    )


def elements(words):
    widgets = [{"id": each[0], "settings": {"title": each}, "elements": []} for each in words.split()]
    return json.dumps([{"id": "row", "elements": widgets}], separators=(",", ":"))


SHAPES = {
    "blocks": (blocks, Form.HTML),
    "classic": (lambda words: "\n\n".join(words.split()), Form.HTML),
    "tags": (lambda words: "".join(f"<p>{each}</p>" for each in words.split()), Form.HTML),
    "modules": (
        lambda words: "".join(f"[et_pb_text]{each}[/et_pb_text]" for each in words.split()),
        Form.HTML,
    ),
    "lines": (lambda words: "\n".join(words.split()), Form.PLAIN),
    "builder": (elements, Form.JSON),
}
CASES = [
    ("a b c", "a1 b c", "a b2 c", "a1 b2 c"),
    ("a b c", "a b c n", "a b c2", "a b c2 n"),
    ("a b c", "n a b c", "a2 b c", "n a2 b c"),
    ("a b c n", "a b c", "a b c n t", "a b c t"),
    ("a b c", "a1 b1 c", "a t b c", "a1 t b1 c"),
    ("a b c", "a b1 c", "b c", "b1 c"),
    ("h x i x", "h x1 i x", "h x i x2", "h x1 i x2"),
    ("h x i x", "h x1 i x", "i x h x", None),
    ("a b c", "a b1 c", "a b2 c", None),
    ("a b c", "a b1 c", "a b1 c", None),
    ("a b c", "a b1 c", "a c", None),
    ("a b c", "a c", "a b2 c", None),
    ("a b c", "a n b c", "a t b c", None),
    ("a b c", "a b1 c", "a b b c", None),
    ("h x i x", "h x i x1", "h x i x2", None),
    ("h x x i", "h x1 x i", "h x i", None),
]


@pytest.mark.parametrize("shape", SHAPES)
def test_edits_of_different_places_merge_and_any_doubt_is_a_conflict(shape):
    text, form = SHAPES[shape]
    for *versions, expected in CASES:
        try:
            result = merged(*map(text, versions), form)
        except Overlap:
            result = None
        assert result == (expected and text(expected)), versions


def test_a_conflict_names_the_paragraph():
    with pytest.raises(Overlap) as overlap:
        merged(blocks("Rye Wheat"), blocks("Rye Spelt"), blocks("Rye Oat"))
    assert overlap.value.place == "Wheat"


_PIECES = ["a", "b ", "\n", "\n\n", "</p>", ",", "[{", "}]", '"', "<!-- wp:x -->", "<!-- /wp:x -->", "é"]
_TEXTS = st.lists(st.sampled_from(_PIECES), max_size=25).map("".join)


@given(_TEXTS, _TEXTS, st.sampled_from(Form))
def test_a_patch_gives_every_byte_in_both_directions(before, after, form):
    patch = Patch.between(before, after, form)
    assert (patch.applied_to(before), patch.reversed().applied_to(after)) == (after, before)


def test_no_outside_edit_is_lost_and_only_the_shown_edit_is_written():
    conflicts = 0
    for seed in range(1500):
        dice = random.Random(seed)
        base = Page.made(dice)
        ours, theirs = base.edited(dice, "ours"), base.edited(dice, "theirs")
        try:
            result = merged(base.markup, ours.markup, theirs.markup)
        except Overlap:
            conflicts += 1
            assert not base.is_edited_apart(ours, theirs), seed
            continue
        block_tree.parse(result)
        assert base.problem_with(result, ours, theirs) is None, seed
    assert 100 < conflicts < 700


@pytest.mark.parametrize("part", ["<!-- wp:paragraph --><p>Loaf {}.</p><!-- /wp:paragraph -->", "Loaf {}. "])
def test_a_patch_is_as_small_as_its_edit(part):
    page = "".join(map(part.format, range(20_000)))
    patch = Patch.between(page, page.replace("Loaf 777.", "Roll 777."), Form.HTML)
    assert len(orjson.dumps(patch)) < 1000


@pytest.mark.parametrize(
    ("before", "after", "held"), [("a b", "a b n", "a b2 n2"), ("a b x", "a b", "a b2 x2")]
)
def test_strictly_neither_an_edit_nor_its_reverse_fits_where_both_are_in_doubt(before, after, held):
    patch = Patch.between(blocks(before), blocks(after), Form.HTML)
    for each in (patch, patch.reversed()):
        with pytest.raises(Overlap):
            each.applied_to(blocks(held), is_strict=True)
