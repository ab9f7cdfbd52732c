"""What Elementor's tree refuses, and the settings that it adds. No site is needed."""

import json

import pytest

from gateway.common.errors import ValidationFailed
from gateway.integrations.elementor.tree import ElementTree
from gateway.markup.content_tree import ContentTree
from tests.integrations.test_elementor_text import heading, typed
from tests.integrations.test_elementor_tree import PAGE, TEXT, data, element

TABS = data(
    element("c", "container", [], element("t", "nested-tabs", [], element("i", "container", [], TEXT)))
)
BOUND = {
    "__dynamic__": {"title": "[tag]"},
    "__globals__": {"typography_typography": "globals/typography?id=a"},
}


def after(stored, *steps):
    return json.loads(ElementTree(stored).rearranged(steps))


@pytest.mark.parametrize(
    ("stored", "steps", "problem"),
    [
        (PAGE, [{"move": "1.1", "into": "2"}], "heading cannot stand directly in section"),
        (PAGE, [{"copy": "2.1", "into": "1"}], "column cannot stand directly in container"),
        (PAGE, [{"copy": "1.1", "into": "1.2"}], "cannot stand directly in text-editor"),
        (PAGE, [{"remove": "2.1"}], "section with 0 columns"),
        (PAGE, [{"remove": "1"}, {"remove": "2"}], "without any element"),
        (PAGE, [{"add": "<!-- wp:separator /-->"}], "must be Elementor's JSON"),
        (PAGE, [{"add": '[{"settings": {}}, 5]'}], "needs a `widgetType`"),
        (PAGE, [{"copy": "1", "from": ContentTree("<!-- wp:separator /-->")}], "built in another way"),
        (TABS, [{"remove": "1.1.1"}], "fixed part of nested-tabs"),
        (data(element("h", "heading", BOUND)), [{"set": "1", "settings": {"title": "A"}}], "dynamic tag"),
        (
            data(element("h", "heading", BOUND)),
            [{"set": "1", "settings": {"typography_font_weight": "7"}}],
            "global",
        ),
        (data(element("h", "e-heading", [])), [{"set": "1", "settings": {"tag": "h3"}}], "needs its type"),
    ],
)
def test_what_would_damage_the_page_or_stay_unseen_is_refused(stored, steps, problem):
    with pytest.raises(ValidationFailed, match=problem):
        after(stored, *steps)


def test_a_setting_brings_the_ones_without_which_elementor_ignores_it():
    looks = {"title_color": "#000", "typography_font_size_mobile": {"size": 9}, "_background_color": "#fff"}
    assert after(PAGE, {"set": "1.1", "settings": looks})[0]["elements"][0]["settings"] == looks | {
        "title": "Grüße",
        "__globals__": {"title_color": ""},
        "typography_typography": "custom",
        "_background_background": "classic",
    }


def test_a_copy_has_its_own_styles_and_no_second_anchor():
    own = heading("rye") | {"classes": typed("classes", ["g-1", "e-h-1"]), "_cssid": typed("string", "top")}
    stored = data(
        element("c", "container", [], element("h", "e-heading", own) | {"styles": {"e-h-1": {"id": "e-h-1"}}})
    )
    step = {
        "copy": "1.1",
        "into": "1",
        "settings": {"title": heading("spelt")["title"]["value"]["content"]["value"]},
    }
    original, copy = after(stored, step)[0]["elements"]
    (style,) = copy["styles"]
    assert original == json.loads(stored)[0]["elements"][0] and style.startswith(f"e-{copy['id']}-")
    assert copy["settings"] == heading("spelt") | {"classes": typed("classes", ["g-1", style])}
    assert after(stored, step) == after(stored, step) != after(stored, step | {"settings": {}})
