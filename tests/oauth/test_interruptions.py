"""No password from a URL stays on the site without a row that deletes it, or a word to the person."""

import asyncio
import contextlib
import itertools
import sqlite3

import aiohttp
import pytest

from gateway.store import leases, passwords
from gateway.store.database import StoreUnavailable
from tests.support.net import until


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from then on"])
async def test_a_store_that_fails_at_any_step_of_a_callback_strands_no_password(
    hub, site, travel, monkeypatch, lasting
):
    store, transact = hub.gateway.store, hub.gateway.store._run
    handle, in_callback = hub.gateway._router._oauth._callback.handle, set()
    steps_left = 0

    async def marked(*arguments):
        in_callback.add(asyncio.current_task())
        return await handle(*arguments)

    async def failing(*arguments):
        nonlocal steps_left
        if asyncio.current_task() in in_callback:
            steps_left -= 1
            if steps_left == 0 or (lasting and steps_left < 0):
                raise StoreUnavailable("database or disk is full")
        return await transact(*arguments)

    monkeypatch.setattr(hub.gateway._router._oauth._callback, "handle", marked)
    monkeypatch.setattr(leases, "LEASE_SECONDS", 2)  # A lock whose release fails has to run out.
    for step in itertools.count(1):
        flow = await hub.flow()
        callback = await flow.callback_url()
        steps_left = step
        with monkeypatch.context() as patch:
            patch.setattr(store, "_run", failing)
            page = await flow.browser.open(callback)
        in_callback.clear()
        if step == 1:  # Not even the site is known.
            assert page.status == 503 and "revoke the new entry" in page.text
            site.passwords.clear()
        else:
            assert page.status == 303 or (page.status == 503 and "error=access_denied" in page.text)
            in_url = any(each.secret == callback.query["password"] for each in site.passwords)
            assert not (in_url and "was deleted" in page.text)
        travel(1000)
        await hub.gateway.deleter.start_due()  # Its timer would add two seconds to every step.
        await until(lambda: not site.passwords)
        if steps_left > 0:
            break
    assert step > 10 and page.status == 303


async def test_with_store_and_site_both_down_the_person_is_told_to_revoke(hub, site, monkeypatch):
    async def full(*_, **__):
        raise StoreUnavailable("database or disk is full")

    flow = await hub.flow()
    callback = await flow.callback_url()
    await site.server.close()
    monkeypatch.setattr(hub.gateway.store, "write", full)
    assert "revoke the new entry" in (await flow.browser.open(callback)).text


async def test_a_paste_that_cannot_be_stored_leaves_only_the_pasted_password(hub, site, monkeypatch):
    def full(*_):
        raise StoreUnavailable("database or disk is full")

    pasted = site.add_password("admin")
    monkeypatch.setattr(passwords, "add", full)
    assert (await (await hub.flow()).decide(login="admin", password=pasted.secret)).status == 503
    assert site.passwords == [pasted]


async def test_a_kill_at_any_step_of_a_callback_strands_no_password(new_hub, site, tmp_path, travel):
    hub = new_hub({"bakery": {"url": site.url}}, data_dir=str(tmp_path / "data"))
    requests_left, interrupted = 0, []

    async def kill_on_the_way(request, php):
        nonlocal requests_left
        response = await php()
        requests_left -= 1
        if requests_left == 0:
            await hub.kill()
        return response

    def in_store(statement):
        with contextlib.closing(sqlite3.connect(tmp_path / "data" / "gateway.db")) as database, database:
            database.execute(statement)

    for step in itertools.count(1):
        await hub.spawn()
        flow = await hub.flow()
        callback = await flow.callback_url()
        requests_left, site.intercept = step, kill_on_the_way
        try:
            await flow.browser.open(callback)
            break
        except aiohttp.ClientError:
            interrupted.append((flow, callback))
        finally:
            site.intercept = None
            await hub.kill()
        in_store("DELETE FROM leases")  # Their expiry is not waited for.
        in_store("UPDATE passwords SET delete_at = 1e12")  # Nothing else talks to the site meanwhile.
    assert len(interrupted) >= 6

    await hub.start()
    for flow, callback in interrupted:
        reloaded = await flow.browser.open(callback)
        assert "no connection has come of it" in reloaded.text and "error=access_denied" in reloaded.text
    in_store("UPDATE passwords SET delete_at = 1 WHERE delete_at IS NOT NULL")
    travel(130)
    await until(lambda: not site.passwords)


async def test_a_callback_that_met_a_dead_gateway_finishes_on_reload(new_hub, site):
    hub = await new_hub({"bakery": {"url": site.url}}).spawn()
    flow = await hub.flow()
    callback = await flow.callback_url()
    await hub.kill()
    await hub.start()
    assert (await flow.browser.open(callback)).status == 303
    assert [each.secret == callback.query["password"] for each in site.passwords] == [False]
