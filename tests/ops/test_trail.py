"""Reading the audit trail, in pages and as CSV."""

import csv
from dataclasses import replace

import pytest

from gateway.common import clock
from gateway.ops import trail
from gateway.store import audit
from gateway.store.store import Store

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
