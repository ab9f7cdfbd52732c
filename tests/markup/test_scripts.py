"""A script is noticed however it is spelled, and everyday content is not taken for one."""

import json

import pytest

from gateway.markup.forms import Form
from gateway.markup.scripts import adds_script
from tests.markup.test_active import divi_attribute

SCRIPTS = [
    "<script>go()</script>",
    "<SCRIPT/src=//a.example/x>",
    "<IMG/src=x ONERROR=go()>",
    '<img alt="a > b" onload="go()">',
    "<img src=x onerror=go() ",
    '<a href=" jav&#x09;ascript&colon;go()">x</a>',
    '<iframe src="data:text/html,x"></iframe>',
    '<iframe srcdoc="x"></iframe>',
    '<object data="/a"></object>',
    '<embed src="/a">',
    '<base href="//a.example">',
    '<meta http-equiv="refresh" content="0;//a.example">',
    '<link rel="stylesheet" href="//a.example">',
    '<form action="//a.example"></form>',
    '<button formaction="//a.example">x</button>',
    '<style>@import url("//a.example");</style>',
    "<style>@\\69mport'//a.example';</style>",
    '<svg><style>@&#105;mport "//a.example";</style></svg>',
    '<svg><a><animate attributeName="href" values="x;javascript:go()"/></a></svg>',
    "<svg><style><img src=x onerror=go()></style></svg>",
    "<!--><script>go()</script>-->",
    """<textarea><p title="</textarea><img src=x a='">' b onerror=go()>""",
    "<scr<!-- wp:spacer /-->ipt>go()</script>",
    "<[caption]script[/caption]>go()</script>",
    '<p x-init="go()">',
    r'<!-- wp:x {"v":"\u003cscript\u003ego()"} /-->',
    r'<!-- wp:x {"a":"-->","v":"\u003cscript\u003ego()"} /-->',
    '<!-- wp:navigation-link {"url":"javascript:go()"} /-->',
    r'<!-- wp:x {"className":"a\u0022 onclick=\u0022go()"} /-->',
    r'<!-- wp:group {"style":{"css":"@import \u0022//a.example\u0022;"}} /-->',
    '<!-- wp:group {"tagName":"script"} -->go()<!-- /wp:group -->',
    '[et_pb_button button_url="javascript:go()"]',
    '[et_pb_text a="%3Cscript%3E"]',
    "[vc_raw_html]YQ==[/vc_raw_html]",
    divi_attribute("onclick", "go()"),
    '<!-- wp:a/b {"linkAttributes":"rel=me onclick=go()"} /-->',
]


@pytest.mark.parametrize("added", SCRIPTS)
def test_a_script_is_noticed_in_any_form_of_field_but_not_an_edit_beside_it(added):
    assert adds_script("<p>Hi</p>", f"<p>Hi</p>{added}")
    assert adds_script(None, [{"rows": {"text": added}}], form=Form.PLAIN)
    assert adds_script("[]", json.dumps([{"settings": {"editor": added}}]), form=Form.JSON)
    assert not adds_script(f"<p>Hi</p>{added}", f"<p>Ho</p>{added}")
    assert not adds_script(f"<p>Hi</p>{added}", "<p>Hi</p>")


@pytest.mark.parametrize(
    ("before", "after", "form"),
    [
        ("<script>a()</script>", "<script>b()</script>", Form.HTML),
        ("<script>a()</script>", "<script>a()</script>" * 2, Form.HTML),
        ("<!-- <script>a()</script> -->", "<script>a()</script>", Form.HTML),
        ("<template><script>a()</script></template>", "<script>a()</script>", Form.HTML),
        ('<form action="/a">', '<form action="//b.example">', Form.HTML),
        ("", "<a " * 20_000, Form.HTML),
        ("https://a.example", "\tjava\nscript:go()", Form.PLAIN),
        ("p {}", '@import/**/"//a.example"; p {}', Form.PLAIN),
        ("p {}", "</style><script>go()</script>", Form.PLAIN),
        ("", r'[["a","\u003cscript\u003e"]]', Form.PLAIN),
        ("[]", r'[{"settings":{"_attributes":"role|note\nonclick|go()"}}]', Form.JSON),
        ("[]", '[{"link":{"custom_attributes":"rel|me, href|javascript:go()"}}]', Form.JSON),
        ("[]", '[{"attributes":[{"key":{"$$type":"string","value":"onclick"},"value":"go()"}]}]', Form.JSON),
        ("[]", '[{"size":1e999}]', Form.JSON),
    ],
    ids=lambda each: each[:40],
)
def test_a_changed_woken_or_unreadable_one_is_noticed(before, after, form):
    assert adds_script(before, after, form=form)


@pytest.mark.parametrize(
    ("before", "after", "form"),
    [
        ("", '<iframe src="https://video.example/1"></iframe><svg><path d="M0 0"/></svg>', Form.HTML),
        ("", '<!-- wp:embed {"url":"https://video.example/1"} /-->[contact-form-7 id="3"]', Form.HTML),
        ("", '<pre><code>&lt;script a="b" onclick="c"&gt; @import "a";</code></pre>', Form.HTML),
        ("", '<img alt="JavaScript: a primer" src="data:image/svg+xml,a"><style>p {}</style>', Form.HTML),
        ("", '<p>1 < 2 [sic] <a href="tel:+49" data-on="x">online</a></p><form></form>', Form.HTML),
        ("", divi_attribute("class", "online") + "[et_pb_text]Ho[/et_pb_text]", Form.HTML),
        ("", "Shop <info@import-export.example>, <[your-email]>", Form.PLAIN),
        ("<script>a()</script>", "<!-- <script>a()</script> -->", Form.HTML),
        ('<a href="tel:1" onclick="count()">', '<a href="tel:2" onclick="count()">', Form.HTML),
        ('[{"html":"<script>a()</script>"}]', r'[{"html":"<script>a()<\/script>!"}]', Form.JSON),
    ],
    ids=lambda each: each[:40],
)
def test_everyday_edits_add_none(before, after, form):
    assert not adds_script(before, after, form=form)
