"""The commands and the readiness check when something is already wrong."""

import csv
import resource
from dataclasses import replace

import pytest
from sqlalchemy import update

from gateway.common import clock
from gateway.common.errors import SetupError
from gateway.ops import trail
from gateway.store import audit, passwords, tables
from gateway.store.store import Store
from gateway.wordpress import transport
from tests.support.net import until


async def test_a_damaged_row_does_not_lock_the_operator_out_after_retiring_keys(hub, client):
    store = hub.gateway.store
    (record,) = await store.read(passwords.every)
    await store.write(passwords.change, record.id, sealed=record.sealed[:-6] + "AAAAAA")
    for step in ("rotate", "retire"):
        ran = await hub.cli("keys", step)
        assert ran.status == 0 and record.name in ran.err
    await hub.stack.aclose()
    assert await (await (await hub.start()).connect()).status() == 200


async def test_revoking_works_despite_typos_in_sites_and_warns_of_what_it_missed(hub, client, site):
    await hub.connect(user="editor")
    await hub.gateway.store.write(
        lambda c: c.execute(update(tables.grants).values(email=site.users["admin"].email))
    )
    hub.settings["sites"]["bakery"]["alowed_roles"] = "editor"
    hub.settings["sites"]["choir"] = {"ulr": "choir.example"}
    hub.write()
    misspelt = await hub.cli("grants", "revoke", "--user", "amdin")
    assert misspelt.status == 0 and "Did you mean admin?" in misspelt.err and "alowed_roles" in misspelt.err
    ran = await hub.cli("grants", "revoke", "--user", "admin")
    assert ran.status == 0 and "editor on bakery has the same address" in ran.err and len(site.passwords) == 1
    assert [each["user"] for each in (await hub.cli("grants", "list", "--json")).json] == ["editor"]
    found = (await hub.cli("audit", "--user", site.users["admin"].email.upper(), "--json")).json
    assert [each["user"] for each in found] == ["admin", "editor", "admin"]


ENTRY = audit.Entry.new("call", "bakery", "kim", "=1+1", "grant", "ok")


async def test_audit_as_csv_up_to_a_date_keeps_formulas_as_text(hub):
    midnight = ENTRY.at // 86400 * 86400
    await hub.gateway.store.write(audit.save, [ENTRY, replace(ENTRY, id="old", at=midnight - 1)])
    ran = await hub.cli("audit", "--csv", "--until", clock.iso(midnight)[:10])
    (row,) = csv.DictReader(ran.out.splitlines())
    assert (row["time"][10:], row["client"]) == ("T23:59:59Z", "'=1+1")


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
async def test_pages_of_the_trail_hold_each_entry_once(hub, request, stack, monkeypatch, database):
    store = hub.gateway.store
    if database == "postgresql":
        url = request.getfixturevalue("new_postgresql_database")()
        config = hub.gateway.fleet.config
        store = Store(type(config)(public_url=hub.url, data_dir=str(config.data_dir), database_url=url))
        stack.push_async_callback(store.close)
        await store.open()
    monkeypatch.setattr(trail, "PAGE", 2)
    await store.write(
        audit.save, [replace(ENTRY, id=str(n), at=ENTRY.at + n // 3, email="k@a.example") for n in range(8)]
    )
    for newest, expected in ((None, "01234567"), (4, "4567")):
        pages = trail.pages(store, trail.Filter("bakery", "k@a.example"), newest)
        assert "".join([entry.id async for page in pages for entry in page]) == expected
    await store.check_ready()


async def test_a_disk_that_takes_no_more_is_not_ready_and_says_so(new_hub):
    hub = await new_hub({}).spawn()

    async def answers(status):
        return (reply := await hub.get("/readyz")).status == status and reply

    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    assert "disk is full" in (await until(lambda: answers(503))).json["message"]
    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    await until(lambda: answers(200))


async def test_an_aiohttp_without_a_private_name_stops_the_start(new_hub, monkeypatch):
    monkeypatch.setattr(transport.ResponseHandler, "__init__", lambda *_: None)
    with pytest.raises(SetupError, match="_parser"):
        await new_hub({}).start()
