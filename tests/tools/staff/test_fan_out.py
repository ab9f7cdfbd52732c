"""What lit-fleet-call holds in memory."""

import json
import random

from aiohttp import web

from gateway.common import clock
from gateway.common.network import MIB
from gateway.tools.staff import fan_out
from gateway.tools.staff.answers import Answers
from tests.support.agency import token_client
from tests.support.net import until


def test_only_answers_that_fit_the_reply_are_kept():
    sizes = [100 * n for n in range(1, 101)]
    for seed in range(5):
        random.Random(seed).shuffle(sizes)
        answers = Answers([f"s{size}" for size in sorted(sizes)], 20_000)
        for size in sizes:
            answers.add(size // 100 - 1, {"result": {"text": "x" * size}})
            assert len(json.dumps(answers.entries, separators=(",", ":"))) <= 20_000
        reply = answers.reply()
        assert [len(each["result"]["text"]) for each in reply["results"][:16]] == sorted(sizes)[:16]
        assert reply["results"][16:] == [
            {"site": f"s{size}", "error": {"code": "lit_too_large"}} for size in sorted(sizes)[16:]
        ]
        assert reply["shortened"] == 84


def test_a_shortened_answer_keeps_its_proposal_or_its_code():
    answers = Answers(["bakery", "choir"], 300)
    answers.add(0, {"result": {"change": "c1", "state": "proposed", "items": "x" * 300}})
    answers.add(1, {"error": {"code": "lit_forbidden", "message": "x" * 300}})
    assert answers.reply()["results"] == [
        {"site": "bakery", "result": {"change": "c1", "state": "proposed"}},
        {"site": "choir", "error": {"code": "lit_forbidden"}},
    ]


async def test_sites_that_send_much_at_once_share_a_limit(patient_hub, front, wp, choir, email, monkeypatch):
    monkeypatch.setattr(fan_out, "SHARED_BYTES", 3 * MIB)
    wordy = await front(choir)
    # Four replies of half a MiB fit the limit, even if they all arrive together.
    hub = await patient_hub({"bakery": wp, "choir": wordy}, {"choir": {"max_concurrency": 4}})
    kim = await token_client(hub, email)
    post = {"type": "post", "id": 1}

    async def outcomes():
        found = await kim.data("lit-fleet-call", sites=["*"], tool="lit-content-get", arguments=post)
        return [each.get("error") or each["result"]["id"] for each in found["results"]]

    def padded(size):
        async def trouble(_method, route, php):
            reply = await php()
            if not route.endswith("/posts/1"):
                return reply
            return web.Response(text=reply.text + " " * size, headers=reply.headers)

        return trouble

    assert await outcomes() == [1, 1]
    wordy.trouble = padded(4 * MIB)
    small, dropped = await outcomes()
    assert (small, dropped["code"]) == (1, "lit_too_large") and "fewer sites" in dropped["hint"]
    assert (await kim.data("lit-content-get", site="choir", **post))["id"] == 1
    wordy.trouble = padded(2 * MIB)
    assert [await outcomes() for _ in range(2)] == [[1, 1]] * 2  # What a call has drawn is given back.

    async def pad_all(_method, _route, php):
        reply = await php()
        return web.Response(text=reply.text + " " * (MIB // 2), status=reply.status, headers=reply.headers)

    wordy.trouble = pad_all  # A search reads far more than the limit, but never at one time.
    found = await kim.data(
        "lit-fleet-call", sites=["choir"], tool="lit-content-find", arguments={"text": "Hello"}
    )
    assert found["results"][0]["result"]["matches"]


async def test_sites_with_long_ids_come_in_pages_that_fit_a_reply(patient_hub, site, email):
    ids = [f"{'bakery-' * 8}{number}" for number in range(500)]
    hub = await patient_hub({"bakery": site}, enrolled=False)
    hub.rules["sites"] = ["bakery-*"]
    await hub.reconfigure(sites=hub.settings["sites"] | {each: {"url": f"{site.url}/{each}"} for each in ids})
    client, seen, page = await token_client(hub, email), [], 1
    while page:
        reply = await client.call("lit-fleet-call", sites=["*", "none"], tool="lit-guide", page=page)
        assert len(reply["content"][0]["text"]) <= 45_000
        seen += [each["site"] for each in reply["structuredContent"]["results"]]
        page = reply["structuredContent"].get("next_page")
    assert sorted(seen) == sorted([*ids, "none"])


async def test_steps_are_proposed_on_many_sites_and_scheduled_as_the_member(
    patient_hub, wp, choir, email, travel
):
    kim = await token_client(await patient_hub({"bakery": wp, "choir": choir}), email)
    steps = [
        {"tool": "lit-content-create", "arguments": {"type": "page", "title": "Privacy"}},
        {
            "tool": "lit-content-set-status",
            "arguments": {"type": "page", "id": {"$step": 0}, "status": "pending"},
        },
    ]
    reply = await kim.data(
        "lit-fleet-call", sites=["*"], tool="lit-changes-propose", arguments={"steps": steps}
    )
    assert [each["result"]["state"] for each in reply["results"]] == ["proposed"] * 2
    change = {"site": "choir", "change": reply["results"][1]["result"]["change"]}
    too_late = await kim.error("lit-changes-apply", **change, at=clock.iso(clock.now() + 8 * 86400))
    assert "token expires" in too_late["message"]
    await kim.data("lit-changes-apply", **change, at=clock.iso(clock.now() + 600))
    travel(600)

    async def created():
        return (await kim.data("lit-changes-get", **change))["items"][0]["id"]

    assert choir.post(await until(created))["post_status"] == "pending"
