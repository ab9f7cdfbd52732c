"""Planning a replace, on real WordPress."""

import os

from tests.real.helpers import page


async def test_an_administrators_replace_reaches_pages_with_markup_that_others_would_lose(hub, wp):
    client, word = await hub.connect(), os.urandom(4).hex()
    for _ in range(3):
        page(wp, content=f'<p>{word}</p><iframe src="/map"></iframe>', status="draft")
    assert (await client.data("lit-content-replace", replace=[{"old": word, "new": "Rye"}], types=["page"]))[
        "item_count"
    ] == 3
