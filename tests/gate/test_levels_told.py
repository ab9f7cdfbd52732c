"""The model learns its access level before it tries to write."""

import pytest

from gateway.common.levels import Level
from gateway.gate.level_texts import meaning


@pytest.mark.parametrize(
    ("level", "words", "listed"),
    [
        ("read", "read-only", set()),
        ("drafts", "change nothing that visitors can see", {"lit-notes-create"}),
        ("review", "waits for a person's approval", {"lit-notes-create", "lab-write"}),
        ("full", "at once", {"lit-notes-create", "lab-write"}),
    ],
)
async def test_list_instructions_guide_and_status_name_the_level(hub, site, level, words, listed):
    client = await hub.connect(user="editor")
    await hub.reconfigure("bakery", notes=True, roles={"editor": {"access": level}})
    assert words in (await client.result("initialize"))["instructions"]
    for name in ("lit-guide", "lit-site-status"):
        access = (await client.data(name))["access"]
        assert access["level"] == level and words in access["meaning"]
    tools = await client.tools()
    assert tools.keys() & {"lit-notes-create", "lab-write"} == listed
    assert all((f"Level {level}:" in tools[name]["description"]) == (level != "full") for name in listed)
    assert "Level" not in tools["lab-read"]["description"]
    assert (await (await hub.connect()).data("lit-site-status"))["access"]["level"] == "full"


def test_a_member_is_told_that_drafts_wait_only_where_they_do():
    assert [level for level in Level if "Drafts wait" in meaning("en", level, drafts_wait=True)] == [
        Level.DRAFTS,
        Level.REVIEW,
    ]
    assert "Drafts wait" not in meaning("en", Level.REVIEW)
