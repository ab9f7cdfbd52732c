"""The commands, run as an operator runs them."""

import json
from dataclasses import replace

from gateway.store.keyring import key_id_of
from tests.support.client import Client
from tests.support.commands import COMMAND, lit_gateway, run
from tests.support.net import free_port, until


async def test_init_add_list_and_check(site, stand_in, tmp_path):
    def command(*arguments):
        return lit_gateway(*arguments, cwd=tmp_path)

    assert (await command("check")).status == 2
    assert [(await command("init")).status for _ in range(2)] == [0, 2]
    stock, closed = await stand_in(adapter=None), await stand_in(passwords_on=False)
    added = await command(
        "sites", "add", f"{site.url}/wp-admin/", stock.url, closed.url, "--roles", "administrator,Editor"
    )
    assert (
        added.status == 1
        and "Wordfence" in added.out
        and "Added site: http://127.0.0.1:8080/sites/site/mcp" in added.out
    )
    assert "there already" in (await command("sites", "add", site.url)).out
    listed = (await command("sites", "list", "--json")).json
    assert [(each["id"], each["url"], each["name"]) for each in listed] == [
        ("site", site.url, site.name),
        ("site-2", stock.url, site.name),
    ]
    assert listed[0]["allowed_roles"] == ["administrator", "editor"]
    assert "# The database and the key file" in (tmp_path / "config/sites.yaml").read_text()
    assert (
        await run(*COMMAND, "check", env={"LIT_GATEWAY_CONFIG": str(tmp_path / "config/sites.yaml")})
    ).status == 0


async def test_serve_site_needs_no_file(new_hub, site, tmp_path):
    hub = new_hub({})
    await hub.spawn(
        [*COMMAND, "serve", "--site", site.url, "--listen", f"127.0.0.1:{hub.port}", "--roles", "editor"],
        tmp_path,
    )
    assert await (await hub.connect("site", "editor")).data("lab-scalar")
    assert hub.connector("site") in hub.log.read_text()


async def test_a_broken_config_or_a_missing_or_foreign_key_stops_the_start(new_hub, hub, client, tmp_path):
    async def refusal(stopped):
        ran = await stopped.cli("serve")
        assert ran.status == 2 and "Traceback" not in ran.err
        return ran.err

    assert "Cannot listen" in await refusal(hub)
    assert "sites.a.url" in await refusal(new_hub({"a": {}}))
    assert "not reachable" in await refusal(
        new_hub({}, database_url=f"postgresql://lit:hunter2@127.0.0.1:{free_port()}/x")
    )
    named = new_hub({}, data_dir="other", keys_file="named.json")
    assert "keys rotate" in await refusal(named)
    assert (await named.cli("keys", "rotate")).status == 0
    assert "lacks a key" in await refusal(new_hub({}, keys_file="named.json"))
    (tmp_path / "data/keys.json").unlink()
    assert "is missing" in await refusal(new_hub({}))


async def test_token_prints_only_a_token_whose_grant_ends_with_it(hub, site, travel):
    pasted = site.add_password("admin")
    ran = await hub.cli(
        "token", "bakery", "--user", "admin", "--ttl", "10m", "--read-only", stdin=pasted.secret + "\n"
    )
    client = Client(hub.http, hub.connector(), ran.out.removesuffix("\n"))
    assert await client.data("lab-read") and await client.code("lab-write", title="x") == "lit_forbidden"
    assert [
        (each["client"], each["access"]) for each in (await hub.cli("grants", "list", "--json")).json
    ] == [("cli", "read")]
    travel(602)
    assert await client.status() == 401
    await until(lambda: site.passwords == [pasted])
    refused = await hub.cli(
        "token", "bakery", "--user", "subscriber", stdin=site.add_password("subscriber").secret
    )
    assert (refused.status, refused.out) == (1, "") and "allowed_roles" in refused.err


async def test_revoking_a_user_covers_all_sites_and_reports_what_is_left(new_hub, site, stand_in):
    choir = await stand_in()
    sites = {"bakery": {"url": site.url}, "choir": {"url": choir.url}}
    hub = await new_hub(sites, defaults={"allowed_roles": "administrator, editor"}).start()
    leaving, staying = [await hub.connect(name, "editor") for name in sites], await hub.connect()
    assert [await client.status() for client in leaving] == [200, 200]
    assert (await hub.cli("grants", "revoke")).status == 2
    choir.fault = "maintenance"
    ran = await hub.cli("grants", "revoke", "--user", "Editor@site.example", "--json")
    (left,) = ran.json["undeleted"]
    assert (ran.status, ran.json["revoked"], left["password"]) == (1, 2, choir.passwords[0].name)

    async def are_out():
        return [await client.status() for client in leaving] == [401, 401]

    await until(are_out)
    assert await staying.status() == 200 and len(site.passwords) == 1
    choir.fault = None
    assert (await hub.cli("grants", "revoke", "--pending")).status == 0 and choir.passwords == []


async def test_audit_filters_and_foreign_text_stays_text_in_the_terminal(hub):
    client_id = (await hub.register(client_name="[red]\x1b]0;x\x07App")).json["client_id"]
    await (await (await hub.flow(client_id=client_id)).finish("editor")).data("lab-write", title="x")
    await hub.connect()
    await hub.gateway.audit.flush()
    entries = (await hub.cli("audit", "--site", "bakery", "--user", "EDITOR", "--since", "1h", "--json")).json
    assert [(e["event"], e["ability"], e["arguments"]) for e in entries] == [
        ("sign_in", "", []),
        ("call", "lab/write", ["title"]),
    ]
    assert (await hub.cli("audit", "--since", "2999-01-01", "--json")).json == []
    assert "--since: expected a date" in (await hub.cli("audit", "--since", "31.03.2026")).err
    for command in (["audit"], ["grants", "list"]):
        table = (await hub.cli(*command)).out
        assert "[red]" in table and "\x1b" not in table


async def test_rotating_keys_signs_nobody_out(hub, client, tmp_path):
    flow = await hub.flow()
    open_form = await flow.consent_page()
    successor = (await client.flow.refresh(client.refresh_token)).json["refresh_token"]
    assert "resealed 1 password" in (await hub.cli("keys", "rotate")).out
    assert await client.data("lab-scalar")
    assert (await flow.browser.submit(open_form, decision="approve")).status == 303
    repeated = (await client.flow.refresh(client.refresh_token)).json
    assert repeated["refresh_token"] == successor and key_id_of(repeated["access_token"]) != key_id_of(
        client.token
    )

    await hub.cli("keys", "retire")
    assert len(json.loads((tmp_path / "data/keys.json").read_text())["keys"]) == 1
    await hub.gateway.grants.sync()
    assert await client.status() == 401
    await hub.stack.aclose()
    await hub.start()
    assert await replace(client, token=(await client.flow.refresh(successor)).json["access_token"]).data(
        "lab-scalar"
    )


async def test_output_is_utf8_in_any_locale(new_hub):
    hub = await new_hub({"bakery": {"url": "https://bakery.example", "name": "Bäckerei"}}).start()
    arguments = ("sites", "list", "--json", "--config", hub.path)
    assert (await run(*COMMAND, *arguments, env={"PYTHONIOENCODING": "ascii"})).json[0]["name"] == "Bäckerei"
