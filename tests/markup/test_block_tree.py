"""Blocks are added, moved and removed whole, and the rest keeps its bytes."""

import json

import pytest
from hypothesis import given

from gateway.common.errors import ValidationFailed
from gateway.markup import block_tree
from gateway.markup.content_tree import ContentTree
from tests.markup.test_exact_edits import trees
from tests.support.block_markup import markup


def rearranged(content, steps):
    return ContentTree(content).rearranged(steps)


def paragraph(text):
    return f"<!-- wp:paragraph -->\n<p>{text}</p>\n<!-- /wp:paragraph -->"


def page(*blocks):
    return "\n\n".join(blocks)


def group(*blocks):
    return f'<!-- wp:group -->\n<div class="wp-block-group">{page(*blocks)}</div>\n<!-- /wp:group -->'


A, B, C, X, Y = map(paragraph, "ABCXY")
PAGE = page(A, group(B), C)
TEXT = "[et_pb_text]{}[/et_pb_text]"
DIVI = "[et_pb_section][et_pb_row][et_pb_column]{}[/et_pb_column][/et_pb_row][/et_pb_section]"


@given(trees)
def test_a_tree_gives_back_its_bytes(tree):
    content = f" Classic\n{markup(tree, False)}\n\n<!-- wp:a/b /-->tail"
    assert block_tree.parse(content).markup == content


def test_the_outline_names_each_block_by_position():
    assert ContentTree("Old text" + PAGE).outline() == [
        "1 classic: Old text",
        "2 paragraph: A",
        "3 group",
        "3.1 paragraph: B",
        "4 paragraph: C",
    ]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([{"add": X}], page(A, group(B), C, X)),
        ([{"add": X + Y, "before": "1"}], page(X, Y, A, group(B), C)),
        ([{"add": X, "after": "2.1"}, {"add": Y, "after": "2.1"}], page(A, group(B, X, Y), C)),
        ([{"remove": "1"}, {"remove": "3"}], group(B)),
        ([{"move": "3", "into": "2"}], page(A, group(B, C))),
        ([{"move": "2.1", "before": "1"}, {"add": X, "into": "2"}], page(B, A, group(X), C)),
    ],
)
def test_positions_mean_the_page_as_it_was_read(steps, expected):
    assert rearranged(PAGE, steps) == expected


def test_divi_4_modules_move_whole():
    one, two = TEXT.format("<p>1</p>"), TEXT.format("2")
    steps = [{"move": "1.1.1.2", "before": "1.1.1.1"}, {"add": DIVI.format(one)}]
    assert rearranged(DIVI.format(one + two), steps) == DIVI.format(two + one) + DIVI.format(one)


def divi(name, *inside):
    opening = f'<!-- wp:divi/{name} {{"builderVersion":"5"}} '
    return opening + (f"-->{page(*inside)}<!-- /wp:divi/{name} -->" if inside else "/-->")


def in_column(*inside):
    return divi("placeholder", divi("section", divi("row", divi("column", *inside))))


SECTION, ROW = divi("section", divi("row")), divi("row", divi("column"))


@pytest.mark.parametrize(
    ("step", "order"),
    [
        ({"add": SECTION}, 1),
        ({"add": SECTION, "after": "1"}, 1),
        ({"add": SECTION, "before": "1"}, -1),
        ({"add": divi("placeholder", SECTION)}, 1),
    ],
)
def test_a_divi_5_section_stays_inside_the_pages_wrapper(step, order):
    first = divi("section")
    assert rearranged(divi("placeholder", first), [step]) == divi("placeholder", *[first, SECTION][::order])


@pytest.mark.parametrize(
    ("before", "step", "after"),
    [
        (divi("placeholder"), {"add": SECTION}, divi("placeholder", SECTION)),
        (in_column(), {"add": ROW, "into": "1.1.1.1"}, in_column(ROW)),
        (in_column(divi("text")), {"add": ROW, "into": "1.1.1.1"}, in_column(divi("text"), ROW)),
        (in_column(divi("group")), {"add": ROW, "into": "1.1.1.1.1"}, in_column(divi("group", ROW))),
        (
            in_column(divi("tabs")),
            {"add": divi("tab"), "into": "1.1.1.1.1"},
            in_column(divi("tabs", divi("tab"))),
        ),
    ],
)
def test_divi_5_containers_take_what_divi_puts_there_even_when_empty(before, step, after):
    assert rearranged(before, [step]) == after


@pytest.mark.parametrize(
    ("content", "steps", "problem"),
    [
        pytest.param(paragraph("A" * 100_000), [{"copy": "1"}] * 50, "would copy more than", id="copies"),
        (PAGE, [{"set": "1", "settings": json.loads('{"a":' * 300 + "1" + "}" * 300)}], "too deeply"),
        (PAGE, [{"remove": "9"}], "no block's position"),
        (PAGE, [{"move": "2", "after": "2.1"}], "lies inside one"),
        (PAGE, [{"remove": "2"}, {"remove": "2.1"}], "lies inside one"),
        (PAGE, [{"add": "<p>X</p>"}], "whole blocks"),
        (PAGE, [{"add": "<!-- wp:group -->"}], "never closed"),
        (PAGE, [{"add": X, "into": "1"}], "holds no blocks"),
        (PAGE, [{"add": "<!-- wp:column /-->"}], "column cannot stand directly in the page"),
        (PAGE, [{"remove": "1", "after": "2"}], "needs one of"),
        (DIVI.format(""), [{"add": TEXT}], "et_pb_text cannot stand directly in the page"),
        (DIVI.format(""), [{"add": X}], "would mix"),
        (in_column(), [{"add": SECTION, "into": "1.1.1.1"}], "cannot stand"),
        (in_column(), [{"add": divi("tab"), "into": "1.1.1.1"}], "cannot stand"),
        (in_column(), [{"add": ROW}], "cannot stand"),
        (
            "<!-- wp:divi/section --><!-- /wp:divi/section -->",
            [{"add": "<!-- wp:divi/text /-->", "into": "1"}],
            "cannot stand",
        ),
        ("<!-- wp:a -->" * 60 + "<!-- /wp:a -->" * 60, [{"remove": "1"}], "nested more than"),
    ],
)
def test_a_step_that_would_damage_the_page_is_refused(content, steps, problem):
    with pytest.raises(ValidationFailed, match=problem):
        rearranged(content, steps)
