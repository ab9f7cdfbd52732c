"""Role, policy, read-only access, rate limit and audit."""

import json
import random
from fnmatch import fnmatchcase

import pytest
from aiohttp import web

from gateway.demo.site import Ability
from gateway.store import audit
from gateway.store.database import StoreUnavailable
from tests.support import rpc_server
from tests.support.client import DISCOVER, EXECUTE, INFO
from tests.support.lab import calls

WRITE = {"ability_name": "lab/write", "parameters": {"title": "x"}}


async def refusal(client, method, **params):
    return (await client.send(method, params)).json["error"]["data"]["code"]


async def test_a_demoted_user_is_refused_everywhere(client, site, travel):
    await client.tools()
    site.users["admin"].roles = ["subscriber"]
    travel(60)
    for name, arguments in [
        ("lit-guide", {}),
        ("lit-site-status", {}),
        ("lab-read", {}),
        (DISCOVER, {}),
        (EXECUTE, WRITE),
    ]:
        assert await client.code(name, **arguments) == "lit_forbidden"
    for method in ("tools/list", "resources/list", "prompts/list", "resources/read", "prompts/get"):
        assert await refusal(client, method, uri="lab://notes", name="lab-prompt") == "lit_forbidden"
    site.fault = "maintenance"
    travel(60)
    assert await client.code("lit-guide") == "lit_forbidden"
    site.fault, site.users["admin"].roles = None, ["editor"]
    assert await client.data("lab-scalar")


async def test_with_roles_unknown_only_the_list_guide_and_status_answer(hub, client, site, travel):
    await hub.reconfigure("bakery", notes=True)
    listed = await client.tools()
    site.fault = "maintenance"
    travel(1000)
    assert await client.tools() == listed
    assert await client.result("initialize") and await client.data(EXECUTE, ability_name="lit/guide")
    assert "maintenance" in (await client.data("lit-site-status"))["adapter"]["hint"]
    for name in ("lab-read", "lit-notes-list", DISCOVER):
        assert await client.code(name) == "lit_site_unavailable"


async def test_a_blocked_user_is_cut_off_and_cannot_sign_in_again(hub, client, site):
    await hub.reconfigure(blocked_users=["Admin@Site.example"])
    assert await client.status() == 401
    assert (await client.flow.refresh(client.refresh_token)).json["error"] == "invalid_grant"
    flow = await hub.flow()
    assert "blocked" in (await flow.browser.open(await flow.callback_url())).text
    assert len(site.passwords) == 1


async def test_a_denied_ability_is_hidden_and_barred_in_every_spelling(hub, client, site):
    await client.tools()
    await hub.reconfigure("bakery", abilities={"deny": ["LAB-write", "lit/*", "mcp-*"]})
    tools = await client.tools()
    assert "lab-write" not in tools and [name for name in tools if name.startswith("lit-")] == [
        "lit-guide",
        "lit-site-status",
    ]
    assert "lab/write" not in str(await client.data(DISCOVER))
    assert await client.code("lab-write", title="x") == await client.code(EXECUTE, **WRITE) == "lit_forbidden"
    assert await client.code(INFO, ability_name="lab/write") == "lit_forbidden"
    for spelling in (" lab/write", "lab/write\n", "LAB/WRITE", "lab-write", "lab//write", "lab/write\x00"):
        assert await client.code(EXECUTE, **WRITE | {"ability_name": spelling}) == "lit_not_found"
    assert await client.code(f" {EXECUTE}", **WRITE) == "lit_not_found"
    nested = {"name": "lab-read", "arguments": {}, "params": {"name": EXECUTE, "arguments": WRITE}}
    assert "title" in (await client.result("tools/call", **nested))["structuredContent"]
    assert site.written == []


async def test_a_meta_tool_offered_as_an_ability_is_not_a_way_round(client, site):
    site.abilities.append(Ability("mcp-adapter/execute-ability", "", lambda _: {}))
    assert (
        await client.code(EXECUTE, ability_name="mcp-adapter/execute-ability", parameters=WRITE)
        == "lit_not_found"
    )


async def test_policy_covers_resources_prompts_and_a_custom_servers_tools(hub_for, site):
    hub = await hub_for(
        site, endpoint="lab/mcp", abilities={"deny": ["lab/resource", "lab/prompt", "lab/write"]}
    )
    client = await hub.connect()
    assert (
        (await client.result("resources/list"))["resources"]
        == (await client.result("prompts/list"))["prompts"]
        == []
    )
    assert await refusal(client, "resources/read", uri="lab://notes") == "lit_forbidden"
    assert await refusal(client, "resources/read", uri=" lab://notes") == "lit_not_found"
    assert (
        await refusal(client, "prompts/get", name="lab-prompt")
        == await client.code("lab-write")
        == "lit_forbidden"
    )


