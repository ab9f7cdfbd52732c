"""Traces as an OTLP receiver gets them, the context of log lines, and the metrics of site health."""

import json
import secrets

import pytest
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from gateway.store.database import StoreUnavailable
from tests.support.client import EXECUTE, fetch
from tests.support.net import free_port

PARENT = "00f067aa0ba902b7"


@pytest.fixture
async def exports(serve, monkeypatch):
    """The bodies that a receiver has got from the gateways started after this."""
    bodies = []

    async def receive(request):
        assert request.path == "/v1/traces"
        bodies.append(await request.read())
        return web.Response(content_type="application/x-protobuf")

    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", await serve(receive))
    return bodies


def spans_of(bodies, trace_id):
    resources = [
        each for body in bodies for each in ExportTraceServiceRequest.FromString(body).resource_spans
    ]
    assert {attributes(each.resource)["service.name"] for each in resources} == {"lit-gateway"}
    found = [span for each in resources for scope in each.scope_spans for span in scope.spans]
    return sorted(
        (span for span in found if span.trace_id.hex() == trace_id), key=lambda s: s.start_time_unix_nano
    )


def attributes(owner):
    return {each.key: each.value.string_value or each.value.int_value for each in owner.attributes}


async def stopped(hub):
    hub.process.terminate()
    assert await hub.process.wait() == 0


async def test_a_call_continues_the_clients_trace_without_content_and_not_to_the_site(exports, new_hub, site):
    hub = await new_hub({"bakery": {"url": site.url}}).spawn()
    client = await hub.connect()
    await client.tools()
    write, unknown, search = (secrets.token_hex(16) for _ in range(3))
    arguments = {"ability_name": "lab/write", "parameters": {"title": "private"}}
    context = {"traceparent": f"00-{write}-{PARENT}-01", "baggage": "private=1"}
    await client.result("tools/call", name=EXECUTE, arguments=arguments, _meta=context)
    await client.send("tools/call", {"name": "private"}, {"traceparent": f"00-{unknown}-{PARENT}-01"})
    context = {"traceparent": f"00-{search}-{PARENT}-01"}
    await client.result(
        "tools/call", name="lit-content-search", arguments={"query": "private"}, _meta=context
    )
    await client.send("private", {"_meta": {"traceparent": ["broken"]}})
    await client.send("resources/read", {"uri": "lab://private"})
    await stopped(hub)

    request, gate, *inner = spans_of(exports, write)
    assert (request.name, request.kind) == (f"tools/call {EXECUTE}", Span.SPAN_KIND_SERVER)
    assert request.parent_span_id.hex() == PARENT and gate.parent_span_id == request.span_id
    stated = {"mcp.method.name": "tools/call", "gen_ai.tool.name": EXECUTE, "jsonrpc.request.id": "1"}
    assert attributes(request).items() >= stated.items()
    stated = {"lit.site": "bakery", "lit.ability": "lab/write", "lit.outcome": "ok", "lit.access": "full"}
    assert attributes(gate).items() >= stated.items()
    assert inner[0].name == "store write" and {span.parent_span_id for span in inner} == {gate.span_id}
    assert [attributes(span)["http.response.status_code"] for span in inner if span.name == "POST"] == [200]

    request, gate = spans_of(exports, unknown)
    assert (request.status.code, attributes(request)["error.type"]) == (Status.STATUS_CODE_ERROR, "-32602")
    assert attributes(gate)["error.type"] == "lit_not_found" and unknown in hub.log.read_text()
    assert "wp/v2/types" in [attributes(span).get("lit.route") for span in spans_of(exports, search)]

    for secret in ("private", client.token, site.passwords[-1].secret):
        assert secret.encode() not in b"".join(exports)
    assert not any(word in str(site.seen).lower() for word in (write, search, "traceparent", "baggage"))


async def test_traces_can_be_off_beside_an_endpoint(exports, new_hub, site, monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    hub = await new_hub({"bakery": {"url": site.url}}).spawn()
    assert await (await hub.connect()).data("lab-read")
    await stopped(hub)
    imported = hub.log.read_text()
    assert exports == [] and "gateway.telemetry.tracing" in imported and "opentelemetry.sdk" not in imported


async def test_a_protocol_that_is_not_spoken_stops_the_start(exports, new_hub, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    ran = await new_hub({}).cli("serve")
    assert ran.status != 0 and "http/protobuf" in ran.err


async def test_a_calls_log_lines_name_the_caller_and_the_next_requests_do_not(hub, client, capsys):
    capsys.readouterr()
    reply = await client.send("tools/call", {"name": "lab-none"})
    await hub.register()
    failed, registered = map(json.loads, capsys.readouterr().err.splitlines())
    who = {
        "site": "bakery",
        "user": "admin",
        "client": "Test client",
        "request_id": reply.headers["X-Request-Id"],
    }
    assert failed.items() >= who.items() and not registered.keys() & {"site", "user", "client"}


async def test_site_health_follows_the_latest_request(new_hub, site, stand_in, http):
    sites = {"bakery": {"url": site.url}, "choir": {"url": (await stand_in()).url}}
    hub = await new_hub(sites, admin_listen=f"127.0.0.1:{free_port()}").start()
    client = await hub.connect()

    async def metrics(fault):
        site.fault = fault
        await client.call("lab-read")
        return (await fetch(http, "GET", f"http://{hub.settings['admin_listen']}/metrics")).text

    assert 'lit_site_up{site="bakery"} 1' in await metrics(None)
    down = await metrics("maintenance")
    assert 'lit_site_up{site="bakery"} 0' in down and 'lit_site_up{site="choir"}' not in down
    assert 'lit_site_requests_total{outcome="server_error",site="bakery"} 1' in down
    assert 'lit_site_up{site="bakery"} 1' in await metrics(None)


async def test_waiting_changes_are_counted_and_a_failing_store_hides_only_them(
    new_hub, site, http, monkeypatch
):
    sites = {"bakery": {"url": site.url, "access": "review"}}
    hub = await new_hub(sites, admin_listen=f"127.0.0.1:{free_port()}").start()
    client, url = await hub.connect(), f"http://{hub.settings['admin_listen']}/metrics"
    assert 'lit_changes_waiting{site="bakery"} 0' in (await fetch(http, "GET", url)).text
    for title in ("One", "Two"):
        assert await client.code("lab-write", title=title) == "lit_needs_approval"
    assert 'lit_changes_waiting{site="bakery"} 2' in (await fetch(http, "GET", url)).text

    async def fail(*_):
        raise StoreUnavailable("disk full")

    monkeypatch.setattr(hub.gateway.store, "read", fail)
    text = (await fetch(http, "GET", url)).text
    assert "lit_changes_waiting{" not in text and "lit_calls_total{" in text
