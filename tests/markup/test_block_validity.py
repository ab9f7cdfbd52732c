"""Which hand-written blocks are refused. tests/content/test_new_pages.py holds these lists to the real editor."""

import pytest

from gateway.common.errors import ValidationFailed
from gateway.markup import block_validity


def block(opening, html):
    return f"<!-- wp:{opening} -->\n{html}\n<!-- /wp:{opening.split()[0]} -->"


IMAGE = '<figure class="wp-block-image"><img src="/a.png" alt=""{}/></figure>'
BUTTON = (
    '<div class="wp-block-button"><a class="wp-block-button__link wp-element-button{}" href="/">Go</a></div>'
)
REJECTED = [
    (block('heading {"level":3}', "<h2>A</h2>"), "ask for <h3>, but its HTML has <h2>"),
    (block("heading", "<h3>A</h3>"), "ask for <h2>"),
    (block("heading", "<h2>A</h2><p>B</p>"), "one <h2> that is closed"),
    (block("heading", '<h2 style="color:red">A</h2>'), 'has style="color:…", which no setting'),
    (block("heading", '<h2 data-x="1">A</h2>'), "has data-x"),
    (block("list", "<ol><li>A</li></ol>"), "ask for <ul>"),
    (block("group", '<div class="wp-block-group"><p>A</p></div>'), "belongs in a block of its own"),
    (block("columns", "<div></div>"), 'lacks class="wp-block-columns"'),
    (
        block('column {"width":"40%"}', '<div class="wp-block-column" style="flex-basis:30%"></div>'),
        "flex-basis:40%",
    ),
    (block("image", '<img src="/a.png" alt=""/>'), "ask for <figure>"),
    (block("image", IMAGE.format(' width="300"')), "has width"),
    (block('image {"id":5}', IMAGE.format(' class="wp-image-6"')), 'lacks class="wp-image-5"'),
    (block("button", BUTTON.format(" big")), 'has class="big"'),
    (
        block("table", '<figure class="wp-block-table"><table><tr><td>A</td></tr></table></figure>'),
        "lacks <tbody>",
    ),
    (block("code", '<pre class="wp-block-code">A</pre>'), "lacks <code>"),
    (
        block('spacer {"height":"9px"}', '<div class="wp-block-spacer" aria-hidden="true"></div>'),
        "height:9px",
    ),
]
ACCEPTED = [
    block("paragraph", '<p style="color:red">A</p>'),
    block("heading", '<h2 id="top" class="mine">A</h2>'),
    block('heading {"style":{"spacing":{"margin":{"top":"0"}}}}', '<h2 style="margin-top: 0px;">A</h2>'),
    block("list", "<ul><li>A<ul><li>B</li></ul></li></ul>"),
    block("quote", '<blockquote class="wp-block-quote"><p>A</p><cite>B</cite></blockquote>'),
    block("separator", '<hr class="wp-block-separator"/>'),
    block('image {"id":5}', IMAGE.format(' class="wp-image-5"')),
    block("button", BUTTON.format("")),
    block(
        "table", '<figure class="wp-block-table"><table><tbody><tr><td>A</td></tr></tbody></table></figure>'
    ),
]


@pytest.mark.parametrize(("markup", "cause"), REJECTED)
def test_a_block_that_the_editor_rejects_is_refused_with_the_cause_unless_it_was_there(markup, cause):
    with pytest.raises(ValidationFailed) as refusal:
        block_validity.check("", markup, "content")
    assert cause in refusal.value.message
    block_validity.check(markup, markup.replace(">A<", ">Other<") + ACCEPTED[0], "content")


def test_earlier_forms_and_unknown_blocks_pass():
    block_validity.check("", "".join([*ACCEPTED, block("shop/card", "<h9>")]), "content")