async def test_a_template_is_no_way_to_a_barred_resource(hub_for, site):
    methods = {
        "resources/list": lambda _: {"resources": [{"uri": "lab://files/pay", "name": "salaries"}]},
        "resources/templates/list": lambda _: {
            "resourceTemplates": [{"uriTemplate": "lab://files/{name}", "name": "files"}]
        },
        "resources/read": lambda params: {"contents": [{"text": params["uri"]}]},
    }
    rpc_server.install(site, methods, capabilities=["resources"])
    client = await (await hub_for(site, endpoint=rpc_server.ROUTE, abilities={"deny": "salaries"})).connect()
    assert (await client.result("resources/read", uri="lab://files/menu"))["contents"][0][
        "text"
    ] == "lab://files/menu"
    for uri in ("lab://files/pay", "lab://files/PAY", "lab://files/p%61y?x", "lab://files/pay/"):
        assert await refusal(client, "resources/read", uri=uri) == "lit_forbidden"


@pytest.mark.parametrize("chosen_by", ["user", "site"])
async def test_read_only_access_admits_what_is_annotated_as_reading(hub, site, chosen_by):
    site.abilities.append(Ability("lab/unknown", "", lambda _: {}, readonly=None))
    client = await hub.connect(access="read" if chosen_by == "user" else "full")
    await hub.reconfigure("bakery", read_only=chosen_by == "site")
    assert all(tool["annotations"]["readOnlyHint"] for tool in (await client.tools()).values())
    assert "lab/unknown" not in str(await client.data(DISCOVER))
    assert await client.data("lab-read") and await client.result("resources/read", uri="lab://notes")
    for name, arguments in [
        ("lab-write", {"title": "x"}),
        (EXECUTE, WRITE),
        ("lab-unknown", {}),
        ("lit-content-create", {}),
    ]:
        assert await client.code(name, **arguments) == "lit_forbidden"
    assert site.written == []
    refreshed = await client.flow.refresh(client.refresh_token, scope="mcp")
    assert refreshed.json["scope"] == ("mcp:read" if chosen_by == "user" else "mcp")


async def test_a_read_only_site_offers_no_choice_and_grants_no_more(hub_for, site):
    flow = await (await hub_for(site, read_only=True)).flow()
    assert 'value="full"' not in (await flow.consent_page()).text
    assert (await flow.exchange(await flow.code(access="full"))).json["scope"] == "mcp:read"


async def test_for_any_policy_what_is_shown_is_what_can_be_called(hub, site):
    rng = random.Random(5)
    names = [
        f"{space}/{verb}" for space in ("shop", "shop-x", "seo") for verb in ("list", "x-list", "delete-all")
    ]
    site.abilities = [
        Ability(name, "", lambda _, name=name: {"ran": name}, rng.choice([True, False, None]))
        for name in names
    ]
    patterns = [
        "*",
        "shop/*",
        "shop-*",
        "*/delete-*",
        "*list",
        "SEO/?ist",
        "shop/x-list",
        "[st]*-x*",
        "nothing",
    ]
    client = await hub.connect()
    await hub.reconfigure("bakery", content=False, rate_limit="100000/minute")
    outcomes = set()

    def matches(name, globs):
        return any(fnmatchcase(name.replace("/", "-"), glob.lower().replace("/", "-")) for glob in globs)

    def is_allowed(name, globs):
        return any(
            fnmatchcase(name, glob.lower()) if "/" in glob else matches(name, [glob]) for glob in globs
        )

    for _ in range(40):
        rules = {key: rng.sample(patterns, rng.randrange(4)) for key in ("allow", "deny", "direct")}
        read_only = rng.random() < 0.3
        await hub.reconfigure(
            "bakery", abilities=rules | {"max_direct": rng.choice([0, 2, 40])}, read_only=read_only
        )
        discovered = {each["name"] for each in (await client.data(DISCOVER))["abilities"]}
        for ability in site.abilities:
            expected = is_allowed(ability.name, rules["allow"]) and not matches(ability.name, rules["deny"])
            expected = expected and (ability.readonly is True or not read_only)
            ran = not (await client.call(EXECUTE, ability_name=ability.name))["isError"]
            described = not (await client.call(INFO, ability_name=ability.name))["isError"]
            assert (ability.name in discovered) == ran == described == expected, (rules, ability.name)
            direct = await client.send("tools/call", {"name": ability.name.replace("/", "-")})
            assert expected or '"ran"' not in direct.text
            outcomes.add(expected)
        for name in list(await client.tools())[2:-3]:
            assert (await client.data(name))["ran"] in discovered
    assert outcomes == {True, False}


