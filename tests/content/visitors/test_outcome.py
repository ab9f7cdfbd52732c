"""What a change says of visitors, against what they get."""

import base64
import os
import random
import secrets

import pytest

from tests.content.visitors.conftest import edit_menu, new_menu, new_page
from tests.real.helpers import apply, paragraphs, read_change, set_status, undo, update, visit
from tests.support.lab import PIXEL
from tests.support.net import until

CATERING = {"label": "Catering", "url": "/catering"}


def states(change):
    return {each["url"]: each["state"] for each in change["visitors"]["pages"]}


async def test_a_number_that_the_theme_prints_keeps_a_replace_from_being_done(admin, hub, wp, cache):
    wp.php("update_option('header_phone', '030 1234567');")
    _, url = new_page(wp, paragraphs("030 1234567", "Call 030 1234567 today"))
    found = await admin.data("lit-content-find", text="030 1234567")
    unsearched = {each["type"] for each in found["not_searched"]}
    has_companion = (await admin.data("lit-site-status"))["companion"]
    assert "plugin_settings" in unsearched and ("theme_settings" in unsearched or has_companion)
    assert found["elsewhere"] == [
        {"url": f"{wp.url}/", "excerpt": each} for each in ("030 1234567", "tel:+49301234567")
    ]

    proposed = await admin.data("lit-content-replace", replace=[{"old": "030 1234567", "new": "030 7654321"}])
    assert proposed["elsewhere"] == found["elsewhere"] and "does not reach" in proposed["warnings"][0]
    applied = await apply(admin, proposed)
    assert (applied["state"], applied["visitors"]["state"]) == ("applied", "not_seen")
    assert states(applied) == {f"{wp.url}/": "not_seen", url: "not_seen"}
    assert "tel:+49301234567" in applied["visitors"]["hint"]

    wp.php("delete_option('header_phone');")

    async def is_seen():
        return (await read_change(admin, applied))["visitors"]["state"] == "seen"

    await until(is_seen)
    assert (await admin.data("lit-content-find", text="030 7654321"))["elsewhere"] == []


async def test_a_menu_behind_a_cache_is_cleared_or_not_done(hub_for, wp, cache):
    for mode, state in (("open", "seen"), ("closed", "not_seen"), ("edge", "not_seen")):
        cache.use(mode)
        hub, menu = await hub_for(wp), new_menu(wp, "Bread", "Cake")
        admin, home = await hub.connect(), f"{wp.url}/"
        await visit(hub, home)
        edit = await edit_menu(admin, menu, lambda items: [*items, CATERING])
        assert (edit["visitors"]["state"], states(edit)[home]) == (state, state), mode
        assert ("Catering" in await visit(hub, home)) == (state == "seen")
        if state == "not_seen":
            assert "administrator or its host" in edit["visitors"]["hint"]
            assert "page cache" in edit["warnings"][-1]
        else:
            assert (await undo(admin, edit))["visitors"]["state"] == "seen"
            assert "Catering" not in await visit(hub, home)


async def test_a_new_page_does_not_hide_an_old_home_page_in_a_cache_that_gives_no_sign(hub, wp, cache):
    cache.use("proxy")
    menu, home = new_menu(wp, "Bread", "Cake"), f"{wp.url}/"
    new_page(wp, paragraphs("Never visited"))
    await visit(hub, home)
    edit = await edit_menu(await hub.connect(), menu, lambda items: [*items, CATERING])
    assert "Catering" not in await visit(hub, home) and "seen" in states(edit).values()
    assert (edit["visitors"]["state"], states(edit)[home]) == ("not_seen", "not_seen")


async def test_only_the_edited_page_is_cleared_and_an_editor_is_told_who_can(hub, wp, cache):
    cache.use("open")
    page, url = new_page(wp, paragraphs("Open on Monday"))
    await visit(hub, url)
    admin, editor = await hub.connect(), await hub.connect(user=wp.add_user("editor"))
    edit = await update(admin, "page", page, content=paragraphs("Open on Tuesday"))
    assert (states(edit), edit["warnings"]) == ({url: "seen"}, [])
    assert cache.cleared == [url.removeprefix(wp.url)]
    edit = await update(editor, "page", page, content=paragraphs("Open on Friday"))
    assert edit["visitors"]["state"] == "not_seen" and "Settings > WP Super Cache" in edit["visitors"]["hint"]


async def test_the_page_that_shows_the_thing_is_looked_at(admin, wp, cache):
    long, url = new_page(wp, paragraphs("One") + "<!--nextpage-->" + paragraphs("Two"), post_type="post")
    assert states(await update(admin, "post", long, replace=[{"old": "Two", "new": "Zwei"}])) == {
        f"{url}2/": "seen"
    }
    pattern, _ = new_page(wp, paragraphs("Since 1901"), post_type="wp_block")
    _, url = new_page(wp, f'<!-- wp:block {{"ref":{pattern}}} /-->', post_date="2001-01-01")
    assert states(await update(admin, "wp_block", pattern, content=paragraphs("Since 1902"))) == {url: "seen"}


