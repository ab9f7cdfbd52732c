"""The commands, run as an operator runs them."""

import json
from dataclasses import replace

import aiohttp
import pytest
from aiohttp import web

from gateway.ops.doctor import examine
from gateway.store.keyring import key_id_of
from tests.support.client import Client
from tests.support.hub import COMMAND, run
from tests.support.net import certificate, free_port, until


async def test_init_add_list_and_check(site, stand_in, tmp_path):
    def command(*arguments):
        return run(*COMMAND, *arguments, cwd=tmp_path)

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


async def test_the_doctor_tells_the_causes_apart(new_hub, stand_in, serve, tmp_path):
    def always(**response):
        async def handler(_):
            return web.Response(**response)

        return serve(handler)

    sites = {
        "tls": (await stand_in(ssl=certificate(tmp_path)[2])).url,
        "unreachable": f"http://127.0.0.1:{free_port()}",
        "redirect": await always(status=301, headers={"Location": "https://www.site.example/"}),
        "firewall": await always(status=403, text="<html>Blocked</html>"),
        "not_wordpress": await always(text="<html>Parked</html>"),
        "server_error": await always(status=500, text="<h1>Internal Server Error</h1>"),
        "rest_locked": (await stand_in(rest_locked=True)).url,
        "application_passwords_off": (await stand_in(passwords_on=False)).url,
        "adapter_missing": (await stand_in(adapter=None)).url,
        "maintenance": (await stand_in(fault="maintenance")).url,
        "php_error": (await stand_in(fault="fatal")).url,
    }
    healthy = await stand_in()
    config = {code.replace("_", "-"): {"url": url} for code, url in sites.items()}
    config |= {
        "wrong-endpoint": {"url": healthy.url, "endpoint": "mcp/typo"},
        "healthy": {"url": healthy.url},
    }
    hub = new_hub(config)
    ran = await hub.cli("doctor", "--json")
    reports = {report["site"]: report for report in ran.json}
    for name in config.keys() - {"healthy"}:
        assert [finding["code"] for finding in reports[name]["findings"]] == [name.replace("-", "_")]
    assert "mcp/mcp-adapter-default-server" in reports["wrong-endpoint"]["findings"][0]["fix"]
    assert (
        ran.status == 1 and "--user" in reports["healthy"]["skipped"][0] and reports["public_url"]["skipped"]
    )

    told = (await hub.cli("doctor", "maintenance", "adapter-missing")).out
    assert "maintenance: PROBLEM" in told and "adapter-missing: minor findings" in told
    assert "None is needed for editing content" in told

    secret = healthy.add_password("admin").secret
    assert (await hub.cli("doctor", "--user", "admin", stdin=secret)).status == 2
    as_user = await hub.cli("doctor", "healthy", "--user", "admin", "--json", stdin=secret)
    facts = as_user.json[0]["facts"]
    assert (as_user.status, facts["tools"], facts["abilities"]) == (0, 3, 14) and facts["latency_ms"] >= 0
    assert healthy.sessions == {} and len(healthy.passwords) == 1


async def test_another_programs_json_404_is_not_a_locked_rest_api(new_hub, serve):
    async def api(_):
        return web.json_response({"code": "ResourceNotFound", "message": "/ does not exist"}, status=404)

    fleet = (await new_hub({"a": {"url": await serve(api)}}).start()).gateway.fleet
    assert [each.code for each in (await examine(fleet, fleet.enabled["a"])).findings] == ["not_wordpress"]


async def test_the_doctor_names_dns(new_hub, monkeypatch):
    async def no_such_host(*_, **__):
        raise OSError(None, "Domain name not found")

    monkeypatch.setattr(aiohttp.resolver.DefaultResolver, "resolve", no_such_host)
    fleet = (await new_hub({"a": {"url": "a.invalid"}}).start()).gateway.fleet
    assert [finding.code for finding in (await examine(fleet, fleet.enabled["a"])).findings] == ["dns"]


@pytest.mark.parametrize(
    ("kept", "codes"),
    [("/nothing", []), ("/.well-known/", ["well_known_intercepted"]), ("/", ["public_url_unreachable"])],
)
async def test_the_doctor_checks_the_public_url(new_hub, serve, http, kept, codes):
    async def front(request):
        if request.path.startswith(kept):
            return web.Response(status=404)
        async with http.request(request.method, f"http://127.0.0.1:{hub.port}{request.path}") as reply:
            return web.Response(status=reply.status, body=await reply.read())

    hub = await new_hub({}, public_url=await serve(front)).start()
    assert [finding["code"] for finding in (await hub.cli("doctor", "--json")).json[0]["findings"]] == codes


async def test_output_is_utf8_in_any_locale(new_hub, monkeypatch):
    hub = await new_hub({"bakery": {"url": "https://bakery.example", "name": "Bäckerei"}}).start()
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert (await hub.cli("sites", "list", "--json")).json[0]["name"] == "Bäckerei"
