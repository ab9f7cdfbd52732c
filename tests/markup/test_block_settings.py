"""`set` writes a block's JSON and its HTML together."""

import pytest

from gateway.common.errors import ValidationFailed
from gateway.markup.content_tree import ContentTree
from gateway.markup.markdown import Markdown
from tests.markup.test_block_validity import BUTTON, block

_MARKDOWN = ["Text", "## Title", "- A\n  - B", "> Quote", "    code", "---", "![A](/a.png)", "|A|\n|-|\n|B|"]
BLOCKS = [
    *(Markdown(each, "markdown").as_blocks() for each in _MARKDOWN),
    *(
        block(name, f'<div class="wp-block-{name}"></div>')
        for name in ("group", "columns", "column", "buttons")
    ),
    block("button", BUTTON.format("")),
    block("spacer", '<div style="height:100px" aria-hidden="true" class="wp-block-spacer"></div>'),
]
SETTINGS = [
    *({"textColor": "accent-1"}, {"backgroundColor": "base"}, {"gradient": "vivid"}, {"borderColor": "base"}),
    *({"fontSize": "x-large"}, {"fontFamily": "manrope"}, {"align": "wide"}, {"className": "is-style-a"}),
    *({"anchor": "here"}, {"level": 4}, {"ordered": True}, {"tagName": "section"}, {"height": "20px"}),
    *({"width": "40%"}, {"verticalAlignment": "center"}, {"url": "/a?b&c"}, {"content": "A <b>b</b>"}),
    *({"alt": 'A "b"'}, {"style": None}, {"textColor": None}, {"layout": {"type": "constrained"}}),
    {"style": {"color": {"text": "#123456", "background": "#eee"}}},
    {"style": {"typography": {"fontSize": "2rem", "lineHeight": "1.2", "textAlign": "right"}}},
    {"style": {"spacing": {"padding": {"top": "var:preset|spacing|50"}, "margin": {"bottom": "0"}}}},
    {"style": {"border": {"radius": "4px", "width": "1px", "color": "#000"}}},
]


def changed(markup, settings):
    return ContentTree(markup).rearranged([{"set": "1", "settings": settings}])


@pytest.mark.parametrize(
    ("before", "settings", "after"),
    [
        (
            block("heading", "<h2>A</h2>"),
            {"level": 3, "content": "B"},
            block('heading {"level":3}', "<h3>B</h3>"),
        ),
        (
            block(
                'paragraph {"style":{"color":{"text":"red"}}}',
                '<p class="mine has-text-color" style="color:red">A</p>',
            ),
            {"textColor": "base"},
            block('paragraph {"textColor":"base"}', '<p class="mine has-text-color has-base-color">A</p>'),
        ),
        (BLOCKS[-2], {"url": "/a?b&c"}, BLOCKS[-2].replace('href="/"', 'href="/a?b&amp;c"')),
        (
            '<!-- wp:a/b {"x":{"y":1,"z":2}} /-->',
            {"x": {"y": "-->"}},
            r'<!-- wp:a/b {"x":{"y":"\u002d\u002d\u003e","z":2}} /-->',
        ),
        ('[et_pb_text a="1" b="2"]T[/et_pb_text]', {"a": "x", "b": None}, '[et_pb_text a="x"]T[/et_pb_text]'),
    ],
)
def test_only_what_follows_from_a_setting_changes(before, settings, after):
    assert changed(before, settings) == after


@pytest.mark.parametrize(
    ("markup", "settings", "problem"),
    [
        (BLOCKS[1], {"level": 7}, "from 1 to 6"),
        (BLOCKS[1], {"textColor": "#f00"}, "slug of one of the theme's presets"),
        (BLOCKS[1], {"content": "<!-- /wp:heading -->"}, "cannot hold a comment"),
        (BLOCKS[6], {"id": 5}, "goes with the picture's file"),
        (block("a/b", "<p>A</p>"), {"colour": "red"}, "only the block editor knows"),
        (block("separator", '<hr class="wp-block-separator"/>'), {"anchor": "a"}, "earlier version"),
    ],
)
def test_a_setting_whose_html_cannot_be_written_is_refused(markup, settings, problem):
    with pytest.raises(ValidationFailed, match=problem):
        changed(markup, settings)


def test_a_copy_on_the_same_page_has_no_second_anchor():
    first = block('heading {"anchor":"top"}', '<h2 id="top">A</h2>')
    assert ContentTree(first).rearranged([{"copy": "1"}]) == f"{first}\n\n{block('heading', '<h2>A</h2>')}"
