"""Log lines name the site, the person and the client as soon as each is known."""

import json

from tests.support.hub import STAFF


def named(capsys, event):
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    return [
        (each.get("endpoint"), each.get("site") or None, each.get("user"), each.get("client"))
        for each in lines
        if each["event"] == event
    ]


async def test_each_step_of_a_sign_in_names_whom_it_is_for(hub, capsys):
    await hub.connect()
    assert named(capsys, "oauth_request") == [
        ("register", None, None, None),
        ("authorize", "bakery", None, "Test client"),
        ("authorize", "bakery", None, "Test client"),
        ("callback", "bakery", "admin", "Test client"),
        ("token", "bakery", "admin", "Test client"),
    ]


async def test_a_fault_outside_any_site_names_the_member(new_hub, site, capsys, monkeypatch):
    staff = {"sign_in": {"site": "agency"}, "members": [{"user": "admin", "sites": ["*"]}]}
    hub = await new_hub({"agency": {"url": site.url}}, staff=staff).start()
    client, browser = await hub.connect(STAFF), hub.browser()
    form = await browser.open(f"{hub.url}/staff")
    await browser.submit(form, login="admin", password=site.add_password("admin").secret)
    monkeypatch.setattr(hub.gateway.staff.enrolments, "by_site", None)
    await client.send("tools/call", {"name": "lit-fleet-sites"})
    await browser.open(f"{hub.url}/staff")
    assert named(capsys, "internal_error") == [
        (None, None, "admin", "Test client"),
        (None, None, "admin", "Staff pages"),
    ]
