"""A block theme's styles, on real WordPress."""

import re

import pytest

from tests.real.helpers import refused_update, undo, update, visit

TYPE = "wp_global_styles"
OWN = {
    "styles": {"spacing": {"blockGap": "3rem"}, "css": "p > a { color: red }"},
    "settings": {"layout": {"contentSize": "700px"}},
}


@pytest.fixture(scope="module")
def wp(new_wp):
    return new_wp()


def stored(wp, styles):
    return wp.php("return json_decode(get_post($args[0])->post_content);", styles)


@pytest.fixture
async def styled(hub, wp):
    client = await hub.connect()
    (row,) = (await client.data("lit-content-search", type=TYPE))["items"]
    own = OWN | {"version": 3, "isGlobalStylesUserThemeJSON": True}
    wp.php(
        "kses_remove_filters(); wp_update_post(wp_slash(['ID' => $args[0], 'post_content' => json_encode($args[1])]));",
        row["id"],
        own,
    )
    return client, row["id"]


async def test_colours_fonts_and_css_reach_visitors_and_are_undone(hub, wp, styled):
    client, styles = styled
    before, got = stored(wp, styles), await client.data("lit-content-get", type=TYPE, id=styles)
    assert (got["fields"]["palette"]["base"], got["theme_defaults"]["text_font"]) == ("#FFFFFF", "manrope")
    fields = {
        "palette": {"base": "#fdf6e3"},
        "button_color": "accent-3",
        "link_color": "#1a5632",
        "text_font": "Fira Code",
    }
    edit = await update(
        client, TYPE, styles, fields=fields, replace=[{"old": "p > a", "new": "li > a, p > a"}]
    )
    seen = re.sub(r"\s", "", await visit(hub, wp.url))
    assert (edit["state"], edit["warnings"]) == ("applied", [])
    for rule in (
        "color--base:#fdf6e3",
        "color--contrast:#111111",
        "{color:#1a5632",
        "li>a,p>a{",
        "block-gap:3rem",
        "700px",
    ):
        assert rule in seen
    assert 'fill="#fdf6e3"' in (await (await hub.portal(wp)).open(edit["review_url"])).text
    assert re.search(r"body\{[^}]*font-family--fira-code", seen)
    assert stored(wp, styles)["styles"]["css"] == "li > a, p > a { color: red }"
    assert [each["visitors"]["state"] for each in (edit, await undo(client, edit))] == ["seen", "seen"]
    assert stored(wp, styles) == before and "#fdf6e3" not in await visit(hub, wp.url)


@pytest.mark.parametrize(
    "fields",
    [{"heading_font": "fira-code"}, {"palette": {"accent-1": "#123456"}}, {"css": "h1 { margin: 3px }"}],
)
async def test_each_sort_of_value_is_looked_for_on_the_page(styled, fields):
    client, styles = styled
    assert (await update(client, TYPE, styles, fields=fields))["visitors"]["state"] == "seen"


async def test_an_import_waits_a_wrong_value_is_refused_and_replace_leaves_the_css(wp, styled):
    client, styles = styled
    before = stored(wp, styles)
    waiting = await refused_update(
        client, TYPE, styles, fields={"css": '@import "https://fonts.example/a.css";'}
    )
    assert waiting["guarded"] == ["lit/add-script"]
    for fields in (
        {"text_font": "Comic Sans"},
        {"text_color": "red;}"},
        {"palette": {"new": "#fff"}},
        {"css": "<style></style>"},
    ):
        assert (await refused_update(client, TYPE, styles, fields=fields))["code"] == "lit_validation_failed"
    replaced = await client.data("lit-content-replace", replace=[{"old": "red", "new": "blue"}], types=[TYPE])
    assert (
        replaced["change"] is None
        and "Not replaced" in replaced["warnings"][0]
        and stored(wp, styles) == before
    )
