"""Edits to the config file at awkward moments."""

from gateway.store.store import Store
from tests.support.net import free_port, until


async def test_an_edit_made_while_the_store_opens_is_not_missed(new_hub, monkeypatch):
    hub, open_store = new_hub({}), Store.open

    async def slow_migration(store, **options):
        hub.settings["blocked_users"] = ["kim"]
        hub.write()
        await open_store(store, **options)

    monkeypatch.setattr(Store, "open", slow_migration)
    await hub.start()
    await until(lambda: hub.gateway.fleet.is_blocked("kim", ""), 10)


async def test_a_public_url_that_is_the_listeners_own_address_waits_for_the_restart_too(hub, client):
    listen = f"127.0.0.1:{free_port()}"
    await hub.reconfigure(listen=listen, public_url=f"http://{listen}")
    assert await client.status() == 200
    await hub.reconfigure(public_url="https://mcp.agency.example")
    assert hub.gateway.fleet.hub.url == "https://mcp.agency.example"
