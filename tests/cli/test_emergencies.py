"""The commands when something is already wrong."""

from sqlalchemy import update

from gateway.store import passwords, tables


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
