"""What plugins keep from REST: tables, forms, a builder's pages, fields and links."""

import json

from tests.companion import stored
from tests.integrations import test_calendar as calendar
from tests.integrations.test_woocommerce import cakes  # noqa: F401
from tests.real.helpers import approved

TABLE, FORM = "tablepress_table", "wpforms"


async def test_a_cell_reaches_visitors_past_the_tables_cache(wp, editor):
    rows = [
        ["Bread", "Price"],
        ['<a href="https://bakery.example/rye">Rye</a>', "3,20 €"],
        ["Sum", "=SUM(B2:B2)"],
    ]
    table, name = stored.table(wp, rows)
    page = editor.new("page", content=f"[table id={name} /]")
    assert "3,20 €" in await editor.seen(page)
    before, got = stored.everything(wp), await editor.get(TABLE, table)
    assert (got["fields"]["B2"], got["shortcode"]) == ("3,20 €", f"[table id={name} /]")
    edit = await editor.update(TABLE, table, fields={"B2": '3,50 € "a\\b" 🥖'})
    assert edit["warnings"] == [] and "3,50 €" in await editor.seen(page)
    assert edit["visitors"]["state"] == "seen"
    assert json.loads(wp.post(table)["post_content"])[1] == [rows[1][0], '3,50 € "a\\b" 🥖']
    assert "B9" in await editor.refusal(TABLE, table, fields={"B9": "A new row"})
    await editor.undo(edit)
    assert "3,20 €" in await editor.seen(page) and not stored.drift(wp, before)


async def test_an_author_edits_a_table_and_its_filter_stops_a_change_before_it_begins(wp, desk_of):
    author = await desk_of("author")
    table, _ = stored.table(wp, [['<a href="/oat">Oat</a>', '<iframe src="/map"></iframe> Map']])
    assert "would alter" in await author.refusal(TABLE, table, fields={"B1": "Gone"}, propose=True)
    edit = await author.update(TABLE, table, fields={"A1": '<a href="/spelt">Spelt</a>'})
    assert edit["warnings"] == [] and json.loads(wp.post(table)["post_content"])[0][1].startswith("<iframe")


async def test_a_forms_texts_are_edited_and_its_recipient_is_guarded(hub, wp, admin, editor):
    form = stored.form(wp, "Or call 030 5550102.")
    page, before = admin.new("page", content=f'[wpforms id="{form}"]'), stored.everything(wp)
    assert await admin.found("030 5550102", FORM) == {(form, "fields.inputs.1.description")}
    edit = await admin.update(
        FORM, form, fields={"inputs": {"1": {"label": 'Your "best" Brötchen'}}, "submit_text": "Go"}
    )
    assert edit["warnings"] == [] and 'Your "best" Brötchen' in await admin.seen(page)
    assert edit["visitors"]["state"] == "seen"
    assert "e-mail addresses" in await admin.refusal(
        FORM, form, fields={"notifications.1.email": "jo"}, propose=True
    )
    assert "backslash" in await admin.refusal(FORM, form, fields={"submit_text": "a\\b"})
    where = await admin.address(FORM, form)
    waiting = await admin.client.error(
        "lit-content-update", **where, fields={"notifications.1.email": "jo@else.example"}
    )
    assert "else.example" not in wp.post(form)["post_content"]
    assert (await approved(hub, wp, admin.client, waiting))["state"] == "applied"
    assert await editor.client.code("lit-content-get", type=FORM, id=form) == "lit_forbidden"
    await approved(
        hub, wp, admin.client, await admin.client.error("lit-content-undo", change=waiting["change"])
    )
    await admin.undo(edit)
    assert not stored.drift(wp, before)


async def test_a_beaver_builder_page_is_edited_with_its_draft(wp, editor):
    page = stored.beaver_page(wp, "<p>Call 030 5550103 or C:\\mail</p>")
    assert "030 5550103" in await editor.seen(page)
    before, got = stored.everything(wp), await editor.get("page", page)
    assert (got["builder"], got["content"]) == (
        "beaver-builder",
        "Welcome\n<p>Call 030 5550103 or C:\\mail</p>",
    )
    assert "Beaver Builder" in await editor.refusal("page", page, content="<p>Unseen</p>")
    (sheet := wp.root / f"wp-content/uploads/bb-plugin/cache/{page}-layout.css").write_text("stale")
    edit = await editor.replace("030 5550103", "030 5550199", "page", page)
    assert edit["warnings"] == [] and "030 5550199 or C:\\mail" in await editor.seen(page)
    assert sheet.read_text() != "stale" and edit["visitors"]["state"] == "seen"
    changed = {key: after for key, (_, after) in stored.drift(wp, before).items()}
    assert changed.keys() == {
        f"post {page}",
        f"meta {page} _fl_builder_data",
        f"meta {page} _fl_builder_draft",
    }
    assert "5550103" not in str(changed)
    await editor.undo(edit)
    assert not stored.drift(wp, before)
    wp.sql(
        f"UPDATE wp_postmeta SET meta_value = REPLACE(meta_value, 'Welcome', 'Goodbye') WHERE post_id = {page} AND meta_key = '_fl_builder_draft'"
    )
    assert "unpublished draft" in await editor.refusal(
        "page", page, replace=[{"old": "Welcome", "new": "Hello"}]
    )


