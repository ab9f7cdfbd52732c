"""Stores written by each released format still open and serve. A fixture is never changed, only added."""

import contextlib
import json
import shutil
import sqlite3
import time
from pathlib import Path

import pytest

from gateway.common import clock
from gateway.demo import posts
from gateway.store import audit
from tests.pages.test_review import decide
from tests.store import changes_of_format_2 as earlier
from tests.support.client import Client, Flow
from tests.support.net import until

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))


async def opened(fixture, new_hub, site, tmp_path, monkeypatch):
    held = json.loads((fixture / "client.json").read_text())
    shutil.copytree(fixture, tmp_path / "data")
    monkeypatch.setattr(clock, "now", lambda: held["written_at"] + 60)
    site.add_password("admin").secret = held["password"]
    posts.add(site, "page", title="After")
    # As a sidecar, the stand-in is reached under the address that the grant was made for.
    bakery = {"url": "https://bakery.example", "sidecar": {"upstream": site.url}, "notes": True}
    hub = await new_hub({"bakery": bakery}, public_url="https://mcp.agency.example").start()
    hub.url = f"http://127.0.0.1:{hub.port}"
    return held, hub, Client(hub.http, hub.connector(), held["access_token"])


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
async def test_a_stored_database_and_key_file_open_and_serve(fixture, new_hub, site, tmp_path, monkeypatch):
    held, hub, client = await opened(fixture, new_hub, site, tmp_path, monkeypatch)
    assert await client.data("lab-scalar")
    assert (await client.data("lit-notes-get", id=1))["content"] == "Kept"
    await client.data("lit-content-undo", change=held["change"])
    assert site.posts[1]["title"] == "Before"
    if "edit" in held:  # From format 2 on.
        posts.add(site, "page", title="After", content="Edited since")
        await client.data("lit-content-undo", change=held["edit"])
        assert (site.posts[2]["title"], site.posts[2]["content"]) == ("Before", "Edited since")
        waiting = await hub.gateway.changes.history.load_for(None, held["waiting"], with_data=True)
        assert (waiting.state, waiting.edits[0].data) == ("waiting", b"\0\0\0")
    if "doubted" in held:  # From format 3 on.
        assert (await client.tools())[held["doubted"]]["annotations"]["readOnlyHint"] is False
    assert "sign_in" in [entry.event for entry in await hub.gateway.store.read(audit.find, None)]
    flow = Flow(hub.http, None, hub.url, None, held["client_id"])
    assert (await flow.refresh(held["used_refresh_token"])).json["refresh_token"] == held["refresh_token"]
    await flow.post("revoke", token=held["refresh_token"])
    assert site.passwords == []


async def test_an_undo_record_of_format_1_refuses_after_any_edit(new_hub, site, tmp_path, monkeypatch):
    held, _, client = await opened(FIXTURES[0], new_hub, site, tmp_path, monkeypatch)
    site.posts[1]["excerpt"] = "Edited since"
    assert await client.code("lit-content-undo", change=held["change"]) == "lit_conflict"
    assert site.posts[1]["title"] == "After"


async def test_what_ran_as_a_write_in_format_2_is_not_believed_to_read(new_hub, site, tmp_path, monkeypatch):
    fixture = shutil.copytree(FIXTURES[1], tmp_path / "older")
    with contextlib.closing(sqlite3.connect(fixture / "gateway.db", isolation_level=None)) as store:
        store.execute("UPDATE audit SET ability = 'lab/read' WHERE writes AND outcome = 'ok'")
    _, _, client = await opened(fixture, new_hub, site, tmp_path, monkeypatch)
    tools = await client.tools()
    assert [tools[name]["annotations"]["readOnlyHint"] for name in ("lab-read", "lab-echo")] == [False, True]


async def test_open_and_applied_changes_of_format_2_still_work_with_every_plugin(
    new_hub, new_wp, tmp_path, monkeypatch
):
    wp, fixture = new_wp(plugins=earlier.PLUGINS), FIXTURES[0].parent / "changes-2"
    held = json.loads((fixture / "client.json").read_text())
    earlier.furnish(wp)
    for post_id, (sort, state) in earlier.ITEMS.items():
        if state == "applied":
            earlier.store(wp, post_id, sort.after)
    shutil.copytree(fixture, tmp_path / "data")
    offset = held["written_at"] - time.time()
    monkeypatch.setattr(clock, "now", lambda: time.time() + offset)
    hub = await new_hub({"bakery": {"url": wp.url}}).start()
    client = await hub.connect()
    # The site has another port than it had then, so the changes pass to the new address and grant.
    with contextlib.closing(sqlite3.connect(tmp_path / "data" / "gateway.db", isolation_level=None)) as store:
        store.execute("UPDATE changes SET site_url = ?, grant_id = (SELECT id FROM grants)", [wp.url])
    browser = await hub.portal(wp)

    for post_id, (_, state) in earlier.ITEMS.items():
        change = await client.data("lit-changes-get", change=held["changes"][str(post_id)])
        assert change["state"] == state and "{+" in change["items"][0]["diff"]
        if state == "waiting":
            await decide(browser, await browser.open(change["review_url"]))
        else:
            await client.data(
                "lit-changes-apply" if state == "proposed" else "lit-content-undo", change=change["change"]
            )
    assert earlier.held(wp) == {
        post_id: sort.before if state == "applied" else sort.after
        for post_id, (sort, state) in earlier.ITEMS.items()
    }


LONG_PAGE = "\n\n".join(f"<p>Loaf {number}.</p>" for number in range(1000))


async def test_a_scheduled_patch_of_format_3_comes_and_goes(new_hub, site, tmp_path, monkeypatch):
    held, _, _ = await opened(FIXTURES[2], new_hub, site, tmp_path, monkeypatch)
    posts.add(site, "page")
    long_page = posts.add(site, "page", title="Bread", content=(edited := f"{LONG_PAGE}\n\n<p>Since</p>"))
    for moment, content in zip(held["times"], (edited.replace("Loaf 7.", "Roll 7."), edited), strict=True):
        monkeypatch.setattr(clock, "now", lambda moment=moment: moment)
        await until(lambda content=content: long_page["content"] == content)
