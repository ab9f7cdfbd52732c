"""Guarded operations, by the example of a script, on real WordPress."""

import base64
import html

import pytest

from gateway.common import clock
from tests.real.helpers import (
    address,
    apply,
    approved,
    in_state,
    page,
    paragraphs,
    read_change,
    refused_update,
    set_status,
    undo,
    update,
)

SCRIPT, RULE = "<script>go()</script>", "lit/add-script"
ADDING = [{"old": "<p>Open</p>", "new": f"<p>Open</p>{SCRIPT}"}]


@pytest.fixture
async def client(hub):
    return await hub.connect()


async def test_a_script_waits_under_full_and_its_page_says_why(hub, client, wp):
    page_id = page(wp, status="draft")
    waiting = await refused_update(client, "page", page_id, replace=ADDING)
    assert waiting["guarded"] == [RULE] and "script" in waiting["message"]
    assert SCRIPT not in wp.post(page_id)["post_content"]
    shown = html.unescape((await (await hub.portal(wp)).open(waiting["review_url"])).text)
    assert "Why a person has to decide" in shown and "It adds or publishes a script" in shown
    assert (await approved(hub, wp, client, waiting))["state"] == "applied"
    assert SCRIPT in wp.post(page_id)["post_content"]
    assert (await update(client, "page", page_id, replace=[{"old": "Open", "new": "Shut"}]))[
        "state"
    ] == "applied"
    publishing = await client.error(
        "lit-content-set-status", **await address(client, "page", page_id), status="publish"
    )
    assert publishing["guarded"] == [RULE]


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({}, "applied"),
        ({"access": "review"}, "lit_needs_approval"),
        ({"access": "drafts"}, "lit_forbidden"),
        ({"abilities": {"deny": [RULE]}}, "lit_forbidden"),
    ],
)
async def test_unattended_lifts_the_guard_under_full_only(hub_for, wp, options, outcome):
    client = await (await hub_for(wp, unattended=[RULE], **options)).connect()
    where = await address(client, "page", page(wp, status="draft"))
    result = await client.call("lit-content-update", **where, replace=ADDING)
    assert f'"{outcome}"' in result["content"][0]["text"]


async def test_a_proposal_a_replace_and_an_undo_wait_too(client, wp):
    page_id = page(wp, content=f"<p>Open</p>{SCRIPT}<a href='https://old.example/'>x</a>")
    proposed = await update(client, "page", page_id, excerpt=SCRIPT, propose=True)
    assert proposed["guarded"] == [RULE]
    assert await client.code("lit-changes-apply", change=proposed["change"]) == "lit_needs_approval"
    removal = await update(client, "page", page_id, content="<p>Open</p>")
    assert await client.code("lit-content-undo", change=removal["change"]) == "lit_needs_approval"
    assert wp.post(page_id)["post_content"] == "<p>Open</p>"
    await undo(client, await set_status(client, "page", page_id, "draft"))


async def test_a_change_whose_end_brings_a_script_back_is_approved_beforehand(hub, client, wp, travel):
    page_id = page(wp, content=f"<p>Open</p>{SCRIPT}")
    proposed = await update(client, "page", page_id, content="<p>Open</p>", propose=True)
    waiting = await client.error(
        "lit-changes-apply", change=proposed["change"], until=clock.iso(clock.now() + 600)
    )
    assert (await approved(hub, wp, client, waiting))["state"] == "applied"
    travel(600)
    await in_state(client, waiting, "undone")
    assert SCRIPT in wp.post(page_id)["post_content"]


async def test_a_script_that_was_approved_for_a_while_is_not_kept_without_a_person(hub, client, wp):
    proposed = await update(client, "page", page(wp), replace=ADDING, propose=True)
    change = {"change": proposed["change"]}
    await approved(
        hub, wp, client, await client.error("lit-changes-apply", **change, until=clock.iso(clock.now() + 600))
    )
    dropping = await client.error("lit-changes-cancel", **change)
    assert dropping["guarded"] == [RULE] and "until" in await read_change(client, change)
    await approved(hub, wp, client, dropping)
    assert "until" not in await read_change(client, change)


async def test_a_scheduled_script_fails_once_it_is_no_longer_unattended(hub_for, wp, travel):
    hub, page_id = await hub_for(wp, unattended=[RULE]), page(wp)
    client = await hub.connect()
    proposed = await update(client, "page", page_id, replace=ADDING, propose=True)
    change = await apply(client, proposed, at=clock.iso(clock.now() + 600))
    await hub.reconfigure("bakery", unattended=[])
    travel(600)
    await in_state(client, change, "failed")
    assert SCRIPT not in wp.post(page_id)["post_content"]


async def test_an_approval_does_not_cover_a_script_that_its_page_did_not_name(hub, wp):
    texts = ["<textarea>One", "Two", "Three", "Four"]
    page_id, client = page(wp, content=paragraphs(*texts)), await hub.connect(access="review")
    waiting = await refused_update(client, "page", page_id, replace=[{"old": "<textarea>", "new": ""}])
    wp.save_post(ID=page_id, post_content=paragraphs(*texts[:3], SCRIPT))
    change = await approved(hub, wp, client, waiting)
    assert change["state"] == "failed" and "needs a person's approval" in change["warnings"][-1]
    assert "<textarea>" in wp.post(page_id)["post_content"]


@pytest.mark.parametrize("name", ["a.html", "a.SVG", "a.xml", "a.js", "a.txt"])
async def test_an_upload_that_can_run_waits(client, name):
    data = base64.b64encode(b"<html>" if name == "a.txt" else b"a").decode()
    assert (await client.error("lit-media-upload", filename=name, alt="", data=data))["guarded"] == [RULE]