async def test_acf_fields_that_are_closed_to_rest(wp, editor):
    values = stored.acf(
        hotline="030 5550104", inbox="", visit="", visit_hours="Daily", flavour="rye", salary="9"
    )
    post, before = stored.post(wp, **values), stored.everything(wp)
    got = (await editor.get("post", post))["fields"]["acf"]
    assert got.items() >= {"hotline": "030 5550104", "visit_hours": "Daily"}.items() and "salary" not in got
    assert await editor.found("030 5550104", "post") == {(post, "acf.hotline")}
    assert "does not take" in await editor.refusal("post", post, title="New", fields={"inbox": "no address"})
    assert "not changed" in await editor.refusal("post", post, fields={"flavour": "spelt"})
    edit = await editor.update("post", post, title="New", fields={"acf": {"hotline": "Ask \\ 'Jo'"}})
    assert edit["warnings"] == [] and "Ask \\ 'Jo'" in await editor.seen(post)
    await editor.undo(edit)
    assert not stored.drift(wp, before)


async def test_an_events_cost_is_read_and_kept_as_typed_under_a_classic_theme(wp, editor):
    event = calendar.new_event(editor, calendar.EURO | {"_EventCost": "Adults 12, children 6"})
    before = calendar.stored(editor, event)
    assert (await editor.get(calendar.EVENT, event))["cost"] == "Adults 12, children 6"
    moved = await calendar.update(editor, event, **calendar.MOVED, featured=True)
    assert moved["warnings"] == [] and editor.stored(event)["_EventCost"] == ["Adults 12, children 6"]
    priced = await calendar.update(editor, event, cost="Adults 14, children free")
    assert priced["warnings"] == [] and editor.stored(event)["_EventCost"] == ["Adults 14, children free"]
    for each in (priced, moved):
        await editor.undo(each)
    assert calendar.stored(editor, event) == before


async def test_a_venues_phone_is_found_and_replaced(wp, editor):
    venue, before = stored.post(wp, kind="tribe_venue", _VenuePhone="030 5550105"), stored.everything(wp)
    assert await editor.found("030 5550105", "tribe_venue") == {(venue, "fields._VenuePhone")}
    edit = await editor.replace("030 5550105", "030 5550199", "tribe_venue", venue)
    assert editor.stored(venue)["_VenuePhone"] == ["030 5550199"]
    await editor.undo(edit)
    assert not stored.drift(wp, before)


async def test_translations_are_linked_and_unlinked(wp, editor):
    english, german, other = (editor.new("page") for _ in range(3))
    for page, language in ((english, "en"), (german, "de"), (other, "en")):
        wp.php("pll_set_post_language(...$args);", page, language)
    linked = "return pll_get_post_translations($args[0]);"
    assert "in that language" in await editor.refusal("page", english, fields={"translations": {"de": other}})
    edit = await editor.update("page", english, fields={"translations": {"de": german}})
    assert edit["warnings"] == [] and wp.php(linked, german) == {"en": english, "de": german}
    assert "not linked yet" in await editor.refusal("page", other, fields={"translations": {"de": german}})
    await editor.undo(edit)
    assert wp.php(linked, german) == {"de": german}


async def test_a_product_with_variations_and_reviews_comes_back_from_the_trash(wp, admin, cakes):  # noqa: F811
    wp.php(
        "wp_insert_comment($args[0]);",
        {"comment_post_ID": cakes[0], "comment_type": "review", "comment_content": "Good"},
    )
    before = stored.everything(wp)
    edit = await admin.set_status("product", cakes[0], "trash")
    assert [wp.post(each)["post_status"] for each in cakes] == ["trash"] * 3
    assert (await admin.undo(edit))["warnings"] == []
    # WordPress escapes the ampersand in a variation's guid, as it does in wp-admin.
    assert all(set(now) == {"guid"} for _, now in stored.drift(wp, before).values())
