"""The staff connector's list, and the three fleet tools."""

import asyncio
import itertools
import json

import pytest

from gateway.common.levels import Level
from gateway.wordpress import versions
from tests.support.agency import account, down, token_client
from tests.support.client import MODERN, fetch
from tests.support.hub import STAFF


def install(wordpress, folder, version):
    plugin = wordpress.root / "wp-content" / "plugins" / folder
    plugin.mkdir(exist_ok=True)
    (plugin / "main.php").write_text(f"<?php\n/*\nPlugin Name: Forms & More\nVersion: {version}\n*/")


async def test_without_staff_there_is_no_such_connector(hub_for, site):
    hub = await hub_for(site)
    for path in ("/staff", "/staff/mcp", "/.well-known/oauth-protected-resource/staff/mcp"):
        assert (await hub.get(path)).status == 404
    assert (await (await hub.flow(STAFF)).consent_page()).location.query["error"] == "invalid_target"


@pytest.mark.parametrize("revision", ["2025-03-26", "2025-06-18", "2025-11-25", MODERN])
async def test_every_revision_is_served(staff_hub, site, email, revision):
    hub = await staff_hub({"bakery": site}, enrolled=False)
    challenge = (await fetch(hub.http, "POST", hub.connector(STAFF))).headers["WWW-Authenticate"]
    assert (await fetch(hub.http, "GET", challenge.split('"')[1])).json["resource"] == hub.connector(STAFF)
    kim = await token_client(hub, email)
    kim.revision = revision
    greeting = await kim.result("server/discover" if revision == MODERN else "initialize")
    assert "lit-fleet-sites" in greeting["instructions"] and len(greeting["instructions"]) < 2000
    assert (await kim.result("prompts/list"))["prompts"] == []
    assert (await kim.data("lit-fleet-sites"))["total"] == 1
    assert (await kim.error("lit-guide"))["fields"] == {"site": "is required"}


async def test_the_list_does_not_grow_with_the_sites(patient_hub, site, email):
    hub = await patient_hub({"bakery": site}, enrolled=False)
    hub.rules["sites"] = ["bakery", "tag:shop"]
    kim = await token_client(hub, email)
    few = await kim.tools()
    more = {f"s{n}": {"url": f"{site.url}/s{n}", "tags": ["shop" if n % 2 else "other"]} for n in range(1400)}
    await hub.reconfigure(sites=hub.settings["sites"] | more)
    assert await kim.tools() == few and site.seen == []
    assert all(
        ("site" in tool["inputSchema"].get("required", ())) != name.startswith("lit-fleet")
        for name, tool in few.items()
    )
    first = await kim.data("lit-fleet-sites")
    second = await kim.data("lit-fleet-sites", page=first["next_page"])
    assert len({each["id"] for each in first["sites"] + second["sites"]}) == first["total"] == 701
    assert (await kim.data("lit-fleet-sites", query="tag:other"))["total"] == 0
    reader = await token_client(hub, email, Level.READ)
    assert all(tool["annotations"]["readOnlyHint"] for tool in (await reader.tools()).values())

    # 500 sites that each have something to say.
    reply = await kim.call("lit-fleet-call", sites=["*"], tool="lit-guide")
    assert len(reply["content"][0]["text"]) <= 45_000 and reply["structuredContent"]["next_page"] == 2
    assert [each["error"]["code"] for each in reply["structuredContent"]["results"]] == [
        "lit_needs_account"
    ] * 500


async def test_which_sites_run_a_plugin_below_a_version(patient_hub, front, wp, choir, new_wp, email, travel):
    shop = new_wp()
    install(choir, "forms", "1.9.3")
    install(shop, "forms", "1.10")
    flaky = await front(shop)
    hub = await patient_hub({"bakery": wp, "choir": choir, "shop": flaky}, role="author")
    await hub.reconfigure(sites=hub.settings["sites"] | {"new": {"url": f"{wp.url}/new"}})
    kim = await token_client(hub, email)

    async def below(version, **more):
        found = await kim.data("lit-fleet-inventory", plugin="forms", below=version, **more)
        return [each["site"] for each in found["sites"]], [each["site"] for each in found["unknown"]]

    assert await below("1.10") == (["choir"], ["new"])
    seen = choir.requests_seen()
    found = (await kim.data("lit-fleet-inventory", plugin="forms & more"))["sites"][0]
    assert found["plugins"] == [
        {"plugin": "forms/main", "name": "Forms & More", "version": "1.9.3", "active": False}
    ]
    assert "Similar: forms" in (await kim.data("lit-fleet-inventory", plugin="form"))["note"]
    assert choir.requests_seen() == seen and account(choir, email) is None
    real = choir.php("return [get_bloginfo('version'), phpversion(), get_stylesheet()];")
    assert [found["wordpress"], found["php"], found["theme"]["name"]] == real

    install(choir, "forms", "2.0")
    assert await below("2.0") == (["choir", "shop"], ["new"])
    assert await below("2.0", refresh=True) == (["shop"], ["new"])
    install(choir, "forms", "2.0-beta1")
    flaky.trouble = down
    travel(86400)
    assert await below("2.0") == (["choir", "shop"], ["shop", "new"])


