import os

import pytest

from tests.real.helpers import read_change
from tests.support.client import fetch

PLUGIN = "redirection"
_CALL = """wp_set_current_user(1); $request = new WP_REST_Request($args[0], '/redirection/v1/redirect');
    $request->set_query_params($args[1]); return rest_do_request($request)->get_data()['items'];"""


def rules(wp):
    listed = wp.php(_CALL, "GET", {"per_page": 200})
    return [
        {key: value for key, value in each.items() if key not in ("hits", "last_access")} for each in listed
    ]


def new_rule(wp, source, target, **more):
    rule = {"url": source, "action_data": {"url": target}, "match_type": "url", "action_type": "url"}
    return wp.php(_CALL, "POST", rule | {"group_id": 1, "action_code": 301} | more)[0]["id"]


@pytest.fixture
def old():
    return f"/old-{os.urandom(3).hex()}/"


async def sent_to(desk, path):
    reply = await fetch(desk.http, "GET", desk.wp.url + path)
    return reply.status, reply.headers.get("Location")


def creating(source, target):
    return {"type": "redirect", "fields": {"from": source, "to": target}}


async def test_a_redirect_is_added_found_and_undone(admin, old):
    before, source = rules(admin.wp), f"{old}br%C3%B6tchen/"
    made = await admin.client.data("lit-content-create", **creating(admin.wp.url + source, "/sample-page/"))
    assert made["warnings"] == [] and await sent_to(admin, source) == (301, "/sample-page/")
    assert made["visitors"]["state"] == "seen"
    assert await admin.found(old.strip("/"), "redirect") == {(made["id"], "fields.from")}
    (row,) = (await admin.client.data("lit-content-search", type="redirect", query=old))["items"]
    assert (row["title"], row["to"]) == (f"{old}brötchen/", "/sample-page/")
    again = await admin.client.error("lit-content-create", **creating(source, "/sample-page/"))
    assert "starts there already" in again["message"]
    assert (await admin.undo(made))["visitors"]["state"] == "seen"
    assert rules(admin.wp) == before and (await sent_to(admin, source))[0] == 404


async def test_an_edit_keeps_the_rest_of_a_rule(admin, old):
    flags = {"source": {"flag_query": "pass", "flag_case": False}}
    rule = new_rule(admin.wp, old, "/sample-page/", title="From the flyer", position=7, match_data=flags)
    before = rules(admin.wp)
    edit = await admin.update("redirect", rule, fields={"to": "/", "code": 302})
    assert edit["warnings"] == [] and await sent_to(admin, old) == (302, "/")
    off = await admin.update("redirect", rule, fields={"enabled": False})
    assert (await sent_to(admin, old))[0] == 404
    assert [each["visitors"]["state"] for each in (edit, off)] == ["seen", "seen"]
    await admin.undo(off)
    await admin.undo(edit)
    assert rules(admin.wp) == before


async def test_another_host_and_a_pattern_wait(hub, admin, old):
    made = await admin.approve(hub, "lit-content-create", **creating(old, "https://shop.example/"))
    assert made["guarded"] == ["lit/redirect-away"] and await sent_to(admin, old) == (
        301,
        "https://shop.example/",
    )
    pattern = new_rule(admin.wp, f"^{old}(.*)", "/$1", regex=True)
    assert await admin.code("redirect", pattern, fields={"to": "/"}) == "lit_validation_failed"
    for rule, target in ((made["items"][0]["id"], "https://shop.example/"), (pattern, "/$1")):
        off = await admin.update("redirect", rule, fields={"enabled": False})
        waiting = await admin.client.error("lit-content-undo", change=off["change"])
        assert (await read_change(admin.client, waiting))["warnings"][0].endswith(f"leads to: {target}")


async def test_what_would_break_the_site_is_refused(admin, editor, old):
    new_rule(admin.wp, f"{old}b/", f"{admin.wp.url}{old}")
    before = rules(admin.wp)
    for source, target, cause in [
        (old, f"{old}b", "leads back"),
        ("/wp-json/wp/v2/users/me", "/", "WordPress itself"),
        ("/", old, "home page"),
        ("https://other.example/a", "/", "on this site"),
        (f"{old}*", "/", "plain address"),
        (old, '/"/other.example', "must be a path"),
        (old, "//other.example", "must be a path"),
    ]:
        assert (
            cause in (await admin.client.error("lit-content-create", **creating(source, target)))["message"]
        )
    assert (
        "manage_options" in (await editor.client.error("lit-content-create", **creating(old, "/")))["message"]
    )
    assert rules(admin.wp) == before


async def test_a_new_address_gets_a_redirect_which_a_move_back_and_undo_take_away(admin, old):
    before, slug = rules(admin.wp), old.strip("/")
    page = admin.wp.save_post(post_type="page", post_status="publish", post_title="Old", post_name=slug)
    admin.wp.save_post(post_type="page", post_status="publish", post_title="Below", post_parent=page)
    moved = await admin.update("page", page, slug=f"new-{slug}")
    assert (moved["id"], moved["state"]) == (page, "applied") and "is led to the new one" in moved[
        "warnings"
    ][0]
    assert moved["visitors"]["state"] == "seen"
    assert await sent_to(admin, f"{old}below/") == (301, f"/new-{slug}/below/")

    back = await admin.update("page", page, slug=slug)
    assert [await sent_to(admin, each) for each in (old, f"/new-{slug}/")] == [(200, None), (301, old)]
    await admin.undo(back)
    assert await sent_to(admin, old) == (301, f"/new-{slug}/")
    await admin.undo(moved)
    assert await sent_to(admin, old) == (200, None) and rules(admin.wp) == before
