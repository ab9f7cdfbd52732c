"""Integrations that do not load, or that raise."""

import textwrap

import pytest

from gateway.common import integrations
from tests.real.helpers import gaps
from tests.support import ROOT
from tests.support.commands import COMMAND, run

RESOURCE = """
from gateway.sdk import Field, Integration, Resource, Text

class Notices(Resource):
    name, route = "notice", "wp/v2/pages"
    everything = {"status": "any"}
    fields = [Field("title", Text())]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays a package out as pip does, for this process and for commands."""

    def lay_out(name, source):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text(textwrap.dedent(source))
        (info := tmp_path / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(
            f"[{integrations.ENTRY_POINTS}]\n{name} = {name}:integration\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{ROOT}")
        integrations.installed.cache_clear()

    yield lay_out
    monkeypatch.undo()
    integrations.installed.cache_clear()


def test_every_folder_is_loaded_through_its_entry_point():
    folders = {path.parent.name for path in ROOT.glob("gateway/integrations/*/__init__.py")}
    assert {each.folder.name for each in integrations.installed().loaded} == folders
    assert integrations.installed().problems == ()


async def test_check_names_each_that_does_not_load_and_the_gateway_serves_without_them(
    install, new_hub, site
):
    causes = {
        "lacks_a_module": ("import no_such_module", "No module named 'no_such_module'"),
        "is_something_else": ("integration = 5", "it is no Integration"),
        "has_no_fields": (
            f"{RESOURCE}    fields = []\nintegration = Integration(title='', resources=[Notices])",
            "Notices needs fields",
        ),
        "takes_a_tool": (
            "from gateway.sdk import Integration\n"
            "from gateway.integrations.events_calendar import ListEvents\n"
            "integration = Integration(title='', tools=[ListEvents])",
            "the tool lit-events-list belongs to the-events-calendar",
        ),
    }
    for name, (source, _) in causes.items():
        install(name, source)
    hub = new_hub({"bakery": {"url": site.url}})
    ran = await run(*COMMAND, "check", "--config", hub.path)
    lines = ran.err.splitlines()
    assert ran.status != 0 and len(lines) == len(causes)
    for name, (_, cause) in causes.items():
        assert any(f"integration {name} " in line and cause in line for line in lines), ran.err
    assert await (await (await hub.start()).connect()).data("lit-content-search")


async def test_one_that_raises_harms_only_its_own_call(install, hub_for, site):
    source = """
    def item_of(self, reply):
        raise KeyError("a secret")

from gateway.sdk.tools import Tool

class Count(Tool):
    name, title, description, is_read = "lit-notices-count", "Count", "Counts notices.", True

    async def run(self, caller, arguments):
        return 1 / 0

class Guide(Count):
    name = "lit-guide"

integration = Integration(title="Notices", resources=[Notices], tools=[Count, Guide])
"""
    install("raises", RESOURCE + source)
    client = await (await hub_for(site)).connect()
    page = await client.data("lit-content-create", type="page", title="Rye bread")
    for tool, arguments in [
        ("lit-notices-count", {}),
        ("lit-content-get", {"type": "notice", "id": page["id"]}),
    ]:
        error = await client.error(tool, **arguments)
        assert "integration raises failed" in error["message"] and "secret" not in str(error)
    found = await client.data("lit-content-find", text="Rye bread")
    assert [each["id"] for each in found["matches"]] == [page["id"]]
    assert ["integration raises failed" in each["reason"] for each in gaps(found)] == [True]
    assert (await client.data("lit-guide"))["topic"] == "overview"


async def test_one_that_raises_while_it_writes_leaves_a_true_record(install, hub_for, site):
    source = """
    async def write(self, current, values):
        await super().write(current, values)
        raise RuntimeError

integration = Integration(title="Notices", resources=[Notices])
"""
    install("raises_late", RESOURCE + source)
    client = await (await hub_for(site)).connect()
    page = await client.data("lit-content-create", type="page", title="Before")
    rev = (await client.data("lit-content-get", type="notice", id=page["id"]))["rev"]
    edit = await client.data("lit-content-update", type="notice", id=page["id"], rev=rev, title="After")
    assert (edit["state"], site.posts[page["id"]]["title"]) == ("applied", "After")
