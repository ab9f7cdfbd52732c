"""Seeded garbage in every direction: it never yields a 500, an internal error or a traceback."""

import copy
import json
import random
from urllib.parse import urlencode

import pytest
from aiohttp import web
from yarl import URL

from gateway.demo import examples
from tests.support.client import DISCOVER, EXECUTE, INFO, IO, MODERN, REDIRECT, fetch
from tests.support.lab import lab_site

ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    2**63,
    10**30,
    "",
    " ",
    "\x00",
    "\ud800",
    "é\n",
    '"\\',
    "../x",
    "x" * 3000,
    "https://[",
    "http://[]@",
    "%zz",
]
ODD += [[], {}, [[]], [None], {"": None}, [{}], {"type": []}, ["a", 1], {"raw": 1}]
CALLS = [
    ("lit-guide", {"topic": "overview"}),
    ("lit-site-status", {}),
    ("lab-write", {"title": "x"}),
    (EXECUTE, {"ability_name": "lab/echo", "parameters": {"text": "x"}}),
    (INFO, {"ability_name": "lab/write"}),
    (DISCOVER, {}),
    ("lit-notes-create", {"title": "t", "content": "c", "tags": ["x"]}),
    ("lit-notes-list", {"search": "c", "limit": 3}),
    ("lit-content-search", {"query": "Proben"}),
    ("lit-content-get", {"type": "page", "id": 1}),
    (
        "lit-content-create",
        {"type": "post", "title": "t", "terms": {"tags": ["a"]}, "fields": {"footnotes": "x"}},
    ),
    ("lit-media-upload", {"filename": "a.png", "alt": "a", "data": "AAAA"}),
    ("lit-events-list", {"start_date": "2020-01-01"}),
    (
        "lit-events-create",
        {"title": "t", "start_date": "2030-01-01", "end_date": "2030-01-02", "all_day": True},
    ),
]
REQUESTS = [("tools/call", {"name": name, "arguments": arguments}) for name, arguments in CALLS]
REQUESTS += [(method, {}) for method in ("initialize", "tools/list", "resources/list", "prompts/list")]
REQUESTS += [
    ("resources/read", {"uri": "lab://notes"}),
    ("prompts/get", {"name": "lab-prompt", "arguments": {"topic": "x"}}),
]


def mutated(rng, value):
    """The value with one part, anywhere in it, replaced or removed."""
    holder = [copy.deepcopy(value)]
    places, pending = [], [holder]
    while pending:
        parent = pending.pop()
        for key in range(len(parent)) if isinstance(parent, list) else parent:
            places.append((parent, key))
            if isinstance(parent[key], dict | list):
                pending.append(parent[key])
    parent, key = rng.choice(places)
    if parent is not holder and rng.random() < 0.2:
        del parent[key]
    else:
        parent[key] = rng.choice(ODD)
    return holder[0]


def as_bytes(rng, value):
    raw = json.dumps(value).encode()
    cut = rng.randrange(len(raw))
    return rng.choices([raw, raw[:cut], raw[:cut] + rng.randbytes(3) + raw[cut:]], [10, 1, 1])[0]


def assert_handled(reply, sent):
    assert reply.status != 500 and "Traceback" not in reply.text and "The gateway failed" not in reply.text, (
        sent
    )


@pytest.fixture
async def site(stand_in):
    choir = examples.choir()
    return await stand_in(lab_site(posts=choir.posts, plugins=choir.plugins))


@pytest.fixture
async def hub(new_hub, site):
    options = {"url": site.url, "notes": True, "rate_limit": "100000/minute", "role_ttl": 200}
    return await new_hub({"bakery": options}, oauth={"rate_limit": "100000/minute"}).start()


