"""Find and replace over a whole site, judged by its public pages."""

import secrets

import pytest

OLD, NEW = "030 1234567", "040 7654321"
PAIR = [{"old": OLD, "new": NEW}]


@pytest.fixture
def word(wp):
    return f"rye{secrets.token_hex(4)}x"


@pytest.mark.parametrize(
    ("denied", "barred"),
    [("lit/content-get", {"find", "replace", "view"}), ("lit/content-update", {"replace"})],
)
async def test_an_old_deny_rule_bars_the_new_tools(hub_for, wp, word, denied, barred):
    wp.save_post(post_title=word)
    admin = await (await hub_for(wp, abilities={"deny": [denied]})).connect()
    calls = {
        "find": {"text": word},
        "replace": {"replace": [{"old": word, "new": "a"}]},
        "view": {"url": "/"},
    }
    results = {name: await admin.call(f"lit-content-{name}", **given) for name, given in calls.items()}
    assert {name for name, result in results.items() if result["isError"]} == barred
    assert all("lit_forbidden" in str(results[name]) for name in barred)


async def test_items_narrow_a_replace_and_a_miss_is_said(hub, wp, word):
    admin = await hub.connect()
    chosen, _ = (wp.save_post(post_title="Bread", post_content=f"<p>{word}</p>") for _ in range(2))
    pairs = [{"old": word, "new": "wheat"}, {"old": f"no {word}", "new": "a"}]
    proposed = await admin.data("lit-content-replace", replace=pairs, items=[{"type": "post", "id": chosen}])
    assert [(item["id"], item["diff"].count("{+wheat+}")) for item in proposed["items"]] == [(chosen, 1)]
    assert proposed["warnings"] == [f"“no {word}” was not found."]
    assert (await admin.data("lit-content-replace", replace=pairs[1:]))["change"] is None
    assert await admin.code("lit-content-find", text="\u00a0") == "lit_validation_failed"