async def test_a_template_is_looked_for_on_a_page_that_uses_it(hub_for, new_wp):
    site = new_wp()
    admin = await (await hub_for(site)).connect()
    _, url = new_page(
        site, "Plain", post_date="2001-01-01", meta_input={"_wp_page_template": "page-no-title"}
    )
    for name, pages in (("page-no-title", [url]), ("404", [f"{site.url}/no-page-has-this-address/"])):
        edit = await update(
            admin, "wp_template", f"twentytwentyfive//{name}", blocks=[{"add": paragraphs("Fresh daily")}]
        )
        assert states(edit) == dict.fromkeys(pages, "seen")
    footer = await update(
        admin, "wp_template_part", "twentytwentyfive//footer", blocks=[{"add": paragraphs("Since 1901")}]
    )
    assert footer["visitors"]["state"] == "seen" and f"{site.url}/" in states(footer)


async def test_what_keeps_visitors_from_it_is_named(admin, hub, wp, cache):
    locked, _ = new_page(wp, paragraphs("Open"), post_password="rye")
    assert (
        "password" in (await update(admin, "page", locked, content=paragraphs("Closed")))["visitors"]["hint"]
    )
    page, _ = new_page(wp, paragraphs("Open"))
    broken = await update(admin, "page", page, content=paragraphs("Closed", "[fatal]"))
    assert broken["visitors"]["state"] == "not_seen" and "error" in broken["visitors"]["hint"]
    await undo(admin, broken)
    unshown = await update(admin, "page", page, excerpt="Nobody prints this")
    assert (unshown["visitors"]["state"], unshown["warnings"]) == ("unchecked", [])
    draft, _ = new_page(wp, post_status="draft")
    assert "visitors" not in await update(admin, "page", draft, title="Later")
    await hub.reconfigure(site="bakery", check_public_page=False)
    unlooked = await update(admin, "page", locked, content=paragraphs("Moved"))
    assert (unlooked["visitors"]["state"], unlooked["visitors"]["pages"], unlooked["warnings"]) == (
        "unchecked",
        [],
        [],
    )


async def test_later_looks_survive_a_restart_and_tell_what_was_overwritten(new_hub, wp, cache, travel):
    cache.use("closed")
    sites = {"bakery": {"url": wp.url}}
    first = await new_hub(sites).spawn()
    admin = await first.connect()
    pages = [new_page(wp, paragraphs("Open on Monday")) for _ in range(3)]
    await visit(first, pages[0][1])
    cached, lost, replaced = [
        await update(admin, "page", page, content=paragraphs("Closed")) for page, _ in pages
    ]
    assert [each["visitors"]["state"] for each in (cached, lost, replaced)] == ["not_seen", "seen", "seen"]
    await update(admin, "page", pages[2][0], content=paragraphs("Moved"))
    await first.kill()
    cache.use("closed")
    wp.save_post(ID=pages[1][0], post_content=paragraphs("Open on Monday"))

    hub = await new_hub(sites, port=first.port).start()
    records = hub.gateway.changes.records

    async def is_looked_at():
        now = [await records.load(each["change"]) for each in (cached, lost)]
        return [each.visitors["state"] for each in now] == ["seen", "not_seen"]

    travel(61)
    await until(is_looked_at)
    assert (await read_change(admin, lost))["visitors"]["overwritten"] is True
    assert (await read_change(admin, replaced))["visitors"]["state"] == "seen"
    browser = await hub.portal(wp)
    assert "overwritten since" in (await browser.open(lost["review_url"])).text
    assert (await browser.open(f"{hub.url}/sites/bakery/portal/history")).text.count("Overwritten") == 1
    assert "1 of them was not seen by visitors" in (await hub.cli("report", "bakery")).out

    travel(86400)
    await until(
        lambda: hub.gateway.store.read(lambda db: not db.exec_driver_sql("SELECT 1 FROM looks").all())
    )


