"""What the manual says about the code."""

import re
from pathlib import Path

from aiohttp import web

from gateway import app

ROOT = Path(__file__).parents[1]


def test_every_promise_names_a_test_that_exists():
    cited = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/security.md").read_text()))
    defined = {
        name
        for path in ROOT.glob("tests/**/test_*.py")
        for name in re.findall(r"def (test_\w+)", path.read_text())
    }
    assert cited and cited <= defined


async def test_the_worked_example_of_an_integration_works(hub_for, site, monkeypatch):
    example, built_in = {}, app.all_integrations
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/tools.md").read_text(), re.S)[1], example)
    monkeypatch.setattr(app, "all_integrations", lambda *parts: [*built_in(*parts), example["integration"]()])

    async def comments(request, php):
        return web.json_response([dict(request.query)]) if "comments" in request.query_string else await php()

    site.intercept = comments
    client = await (await hub_for(site)).connect()
    assert (await client.data("lit-comments-pending", limit=3))["comments"][0]["per_page"] == "3"
    assert await client.code("lit-comments-pending", limit=51) == "lit_validation_failed"