async def test_each_grant_has_its_own_rate_limit(hub, client, travel):
    await hub.reconfigure("bakery", rate_limit="2/minute")
    await client.data("lit-guide")
    await client.data("lab-read")
    error = await client.error(EXECUTE, **WRITE)
    assert error["code"] == "lit_rate_limited" and "2/minute" in error["message"]
    assert await (await hub.connect()).data("lab-read")
    travel(60)
    assert await client.data("lab-read")


async def test_the_audit_trail_has_names_but_no_values(hub, client):
    await client.send(
        "tools/call",
        {"name": EXECUTE, "arguments": WRITE | {"parameters": {"title": "private"}}},
        {"Mcp-Session-Id": "s1"},
    )
    await client.call("lab-wp-error")
    await client.error("no\x1b[2Jsuch")
    await client.flow.post("revoke", token=client.token)
    await hub.gateway.audit.flush()
    entries = (await hub.gateway.store.read(audit.find, None))[::-1]
    assert [(e.event, e.ability, e.arguments, e.outcome) for e in entries] == [
        ("sign_in", "", "", "ok"),
        ("call", "lab/write", "title", "ok"),
        ("call", "lab/wp-error", "", "tool_error"),
        ("call", "no [2Jsuch", "", "lit_not_found"),
        ("revocation", "", "", "revoked_by_client"),
    ]
    assert {(e.site, e.login, e.client) for e in entries} == {("bakery", "admin", "Test client")}
    assert entries[1].session == "s1" and entries[1].duration_ms > 0 and "private" not in str(entries)


async def test_a_write_that_cannot_be_audited_is_not_sent(hub, client, site, monkeypatch):
    await client.tools()

    async def fail(*_):
        raise StoreUnavailable("disk full")

    monkeypatch.setattr(hub.gateway.store, "write", fail)
    assert "database" in (await client.error("lab-write", title="unrecorded"))["message"]
    assert calls(site, "unrecorded") == []
    assert await client.data("lab-read")
    monkeypatch.undo()
    await hub.gateway.audit.flush()
    assert [entry.change for entry in await hub.gateway.store.read(audit.find, None) if entry.writes] == [""]


async def test_an_ability_is_in_the_audit_trail_before_the_site_gets_it(hub, client, site):
    await client.tools()
    outcomes = []

    async def look(request, php):
        if b"recorded first" in await request.read():
            entries = (await hub.cli("audit", "--json")).json
            outcomes.extend(each["outcome"] for each in entries if each["ability"] == "lab/write")
        return await php()

    site.intercept = look
    await client.data("lab-write", title="recorded first")
    assert outcomes == ["started"]


async def test_a_fault_of_ours_is_neutral_and_traceable(client, monkeypatch, capsys):
    monkeypatch.setattr("gateway.tools.guides.read", lambda _: {}["secret detail"])
    reply = await client.send("tools/call", {"name": "lit-guide"})
    request_id, logged = reply.headers["X-Request-Id"], capsys.readouterr().err
    assert "lit_internal_error" in reply.text and request_id in reply.text and "KeyError" not in reply.text
    assert request_id in logged and "KeyError" in logged and "secret detail" not in logged


async def test_every_template_that_fits_is_judged_and_a_uri_cannot_allow_itself(hub_for, site):
    templates = [
        {"uriTemplate": "wp://site/{slug}", "name": "pages"},
        {"uriTemplate": "wp://site/customers/{id}", "name": "customers"},
    ]
    methods = {
        "resources/templates/list": lambda _: {"resourceTemplates": templates},
        "resources/read": lambda _: {},
    }
    rpc_server.install(site, methods, capabilities=["resources"])
    hub = await hub_for(site, endpoint=rpc_server.ROUTE, abilities={"deny": "customers"})
    client = await hub.connect()
    assert await client.result("resources/read", uri="wp://site/home") == {"contents": []}
    assert await refusal(client, "resources/read", uri="wp://site/%63ustomers/7") == "lit_forbidden"
    await hub.reconfigure("bakery", abilities={"allow": "*/get-*"})
    assert await refusal(client, "resources/read", uri="wp://site/home#/get-") == "lit_forbidden"


