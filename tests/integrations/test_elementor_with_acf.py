from tests.integrations.test_elementor import built, times_cleared

PLUGIN = "elementor advanced-custom-fields"


async def test_a_replace_in_three_posts_writes_all_and_clears_the_cache_once(admin):
    posts, cleared = [built(admin, kind="post") for _ in range(3)], times_cleared(admin)
    items = [{"type": "post", "id": each} for each in posts]
    proposal = await admin.client.data(
        "lit-content-replace", replace=[{"old": "18:00", "new": "19:00"}], items=items
    )
    applied = await admin.client.data("lit-changes-apply", change=proposal["change"])
    assert (applied["state"], applied["warnings"], times_cleared(admin)) == ("applied", [], cleared + 1)
    assert ["until 19:00" in await admin.seen(each) for each in posts] == [True] * 3
    await admin.undo(applied)
    assert ["until 18:00" in await admin.seen(each) for each in posts] == [True] * 3
