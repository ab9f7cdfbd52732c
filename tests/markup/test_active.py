"""Active markup is noticed wherever it is stored, and ordinary edits are not taken for it."""

import json

import pytest

from gateway.markup.active import adds_active_markup


def divi_attribute(name, value):
    listed = {"desktop": {"value": {"attributes": [{"id": "a1", "name": name, "value": value}]}}}
    return f"<!-- wp:divi/text {json.dumps({'module': {'decoration': {'attributes': listed}}})} /-->"


@pytest.mark.parametrize(
    "added",
    [
        "<script>go()</script>",
        "<IMG/src=x ONERROR=go()>",
        '<img alt="a > b" onload="go()">',
        '<a href=" jav&#x09;ascript&colon;go()">x</a>',
        '<a href="data:text/html,x">x</a>',
        "<iframe src=/x>",
        "<form>",
        "<svg>",
        "<style>p{}</style>",
        "<img src=x ",
        "<!--><script>go()</script>-->",
        '<p data-wp-on--click="actions.go">',
        r'<!-- wp:x {"v":"\u003cscript\u003ego()"} /-->',
        '<!-- wp:navigation-link {"url":"javascript:go()"} /-->',
        r'<!-- wp:x {"className":"a\u0022 onclick=\u0022go()"} /-->',
        '<!-- wp:embed {"url":"https://video.example/1"} /-->',
        '[et_pb_button button_url="javascript:go()"]',
        '[et_pb_text a="<img src=x onerror=go()>"]',
        '[et_pb_text a="<img src=x "] onerror=go()>',
        "[unknown_plugin]",
        divi_attribute("onclick", "go()"),
        divi_attribute("x ONFOCUS", "go()"),
        divi_attribute("style", "width:expression(go())"),
        divi_attribute("href", "intent:go"),
        '<!-- wp:a/b {"htmlAttributes":{"onclick":"go()"}} /-->',
        '<!-- wp:a/b {"extra":[{"key":"onclick","value":"go()"}]} /-->',
        '<!-- wp:a/b {"linkAttributes":"rel=me onclick=go()"} /-->',
        '<!-- wp:group {"tagName":"script"} -->go()<!-- /wp:group -->',
    ],
)
def test_added_active_markup_is_noticed(added):
    assert adds_active_markup("<p>Hi</p>", f"<p>Hi</p>{added}")
    assert not adds_active_markup(f"<p>Hi</p>{added}", f"<p>Ho</p>{added}")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<script>a()</script>", "<script>b()</script>"),
        ("<!-- <script>a()</script> -->", "<script>a()</script>"),
        ("<textarea></textarea>", '<textarea><p title="</textarea><img src=x onerror=go()>"></textarea>'),
        ("[vc_raw_html]YQ==[/vc_raw_html]", "[vc_raw_html]Yg==[/vc_raw_html]"),
        ("https://a.example", "javascript:go()"),
        (divi_attribute("onclick", "a()"), divi_attribute("onclick", "b()")),
        (divi_attribute("title", "go()"), divi_attribute("onclick", "go()")),
        ("[]", r'[{"settings":{"_attributes":"role|note\nonclick|go()"}}]'),
        ("[]", '[{"link":{"custom_attributes":"rel|me, href|javascript:go()"}}]'),
        ("[]", '[{"attributes":[{"key":{"$$type":"string","value":"onclick"},"value":"go()"}]}]'),
        ("[]", r' [ { "editor": "\u003cscript\u003e" } ]'),
        ("[]", r'[{"editor":"\u003cscript\u003e"}]'),
    ],
)
def test_changed_or_uncovered_active_markup_is_noticed(before, after):
    assert adds_active_markup(before, after)


@pytest.mark.parametrize(
    "added",
    [
        '<!-- wp:image {"id":3} --><figure><img src="/a.png" alt="Note: a < b"/></figure><!-- /wp:image -->',
        '<p style="color:red">1 < 2 [sic] <a href="tel:+49">online</a></p>',
        "<!-- wp:code --><pre><code>&lt;script&gt;</code></pre><!-- /wp:code -->",
        '[et_pb_section][et_pb_text title="Hi"]Ho[/et_pb_text][/et_pb_section]',
        divi_attribute("class", "online"),
        '<!-- wp:a/b {"rows":[{"name":"Online shop","value":"on"}],"tagName":"main"} /-->',
        '[{"link":{"custom_attributes":"rel|me,title|online"}}]',
    ],
)
def test_ordinary_content_is_not_active(added):
    assert not adds_active_markup("", added)
