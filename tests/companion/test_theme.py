"""The theme's settings and its Additional CSS, through the tools."""

import pytest

from tests.companion import stored
from tests.real.helpers import apply, approved, visit

ASTRA = ("wp_option", "astra-settings")


@pytest.fixture
def header(wp, option):
    """With a button that has the theme's default link, and a text that is stored and not placed."""
    row = {"primary_left": ["logo"], "primary_right": ["button-1"]}
    own = {"header-button1-text": "Call 030 5550100", "header-html-1": "Unused", "body-font-family": "Rye"}
    option(
        "astra-settings",
        wp.php("return (object) get_option('astra-settings');")
        | own
        | {"header-desktop-items": {"primary": row}},
    )


async def test_settings_reach_visitors_and_undo_leaves_a_default_to_the_theme_again(hub, wp, admin, header):
    before, got = stored.everything(wp), await admin.get(*ASTRA)
    assert "Powered by" in got["fields"]["footer-copyright-editor"]
    assert {"footer-copyright-editor", "header-button1-link-option"} <= set(got["left_to_the_theme"])
    fields = {
        "header-button1-text": "Order 🥖 \\ now",
        "header-button1-link-option": {"url": "tel:+49305550100"},
        "footer-copyright-editor": "Baked by “Jo's”",
        "link-color": "#1a5632",
    }
    edit = await admin.update(*ASTRA, fields=fields)
    home = await visit(hub, wp.url)
    assert edit["warnings"] == [] and edit["visitors"]["state"] == "seen" and "Powered by" not in home
    assert all(each in home for each in ("Order 🥖", 'href="tel:+49305550100"', "Baked by “Jo", "#1a5632"))
    link = wp.php("return get_option('astra-settings')['header-button1-link-option'];")
    assert link == {"url": "tel:+49305550100", "new_tab": False, "link_rel": ""}
    assert (await admin.undo(edit))["warnings"] == [] and not stored.drift(wp, before)


async def test_find_sees_defaults_and_replace_leaves_what_is_no_text(wp, admin, header, option):
    option(
        "theme_mods_astra",
        wp.php("return get_theme_mods();") | {"shop_slogan": "Rye & more", "shop_font": "Rye"},
    )
    assert await admin.found("Powered by", "wp_option") == {
        ("astra-settings", "fields.footer-copyright-editor")
    }
    before = stored.everything(wp)
    proposed = await admin.client.data(
        "lit-content-replace", replace=[{"old": "Rye", "new": "Spelt"}], types=["wp_option"]
    )
    assert sum("may not be text" in each for each in proposed["warnings"]) == 2
    edit = await apply(admin.client, proposed)
    mods = wp.php("return get_theme_mods();")
    assert (mods["shop_slogan"], mods["shop_font"]) == ("Spelt & more", "Rye")
    await admin.undo(edit)
    assert not stored.drift(wp, before)


async def test_a_part_outside_the_layout_is_named_and_bad_values_are_refused(wp, admin, editor, header):
    edit = await admin.update(*ASTRA, fields={"header-html-1": "Now used?"})
    assert "not part of the theme's layout" in edit["warnings"][0]
    before = stored.everything(wp)
    for fields, cause in (
        ({"link-color": "red;}body{display:none"}, "must be a colour"),
        ({"no-such-setting": "x"}, "no-such-setting"),
        ({"header-html-1": "sk_live_4eC39HqLyjWDarjtT1zdp7dc"}, "looks like a password"),
        ({"body-font-family": ["Rye"]}, "must be text"),
    ):
        error = await admin.client.error("lit-content-update", **await admin.address(*ASTRA), fields=fields)
        assert cause in error["message"]
    assert await admin.client.code("lit-content-get", type="wp_option", id="siteurl") == "lit_not_found"
    for kind, name in (ASTRA, ("custom_css", "astra")):
        assert (
            "edit_theme_options"
            in (await editor.client.error("lit-content-get", type=kind, id=name))["message"]
        )
    assert not stored.drift(wp, before)


async def test_a_setting_is_under_review_rules_and_guards(hub, wp, admin, header):
    where = await admin.address(*ASTRA)
    script = {"footer-copyright-editor": "<script src='https://cdn.example/a.js'></script>"}
    assert await admin.client.code("lit-content-update", **where, fields=script) == "lit_needs_approval"
    await hub.reconfigure("bakery", access="review")
    waiting = await admin.client.error(
        "lit-content-update", **where, fields={"header-button1-text": "Ring us"}
    )
    page = await (await hub.portal(wp)).open(waiting["review_url"])
    assert "Button in the header" in page.text and "header-button1" not in page.text
    # Another setting of the same option is no conflict.
    wp.php("update_option('astra-settings', ['header-html-1' => 'Theirs'] + get_option('astra-settings'));")
    assert (await approved(hub, wp, admin.client, waiting))["state"] == "applied"
    assert (
        "Ring us" in await visit(hub, wp.url)
        and wp.php("return get_option('astra-settings')['header-html-1'];") == "Theirs"
    )
    await hub.reconfigure("bakery", access="full", abilities={"deny": ["lit/edit-theme"]})
    assert await admin.code(*ASTRA, fields={"header-button1-text": "No"}) == "lit_forbidden"


async def test_additional_css_is_written_edited_and_taken_back(hub, wp, admin):
    (row,) = (await admin.client.data("lit-content-search", type="custom_css"))["items"]
    css, where = '.loaf > a::after { content: "\\2192 &"; color: red }\n', ("custom_css", row["id"])
    first = await admin.update(*where, content=css)
    second = await admin.update(*where, replace=[{"old": "red", "new": "green"}])
    assert first["warnings"] == second["warnings"] == [] and css.replace(
        "red", "green"
    ).strip() in await visit(hub, wp.url)
    assert second["visitors"]["state"] == "seen"
    assert await admin.code(*where, content="</style><b>") == "lit_validation_failed"
    assert await admin.code(*where, content="@import url(https://cdn.example/a.css);") == "lit_needs_approval"
    await admin.undo(second)
    assert wp.php("return wp_get_custom_css();") == css
    await admin.undo(first)
    assert wp.php("return wp_get_custom_css();") == ""


async def test_what_a_site_adds_is_edited_by_path_and_its_secrets_are_named_and_kept(wp, admin, option):
    details = {
        "phone": "030 5550101",
        "api_key": "hunter2",
        "rooms": [{"a.b": "Café 030 5550101", "seats": 4}],
    }
    option("shop_details", details)
    post, before = stored.post(wp, _shop_details=details), stored.everything(wp)
    proposed = await admin.client.data(
        "lit-content-replace",
        replace=[{"old": "030 5550101", "new": "030 5550199"}],
        types=["wp_option", "post"],
    )
    assert "look like a password" in str(proposed["not_searched"]) and "hunter2" not in str(proposed)
    edit = await apply(admin.client, proposed)
    now = details | {"phone": "030 5550199", "rooms": [{"a.b": "Café 030 5550199", "seats": 4}]}
    assert wp.php(
        "return [get_option('shop_details'), get_post_meta($args[0], '_shop_details', true)];", post
    ) == [now, now]
    await admin.undo(edit)
    assert not stored.drift(wp, before)
    wp.php("wp_delete_post($args[0], true);", post)