def test_versions_compare_as_in_php(wp):
    spellings = "1 1.0 1.0.0 1.0.1 1.10 1.9 01.2 1.2 2.0-dev 2.0a1 2.0-alpha 2.0-beta2 2.0b10 2.0-RC1 2.0rc2 2.0 2.0-pl1 2.0.0.1 2.0-hotfix 2.0-Beta v2.0 2_0+5 20240101"
    pairs = list(itertools.product([*spellings.split(), ""], repeat=2))
    in_php = wp.php(
        "return array_map(fn ($pair) => version_compare($pair[0], $pair[1], '<'), $args[0]);", pairs
    )
    assert [
        pair
        for pair, less in zip(pairs, in_php, strict=True)
        if (versions.key(pair[0]) < versions.key(pair[1])) != less
    ] == []


async def test_each_site_has_its_own_outcome(patient_hub, front, wp, choir, email):
    slow = await front(choir)
    hub = await patient_hub({"bakery": wp, "choir": slow})
    kim = await token_client(hub, email)

    async def outcomes(*sites, **more):
        ask = {"tool": "lit-content-get", "arguments": {"type": "post", "id": 1}}
        found = (await kim.data("lit-fleet-call", sites=sites, **ask, **more))["results"]
        return [
            (each["site"], each["error"]["code"] if "error" in each else each["result"]["id"])
            for each in found
        ]

    assert await outcomes("*") == [("bakery", 1), ("choir", 1)]
    slow.trouble = lambda *_: asyncio.Event().wait()
    # The short limits are only for the site that never answers, so no real site has to be quick.
    assert await asyncio.wait_for(outcomes("choir", timeout=1), 60) == [("choir", "lit_site_unavailable")]
    await hub.reconfigure("choir", timeout=1)
    assert await outcomes("*", "bakery", "nowhere") == [
        ("bakery", 1),
        ("choir", "lit_site_unavailable"),
        ("nowhere", "lit_not_found"),
    ]


async def test_a_fan_out_proposes_but_never_writes(patient_hub, wp, choir, email):
    sites = {"bakery": wp, "choir": choir}
    kim = await token_client(await patient_hub(sites), email)
    posts = {
        name: site.save_post(post_content=f"Write to {email}", post_status="publish")
        for name, site in sites.items()
    }
    create = {"type": "post", "title": email}
    for tool, arguments in (
        ("lit-content-create", create),
        ("lit-content-create", create | {"propose": False}),
        (
            "mcp-adapter-execute-ability",
            {"ability_name": "lit/content-create", "parameters": json.dumps(create)},
        ),
    ):
        found = (await kim.data("lit-fleet-call", sites=["*"], tool=tool, arguments=arguments))["results"]
        assert [each["error"]["message"][:37] for each in found] == [
            "lit-fleet-call only reads and propose"
        ] * 2

    replace = {"replace": [{"old": email, "new": "the office"}], "types": ["post"]}
    found = (await kim.data("lit-fleet-call", sites=["*"], tool="lit-content-replace", arguments=replace))[
        "results"
    ]
    assert [each["result"]["state"] for each in found] == ["proposed"] * 2
    change = found[1]["result"]["change"]
    assert await kim.code("lit-changes-apply", site="bakery", change=change) == "lit_not_found"
    fanned = await kim.data(
        "lit-fleet-call", sites=["choir"], tool="lit-changes-apply", arguments={"change": change}
    )
    assert fanned["results"][0]["error"]["code"] == "lit_forbidden"
    await kim.data("lit-changes-apply", site="choir", change=change)
    assert [site.post(posts[name])["post_content"] for name, site in sites.items()] == [
        f"Write to {email}",
        "Write to the office",
    ]


async def test_a_site_check_runs_on_many_sites(patient_hub, new_wp, email):
    sites = {"bakery": new_wp(theme="classic"), "choir": new_wp(theme="classic")}
    sites["choir"].save_post(post_content='<a href="/no-such-page/">Concerts</a>', post_status="publish")
    kim = await token_client(await patient_hub(sites), email)
    found = (await kim.data("lit-fleet-call", sites=["*"], tool="lit-site-check"))["results"]
    broken = {each["site"]: [problem["url"] for problem in each["result"]["problems"]] for each in found}
    assert broken == {"bakery": [], "choir": [f"{sites['choir'].url}/no-such-page/"]}
