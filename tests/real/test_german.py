"""On a German site, a change's page explains in German and with labels what tools are told in English."""

import html
import re

FIREWALL = """<?php
if ($_SERVER['REQUEST_METHOD'] === 'POST' && str_contains(file_get_contents('php://input'), 'Gesperrt')) {
    http_response_code(403);
    exit('Blocked');
}"""


async def test_a_warning_a_conflict_and_a_failure(hub_for, new_wp):
    wp = new_wp()
    (wp.root / "wp-content" / "mu-plugins" / "firewall.php").write_text(FIREWALL)
    hub = await hub_for(wp, language="de", access="review")
    client, owner = await hub.connect(), await hub.portal(wp)
    page_id = wp.save_post(post_type="page", post_title="Brot &amp; Kuchen", post_status="publish")

    async def update(item_id, **values):
        item = {"type": "page", "id": item_id}
        return item | {"rev": (await client.data("lit-content-get", **item))["rev"]} | values

    async def page_of(change):
        page = await owner.open(f"{hub.url}/sites/bakery/changes/{change}")
        if page.status == 303:  # Opening a change that can no longer run closes it.
            page = await owner.open(page.url.join(page.location))
        assert page.status == 200
        return html.unescape(re.sub(r"<[^<>]*>", "", page.text.partition("<main")[2]))

    moved = await client.data("lit-content-update", **await update(page_id, slug="brot", propose=True))
    assert moved["warnings"][0].startswith(f"The address of page {page_id} “Brot &amp; Kuchen” changes")
    shown = await page_of(moved["change"])
    assert "Die Adresse von Seite „Brot & Kuchen“ ändert sich" in shown and "The address" not in shown

    proposal = await client.data("lit-content-update", **await update(page_id, title="Torten", propose=True))
    waiting = await client.error("lit-content-update", **await update(page_id, title="Kekse"))
    wp.save_post(ID=page_id, post_title="Gebäck")
    conflict = await client.error("lit-changes-apply", change=proposal["change"])
    assert conflict["message"].startswith(f"Edited since: page {page_id} “Brot &amp; Kuchen” (title, at “")
    shown = await page_of(waiting["change"])
    assert (
        "Inzwischen bearbeitet: Seite „Brot & Kuchen“ (Titel, bei „" in shown and "Edited since" not in shown
    )

    draft_id = wp.save_post(post_type="page", post_title="Entwurf")
    failure = await client.error("lit-content-update", **await update(draft_id, title="Gesperrt"))
    assert failure["message"].startswith("A firewall or bot protection in front of the site blocked")
    shown = await page_of(
        (await client.data("lit-changes-list", id=draft_id, type="page"))["changes"][0]["change"]
    )
    assert "Seite „Entwurf“: Eine Firewall vor der Website hat die Anfrage abgewiesen. (HTTP 403)" in shown
    assert "firewall" not in shown and f"page {draft_id}" not in shown