class Edits:
    """Each makes an item, and gives the call that edits it, a page that shows it, and how to tell the new from the old."""

    def __init__(self, admin, wp, chance):
        self.admin, self.wp = admin, wp
        self.old, self.new, self.other = (
            f"{chance.choice(['Rye', 'Brötchen', 'Kim’s'])} {secrets.token_hex(3)}" for _ in range(3)
        )
        self.home = f"{wp.url}/"

    def page(self, before, after, is_new):
        page, url = new_page(self.wp, before)
        return lambda: update(self.admin, "page", page, content=after), url, is_new

    async def text(self):
        return self.page(
            paragraphs(self.other, self.old), paragraphs(self.other, self.new), lambda got: self.new in got
        )

    async def repeated_text(self):
        before, after = paragraphs(self.new, self.other, self.old), paragraphs(self.new, self.other, self.new)
        return self.page(before, after, lambda got: self.old not in got)

    async def removal(self):
        return self.page(
            paragraphs(self.other, self.old), paragraphs(self.other), lambda got: self.old not in got
        )

    async def addition_that_the_menu_has(self):
        new_menu(self.wp, self.new)
        return self.page(
            paragraphs(self.other),
            paragraphs(self.other, self.new),
            lambda got: f"<p>{self.new}" in got or f'">{self.new}</p>' in got,
        )

    async def order(self):
        before, after = paragraphs(self.old, self.new), paragraphs(self.new, self.old)
        return self.page(before, after, lambda got: got.index(self.new) < got.index(self.old))

    async def bold(self):
        return self.page(
            paragraphs(self.old),
            paragraphs(f"<strong>{self.old}</strong>"),
            lambda got: f"<strong>{self.old}" in got,
        )

    async def link(self):
        before, after = (paragraphs(f'<a href="{each}">{self.old}</a>') for each in ("tel:111", "tel:222"))
        return self.page(before, after, lambda got: "tel:222" in got)

    async def picture(self):
        data = base64.b64encode(PIXEL).decode()
        old, new = [
            await self.admin.data(
                "lit-media-upload", filename=f"{secrets.token_hex(3)}.png", alt="", data=data
            )
            for _ in range(2)
        ]
        page, url = new_page(self.wp, meta_input={"_thumbnail_id": old["id"]})
        return (
            lambda: update(self.admin, "page", page, featured_media=new["id"]),
            url,
            lambda got: new["url"] in got,
        )

    async def price(self):
        product, _ = new_page(
            self.wp, post_type="product", meta_input={"_regular_price": "6.5", "_price": "6.5"}
        )
        url = self.wp.php("return get_permalink($args[0]);", product)
        return (
            lambda: update(self.admin, "product", product, fields={"regular_price": "1.207,25"}),
            url,
            lambda got: "1207.25" in got,
        )

    async def unpublishing(self):
        page, url = new_page(self.wp, paragraphs(self.old))
        return lambda: set_status(self.admin, "page", page, "draft"), url, lambda got: got == "404"

    async def publishing(self):
        page, url = new_page(self.wp, paragraphs(self.new), post_status="draft")
        return lambda: set_status(self.admin, "page", page, "publish"), url, lambda got: self.new in got

    async def menu_order(self):
        menu = new_menu(self.wp, self.old, self.other, self.new)
        return (
            lambda: edit_menu(self.admin, menu, lambda items: [items[2], *items[:2]]),
            self.home,
            lambda got: got.index(self.new) < got.index(self.old),
        )

    async def tagline(self):
        self.wp.php("update_option('blogdescription', $args[0]);", self.old)
        return (
            lambda: update(self.admin, "wp_settings", "site", fields={"description": self.new}),
            self.home,
            lambda got: self.new in got,
        )

    async def comment(self):
        page, url = new_page(self.wp, post_type="post")
        comment = self.wp.php(
            "return wp_insert_comment(['comment_post_ID' => $args[0], 'comment_content' => $args[1], 'comment_approved' => 0]);",
            page,
            self.new,
        )
        return (
            lambda: set_status(self.admin, "wp_comment", comment, "approved"),
            url,
            lambda got: self.new in got,
        )


EDITS = [name for name in vars(Edits) if not name.startswith("_") and name != "page"]


@pytest.mark.parametrize("mode", ["", "open", "closed", "edge", "proxy"])
async def test_seen_means_that_a_fresh_visitor_gets_it(hub, wp, cache, mode):
    """And the reverse where nothing is in the way that cannot be cleared, so that no warning is false."""
    chance = random.Random(f"{os.environ.get('LIT_SEED', 1)} {mode}")
    cache.use(mode)
    admin = await hub.connect()
    for name in chance.sample(EDITS, len(EDITS)):
        edit, url, is_new = await getattr(Edits(admin, wp, chance), name)()
        cache.use(mode)
        if chance.random() < 0.8:
            assert not is_new(str(await visit(hub, url))), name
        change = await edit()
        is_seen, is_got = change["visitors"]["state"] == "seen", is_new(str(await visit(hub, url)))
        assert is_got or not is_seen, (name, change["visitors"])
        assert is_seen or mode not in ("", "open"), (name, change["visitors"])
        assert is_got or change["visitors"]["state"] == "not_seen" or mode in ("edge", "proxy"), (
            name,
            change["visitors"],
        )
        if is_got and chance.random() < 0.4:
            is_seen = (await undo(admin, change))["visitors"]["state"] == "seen"
            assert not (is_seen and is_new(str(await visit(hub, url)))), name
            assert is_seen or mode not in ("", "open"), name