async def test_no_body_breaks_the_connector(client):
    rng = random.Random(1)
    for _ in range(1200):
        method, params = rng.choice(REQUESTS)
        headers = {"MCP-Protocol-Version": rng.choice([None, "2025-11-25", MODERN]), "Mcp-Session-Id": "s"}
        if headers["MCP-Protocol-Version"] == MODERN:
            headers |= {"Mcp-Method": method, "Mcp-Name": params.get("name") or params.get("uri")}
            params = params | {"_meta": {IO + "protocolVersion": MODERN, IO + "clientCapabilities": {}}}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        body = as_bytes(rng, mutated(rng, rng.choices([message, [message]], [5, 1])[0]))
        assert_handled(await client.post(body, headers), body)


async def test_no_request_breaks_the_oauth_endpoints(hub, client, travel):
    rng, flow = random.Random(2), client.flow
    sealed = (await flow.consent_page()).text.partition('name="request" value="')[2].partition('"')[0]
    own = {"client_id": flow.client_id, "resource": flow.resource}
    valid = [
        ("GET", "authorize", dict(flow.url(scope="mcp").query)),
        (
            "POST",
            "authorize",
            {"request": sealed, "decision": "approve", "access": "full", "login": "a", "password": "b"},
        ),
        ("GET", "callback", {"state": "x", "site_url": "x", "user_login": "x", "password": "x"}),
        ("POST", "token", own | {"grant_type": "refresh_token", "refresh_token": client.refresh_token}),
        (
            "POST",
            "token",
            own
            | {
                "grant_type": "authorization_code",
                "code": await flow.code(),
                "code_verifier": "x" * 43,
                "redirect_uri": REDIRECT,
            },
        ),
        ("POST", "revoke", own | {"token": client.token[:-2], "token_type_hint": "access_token"}),
    ]
    for _ in range(800):
        travel(1)  # Past the limit on refused sign-ins.
        method, path, fields = rng.choice(valid)
        changed = fields | {rng.choice(list(fields)): rng.choice([*ODD, "Basic é", sealed[:-9], "a.b.c.d.e"])}
        encoded = urlencode(changed, doseq=True, errors="surrogatepass")
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        headers |= rng.choices(
            [{}, {"Authorization": rng.choice(["Basic", "Basic !", "Basic /w==", "Basic AAA6AA==", "é"])}],
            [4, 1],
        )[0]
        url = URL(f"{hub.url}/{path}?{encoded if method == 'GET' else ''}", encoded=True)
        assert_handled(
            await flow.browser.open(url, method, data=encoded if method == "POST" else None, headers=headers),
            changed,
        )
    for _ in range(200):
        body = as_bytes(
            rng,
            mutated(
                rng, {"client_name": "x", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"}
            ),
        )
        assert_handled(await fetch(hub.http, "POST", f"{hub.url}/register", data=body), body)
    for cookie in ("x", "é", '"', "gAAAAA"):
        assert_handled(
            await fetch(hub.http, "GET", flow.url(), headers={"Cookie": f"lit_gateway_consent={cookie}"}),
            cookie,
        )


async def test_no_reply_from_a_site_breaks_a_call_or_a_sign_in(hub, client, site, travel):
    rng, sent = random.Random(3), []

    async def garble(request, php):
        response = await php()
        if response.content_type != "application/json" or not response.body or rng.random() > 0.25:
            return response
        sent.append(body := as_bytes(rng, mutated(rng, json.loads(response.body))))
        status = rng.choices([response.status, 302, 400, 403, 404, 500, 503], [20, 1, 1, 1, 1, 1, 1])[0]
        return web.Response(body=body, status=status, headers=response.headers)

    site.intercept = garble
    for number in range(900):
        if number % 20 == 0:
            await hub.gateway._sessions.close_idle(0)  # So that catalogs are loaded again.
            travel(61)  # And roles, of which a garbled one would refuse every call.
        assert_handled(await client.send(*rng.choice(REQUESTS)), sent[-3:])
    for _ in range(40):
        flow = await hub.flow()
        assert_handled(step := await flow.decide(), sent[-3:])
        if step.status == 303 and step.location.path == "/wp-admin/authorize-application.php":
            assert_handled(
                await flow.browser.open(await flow.browser.approve_in_wordpress(step.location, "admin")),
                sent[-3:],
            )
    assert len(sent) > 300
