"""What the approval page is told of rearranged blocks."""

import pytest

from gateway.changes import layout_diff
from gateway.changes.diff import Difference
from gateway.markup.forms import Form
from tests.markup.test_block_tree import PAGE, X, rearranged


@pytest.mark.parametrize(
    ("steps", "parts"),
    [
        ([{"add": X, "after": "1"}], [("added", "paragraph", "X", "A")]),
        ([{"remove": "2"}], [("removed", "group", "B")]),
        ([{"move": "3", "before": "1"}], [("moved", "paragraph", "C")]),
        ([{"move": "3", "into": "2"}], [("moved", "paragraph", "C", "B")]),
        (
            [{"set": "1", "settings": {"style": {"color": {"text": "red"}}}}],
            [("set", "paragraph", "A", "color text", "red")],
        ),
        ([{"copy": "2"}], [("added", "group", "B", "C")]),
        ([{"set": "2", "settings": {"textColor": "base"}}], [("set", "group", "B", "textColor", "base")]),
        ([{"set": "2.1", "settings": {"content": "Other words"}}], []),
    ],
)
def test_each_step_is_told_once(steps, parts):
    found = layout_diff.between(PAGE, rearranged(PAGE, steps), Form.HTML)
    assert [tuple(filter(None, each)) for each in found] == parts


def test_a_difference_that_an_earlier_release_has_stored_still_opens():
    assert Difference.from_stored([[], [], []]).parts == []
