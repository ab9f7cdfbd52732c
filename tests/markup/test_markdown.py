import pytest

from gateway.common.errors import ValidationFailed
from gateway.markup.content_tree import ContentTree
from gateway.markup.markdown import Markdown


def blocks(text):
    return Markdown(text, "markdown").as_blocks()


def test_each_part_becomes_its_block():
    text = '# A\n\n3. B\n   - C\n\n> D\n\n![E](/e.png "F")\n\n[form id="1"]\n\n<div>G</div>\n\n|H|\n|-|'
    assert ContentTree(blocks(text)).outline() == [
        *("1 heading: A", "2 list", "2.1 list-item: B", "2.1.1 list", "2.1.1.1 list-item: C", "3 quote"),
        *("3.1 paragraph: D", "4 image: E F", "5 shortcode", "6 html: G", "7 table: H"),
    ]
    assert '<ol start="3"' in blocks(text) and '[form id="1"]' in blocks(text)


def test_html_inside_a_line_stays_text_unless_it_only_formats():
    assert "<p>A<br>&lt;/p&gt; <sub>2</sub> &lt;b&gt;&lt;img src=x&gt;</p>" in blocks(
        "A<br></p> <sub>2</sub> <b><img src=x>"
    )


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (" \n", "nothing to show"),
        (">" * 100 + " A", "too deeply"),
        ("<!-- wp:separator /-->", "block's comment"),
        pytest.param("[a] " * 2000 + "\n\n[a]: /" + "a" * 1000, "grow too long", id="references"),
        ("<!-- never closed", "never ends"),
        ("- A\n  - B\n\n  C", "line 4 cannot stand in a list item"),
    ],
)
def test_what_would_be_lost_or_do_damage_is_refused(text, problem):
    with pytest.raises(ValidationFailed, match=problem):
        blocks(text)
