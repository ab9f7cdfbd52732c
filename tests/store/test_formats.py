"""Stores written by each released format still open and serve. A fixture is never changed, only added."""

import json
import shutil
from pathlib import Path

import pytest

from gateway.common import clock
from gateway.demo import posts
from gateway.store import audit
from tests.support.client import Client, Flow

FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
async def test_a_stored_database_and_key_file_open_and_serve(fixture, new_hub, site, tmp_path, monkeypatch):
    held = json.loads((fixture / "client.json").read_text())
    shutil.copytree(fixture, tmp_path / "data")
    monkeypatch.setattr(clock, "now", lambda: held["written_at"] + 60)
    site.add_password("admin").secret = held["password"]
    posts.add(site, "page", title="After")
    # As a sidecar, the stand-in is reached under the address that the grant was made for.
    bakery = {"url": "https://bakery.example", "sidecar": {"upstream": site.url}, "notes": True}
    hub = await new_hub({"bakery": bakery}, public_url="https://mcp.agency.example").start()
    hub.url = f"http://127.0.0.1:{hub.port}"

    client = Client(hub.http, hub.connector(), held["access_token"])
    assert await client.data("lab-scalar")
    assert (await client.data("lit-notes-get", id=1))["content"] == "Kept"
    await client.data("lit-content-undo", change=held["change"])
    assert site.posts[1]["title"] == "Before"
    assert "sign_in" in [entry.event for entry in await hub.gateway.store.read(audit.find, None)]
    flow = Flow(hub.http, None, hub.url, None, held["client_id"])
    assert (await flow.refresh(held["used_refresh_token"])).json["refresh_token"] == held["refresh_token"]
    await flow.post("revoke", token=held["refresh_token"])
    assert site.passwords == []
