"""The doctor, against sites and proxies that are broken in known ways."""

import aiohttp
import pytest
from aiohttp import web

from gateway.common import clock
from gateway.demo.server import application
from gateway.ops.doctor import examine
from gateway.wordpress import breaker
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestClient
from tests.support.net import certificate, free_port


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
    assert [(await hub.cli("doctor", name)).status for name in ("adapter-missing", "wrong-endpoint")] == [
        0,
        1,
    ]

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


async def test_a_check_asks_a_site_whose_calls_are_paused(new_hub, site, serve, monkeypatch):
    port, now = free_port(), clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)  # So that the pause does not end by itself.
    fleet = (await new_hub({"a": {"url": f"http://127.0.0.1:{port}"}}).start()).gateway.fleet
    for _ in range(breaker.THRESHOLD + 1):
        assert [each.code for each in (await examine(fleet, fleet.enabled["a"])).findings] == ["unreachable"]
    with pytest.raises(SiteError, match="paused"):
        await RestClient(fleet.enabled["a"], None).get("")
    site.url = await serve(application(site), port=port)
    assert (await examine(fleet, fleet.enabled["a"])).findings == []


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
