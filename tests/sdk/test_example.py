"""The manual's example, installed with pip, on real WordPress."""

import shutil
import subprocess
import sys

import pytest

from tests.pages.test_review import decide
from tests.real.helpers import address, refused_update, undo, update, visit
from tests.support import ROOT, manual
from tests.support.commands import COMMAND
from tests.support.wordpress import HERE

EXAMPLE = ROOT / "docs" / "example"
MILL = {"name": "Mill Lane", "hours": "<p>Until 18:00</p>", "phone": "030 1234567", "photo": 0}
MILL |= {"id": 1, "service": "shop", "delivery_fee": "2.50"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    source = shutil.copytree(EXAMPLE, folder / "source")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", folder / "lib", source], check=True
    )
    return folder / "lib"


@pytest.fixture(scope="module")
def wp(new_wp):
    return new_wp(theme="classic", plugins=[HERE / "plugins" / "branches.php"])


@pytest.fixture
def gateway(new_hub, wp, installed):
    wp.php(
        "update_option('branches', [1 => $args[0], 2 => ['id' => 2, 'name' => 'Market'] + $args[0]]);", MILL
    )

    async def start(**options):
        hub = new_hub({"bakery": {"url": wp.url, **options}})
        path = f"PYTHONPATH={installed}:{ROOT}"
        return await hub.spawn(("env", path, *COMMAND, "serve", "--config", hub.path))

    return start


def stored(wp):
    return wp.php("return array_values(get_option('branches'));")


def test_it_is_short_and_the_manual_shows_it_as_it_is():
    files = [path for path in EXAMPLE.rglob("*") if path.suffix in (".py", ".toml", ".po")]
    assert sum(len(path.read_text().splitlines()) for path in files) < 100
    shown = {sample.language: sample.text for sample in manual.SAMPLES if sample.page == "extending.md"}
    assert shown["python"] == (EXAMPLE / "lit_branches" / "__init__.py").read_text()
    assert shown["toml"] in (EXAMPLE / "pyproject.toml").read_text()


async def test_its_items_are_found_replaced_and_undone(gateway, wp):
    client, before = await (hub := await gateway()).connect(), stored(wp)
    found = await client.data("lit-content-find", text="030 1234567")
    assert [(each["type"], each["id"], each["field"]) for each in found["matches"]] == [
        ("branch", 1, "fields.phone"),
        ("branch", 2, "fields.phone"),
    ]
    assert "branch" not in [each["type"] for each in found["not_searched"]]
    listed = await client.data("lit-content-search", type="branch", query="market")
    assert [each["id"] for each in listed["items"]] == [2]

    proposal = await client.data("lit-content-replace", replace=[{"old": "1234567", "new": "7654321"}])
    assert proposal["items"][0]["diff"] == "fields.phone: 030 [-1234567-]{+7654321+}" and stored(wp) == before
    applied = await client.data("lit-changes-apply", change=proposal["change"])
    assert (applied["state"], applied["warnings"]) == ("applied", [])
    assert (await visit(hub, wp.url)).count("030 7654321") == 2
    await undo(client, applied)
    assert stored(wp) == before


async def test_its_declarations_check_values_and_bind_rules(gateway, wp):
    client = await (await gateway(abilities={"deny": ["lit/edit-prices"]})).connect()
    got = await client.data("lit-content-get", type="branch", id=1)
    assert (got["title"], got["content"], got["fields"]["delivery_fee"]) == (
        "Mill Lane",
        MILL["hours"],
        "2.50",
    )
    assert got["field_types"]["service"] == {"type": "string", "choices": ["shop", "cafe"]}
    for fields, cause in [
        ({"service": "bar"}, "must be one of: shop, cafe"),
        ({"photo": 999}, "is not a picture"),
        ({"phone": ""}, "is needed for a branch that delivers"),
        ({"delivery_fee": "1.234"}, "is not clearly one amount"),
        ({"delivery_fee": "3"}, "lit/edit-prices"),
        ({"fax": "1"}, "it has: fields.phone"),
    ]:
        assert cause in (await refused_update(client, "branch", 1, fields=fields))["message"]
    await update(client, "branch", 1, replace=[{"old": "18:00", "new": "19:00"}], fields={"service": "cafe"})
    assert stored(wp)[0] == MILL | {"hours": "<p>Until 19:00</p>", "service": "cafe"}
    wp.php("update_option('branches', [1 => ['photo' => 9] + $args[0]]);", MILL)
    await update(client, "branch", 1, title="Mill", clear=["fields.photo"])
    assert stored(wp) == [MILL | {"name": "Mill"}]


async def test_a_new_one_is_taken_back(gateway, wp):
    client, before = await (await gateway()).connect(), stored(wp)
    created = await client.data(
        "lit-content-create", type="branch", title="Harbour", fields={"phone": "040 1"}
    )
    assert (created["id"], stored(wp)[-1]["name"], stored(wp)[-1]["phone"]) == (3, "Harbour", "040 1")
    assert (await undo(client, created))["state"] == "applied" and stored(wp) == before


async def test_a_reviewer_reads_its_labels_and_approves(gateway, wp):
    client = await (hub := await gateway(access="review", language="de")).connect()
    where = await address(client, "branch", 1)
    waiting = await client.error(
        "lit-content-update", **where, fields={"delivery_fee": "3,50", "service": "cafe"}
    )
    assert (waiting["code"], stored(wp)[0]) == ("lit_needs_approval", MILL)
    browser = await hub.portal(wp)
    form = await browser.open(waiting["review_url"])
    assert "Liefergebühr" in form.text and "Filiale" in form.text and "delivery_fee" not in form.text
    assert "Café" in form.text
    await decide(browser, form)
    assert "delivery 3.50" in await visit(hub, wp.url)