async def test_an_allowed_namespace_does_not_reach_its_neighbour(hub_for, site):
    names = ("shop/list", "shop/admin-list", "shop-admin/refund-all")
    site.abilities = [Ability(name, "", lambda _, name=name: {"ran": name}) for name in names]
    client = await (await hub_for(site, abilities={"allow": "shop/*"})).connect()
    assert [name for name in await client.tools() if name.startswith("shop")] == [
        "shop-admin-list",
        "shop-list",
    ]
    assert await client.data("shop-admin-list") == {"ran": "shop/admin-list"}
    assert await client.code("shop-admin-refund-all") == "lit_forbidden"
    assert await client.code(EXECUTE, ability_name="shop-admin/refund-all") == "lit_forbidden"


async def test_a_stale_annotation_admits_nothing(hub, site, travel):
    async def no_discovery(request, php):
        return web.Response(status=500) if DISCOVER.encode() in await request.read() else await php()

    client = await hub.connect(access="read")
    assert await client.data("lab-read")
    site.intercept = no_discovery
    travel(600)
    assert await client.data("lab-read")
    site.seen.clear()
    travel(301)
    assert "15 minutes" in (await client.error("lab-read"))["message"]
    assert await client.code(EXECUTE, ability_name="lab/read") == "lit_site_unavailable"
    assert calls(site, EXECUTE) == []
    site.intercept = None
    travel(11)
    assert await client.data("lab-read")


async def test_a_token_at_another_site_is_logged_once_with_both(new_hub, site, stand_in, capsys):
    hub = await new_hub({"bakery": {"url": site.url}, "choir": {"url": (await stand_in()).url}}).start()
    client = await hub.connect()
    client.url = hub.connector("choir")
    assert await client.status() == await client.status() == 401
    (line,) = (
        json.loads(line) for line in capsys.readouterr().err.splitlines() if "another_connector" in line
    )
    assert (line["site"], line["token_site"], line["user"]) == ("choir", "bakery", "admin")


async def test_the_adapters_denial_of_a_resource_or_prompt_is_a_refusal(hub_for, site):
    def deny(_):
        raise rpc_server.Failure(-32008, "Permission denied")

    methods = {
        "resources/list": lambda _: {"resources": [{"uri": "lab://pay", "name": "pay"}]},
        "prompts/list": lambda _: {"prompts": [{"name": "pay"}]},
        "resources/read": deny,
        "prompts/get": deny,
    }
    rpc_server.install(site, methods, capabilities=["resources", "prompts"])
    client = await (await hub_for(site, endpoint=rpc_server.ROUTE)).connect()
    assert await refusal(client, "resources/read", uri="lab://pay") == "lit_forbidden"
    assert await refusal(client, "prompts/get", name="pay") == "lit_forbidden"


async def test_a_custom_servers_tool_is_in_a_namespace_only_where_the_site_says_so(hub_for, site):
    names = ["shop/admin-list", "shop-admin/refund", "shop/not-in-rest", "shop/a-b", "lit-x/y", "seo/get-one"]
    site.abilities = [Ability(name, "", lambda _: {"ok": True}) for name in names]
    site.custom_servers = {"lab/mcp": names}

    async def core(request, php):
        if "wp-abilities" not in request.query_string:
            return await php()
        return web.json_response([{"name": name} for name in [*names[:2], "shop/a-b", "shop-a/b"]])

    site.intercept = core
    hub = await hub_for(site, endpoint="lab/mcp", abilities={"allow": ["shop/*", "lit/*", "seo/get-one"]})
    client = await hub.connect()
    tools = await client.tools()
    assert {name.replace("/", "-") for name in names} & tools.keys() == {"shop-admin-list", "seo-get-one"}
    assert await client.data("shop-admin-list") and await client.data(
        "lit-content-create", type="post", title="x"
    )
    assert await client.code("shop-admin-refund") == await client.code("lit-x-y") == "lit_forbidden"
    await hub.reconfigure("bakery", abilities={"allow": ["shop-*", "lab/*"]})
    assert await client.data("shop-not-in-rest")
    assert await refusal(client, "prompts/get", name="lab-prompt") == "lit_forbidden"
