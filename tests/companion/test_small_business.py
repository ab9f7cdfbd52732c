"""One number, in every place where a small business's site keeps it."""

import pytest

from tests.companion import stored
from tests.companion.conftest import on_astra, settled
from tests.integrations.conftest import BESIDE, with_super_cache
from tests.integrations.test_cached_site import cached
from tests.integrations.test_contact_form import FORM, new_form
from tests.integrations.test_elementor import built
from tests.real.helpers import apply, in_state, visit

OLD, NEW = "030 1234567", "040 7654321"
PAIRS = [{"old": OLD, "new": NEW}, {"old": "tel:+49301234567", "new": "tel:+49407654321"}]
IMITATIONS = ("traps/elementor.php", "traps/contact-form.php", "closed/tablepress.php", "rank-math.php")


@pytest.fixture(scope="module")
def imitations(new_wp):
    return settled(
        new_wp(theme="astra", plugins=[BESIDE.parent / each for each in IMITATIONS], companion=True)
    )


@pytest.fixture(scope="module")
def real(wp_host):
    with on_astra(wp_host, ["elementor", "contact-form-7", "tablepress", "seo-by-rank-math"]) as site:
        yield with_super_cache(site)


def with_the_number(desk):
    """Returns the addresses of the pages that show it."""
    wp, link = desk.wp, {"url": "tel:+49301234567", "new_tab": False, "link_rel": ""}
    settings = {
        "header-desktop-items": {
            "primary": {"primary_left": ["logo"], "primary_right": ["html-1", "button-1"]}
        },
        "header-html-1": "Orders: <strong>030&nbsp;1234567</strong>",
        "header-button1-text": f"Call {OLD}",
        "header-button1-link-option": link,
        "footer-copyright-editor": f"© Bakery · {OLD}",
    }
    wp.php("update_option('astra-settings', $args[0] + (array) get_option('astra-settings', []));", settings)
    _, table = stored.table(wp, [["Shop", "Phone"], ["Market", f'<a href="tel:+49301234567">{OLD}</a>']])
    pages = [
        built(desk),
        new_form(desk, f"<p>Or call {OLD}.</p>\n{FORM}")[1],
        desk.new("page", "Shops", f"[table id={table} /]", rank_math_description=f"Ring {OLD} %sep% daily"),
    ]
    return [f"{wp.url}/", *(wp.php("return get_permalink($args[0]);", each) for each in pages)]


async def test_one_replace_changes_the_number_everywhere_and_one_undo_restores_every_byte(hub, wp, admin):
    urls = with_the_number(admin)
    for url in urls:
        assert OLD in await visit(hub, url)
    if (wp.root / "wp-content" / "advanced-cache.php").exists():
        assert all([OLD in await cached(hub, wp, url) for url in urls])
    await admin.client.data(
        "lit-content-search", type="wp_global_styles"
    )  # WordPress makes that post on its first read.
    before = stored.everything(wp)
    proposed = await admin.client.data("lit-content-replace", replace=PAIRS)
    assert proposed["elsewhere"] == [] and proposed["warnings"] == [], proposed
    assert {each["type"] for each in proposed["items"]} == {
        "page",
        "wp_option",
        "tablepress_table",
        "wpcf7_contact_form",
    }
    await apply(admin.client, proposed)
    applied = await in_state(admin.client, proposed, "applied")
    assert applied["visitors"]["state"] == "seen" and applied["warnings"] == [], applied
    for url in urls:
        page = await visit(hub, url)
        assert NEW in page and "1234567" not in page
    again = await admin.client.data("lit-content-find", text=OLD)
    assert again["matches"] == again["elsewhere"] == []
    undone = await admin.undo(proposed)
    assert undone["visitors"]["state"] == "seen" and not stored.drift(wp, before)
    assert all("7654321" not in each for each in [await visit(hub, url) for url in urls])


async def test_rank_maths_stored_values_keep_their_variables_and_their_absence(wp, editor):
    page, before = editor.new("page", "Rye", rank_math_title="%title% at dawn"), stored.everything(wp)
    got = await editor.get("page", page)
    assert (
        got["seo"] == {"title": "%title% at dawn", "description": None}
        and got["seo_shown"]["title"] == "Rye at dawn"
    )
    edit = await editor.update("page", page, seo={"title": "Rye & more", "description": 'Jo\'s "best"'})
    assert edit["warnings"] == [] and "<title>Rye & more</title>" in await editor.seen(page)
    await editor.undo(edit)
    assert not stored.drift(wp, before)


@pytest.mark.live
@pytest.mark.parametrize("wp", ["real"], indirect=True)
async def test_an_editor_clears_wp_super_cache(hub, wp, editor):
    def pages():
        return [
            each for each in wp.root.glob("wp-content/cache/supercache/**/index.html") if each.stat().st_size
        ]

    assert await visit(hub, f"{wp.url}/") and pages()
    reply = await editor.client.data("lit-cache-clear")
    assert "WP Super Cache" in reply["cleared"] and reply["not_cleared"] == [] and not pages()
