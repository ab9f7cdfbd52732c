"""A site's writing abilities in the history."""

import pytest
from aiohttp import web

from gateway.store import audit


@pytest.fixture
async def hub(hub_for, site):
    """On the stand-in site, which has the adapter."""
    return await hub_for(site, allowed_roles=["administrator", "editor"])


async def test_a_writing_ability_is_recorded_by_name_and_outcome_and_cannot_be_undone(hub, client, site):
    async def lose_answer(request, php):
        response = await php()
        return web.Response(status=502) if b"Lost" in await request.read() else response

    site.intercept = lose_answer
    await client.data("lab-read")
    await client.data("lab-write", title="A secret")
    await client.call("mcp-adapter-execute-ability", ability_name="lab/write", parameters={})
    await client.call("lab-write", title="Lost")
    listed = (await client.data("lit-changes-list"))["changes"]
    assert [(each["items"][0]["id"], each["state"]) for each in listed] == [
        ("lab/write", state) for state in ("unknown", "failed", "applied")
    ]
    done = listed[-1]["change"]
    assert "secret" not in str(await client.data("lit-changes-get", change=done))
    assert await client.code("lit-content-undo", change=done) == "lit_validation_failed"
    await hub.gateway.audit.flush()
    assert done in [entry.change for entry in await hub.gateway.store.read(audit.find, None)]


async def test_an_ability_that_waited_runs_once_approved_and_only_the_asker_gets_its_result(hub, site):
    asker, admin = await hub.connect(user="editor", access="review"), await hub.connect()
    asked = await asker.error("lab-write", title="Rye")
    again = await asker.error(
        "mcp-adapter-execute-ability", ability_name="lab/write", parameters={"title": "Rye"}
    )
    assert (asked["code"], again["change"], site.written) == ("lit_needs_approval", asked["change"], [])
    reviewer = await hub.portal(site, "admin")
    await reviewer.submit(await reviewer.open(asked["review_url"]), containing="approve", decision="approve")
    outcome = await asker.data("lit-changes-get", change=asked["change"])
    assert (outcome["state"], outcome["result"], len(site.written)) == ("applied", {"id": 6}, 1)
    assert "result" not in await admin.data("lit-changes-get", change=asked["change"])


async def test_a_runs_id_which_can_be_guessed_shows_nothing_to_another(hub, client):
    await client.data("lab-write", title="Rye")
    (run,) = (await client.data("lit-changes-list"))["changes"]
    editor = await hub.connect(user="editor")
    assert await editor.error("lit-changes-get", change=run["change"]) == await editor.error(
        "lit-changes-get", change="0" * 20
    )
