"""The companion's routes for updates and its rescue, past the gateway."""

import asyncio
import hashlib
import json

import pytest

from tests.companion.routes import Routes
from tests.support.client import fetch
from tests.support.releases import FATAL, PLUGIN, plugin

TOKEN = "the token of this test"
TRIAL = hashlib.sha256(TOKEN.encode()).hexdigest()
WHAT = {"rescue": TRIAL, "type": "plugin", "id": PLUGIN, "from": "1.0", "to": "2.0"}


@pytest.fixture
async def admin(wp, http):
    return Routes.of(wp, http, "administrator")


async def install(admin, releases, code=""):
    releases.offer(PLUGIN, "2.0", plugin("2.0", code))
    await admin.get("updates")
    for step, body in (("prepare", WHAT), ("install", {"rescue": TRIAL})):
        reply = await admin.post(f"updates/{step}", **body)
        assert reply.status == 200, reply.text


async def rescue(admin, data):
    reply = await fetch(admin.http, "POST", f"{admin.url}/", data=data)
    return reply.json["rescue"] if reply.text.startswith("{") else reply.status


def expire(releases):
    file = releases.content / "lit-companion-updates" / "trial.php"
    seal, trial = file.read_text().split("\n")
    file.write_text(f"{seal}\n{json.dumps(json.loads(trial) | {'expires': 1})}")


async def test_a_wrong_or_used_rescue_token_does_nothing(admin, releases, http):
    old = releases.files()
    await install(admin, releases, FATAL)
    new = releases.files()
    assert (await fetch(http, "GET", admin.url)).status == (await admin.get("updates")).status == 500
    for wrong in ({"lit_rescue": ""}, {"lit_rescue": "x"}, {"lit_rescue": TRIAL}, {"lit_rescue[]": TOKEN}):
        assert await rescue(admin, wrong) == "refused"
    assert (await fetch(http, "GET", admin.url, params={"lit_rescue": TOKEN})).status == 500
    assert releases.files() == new
    assert not any(TOKEN.encode() in each.read_bytes() for each in releases.leftovers() if each.is_file())

    answers = await asyncio.gather(*(rescue(admin, {"lit_rescue": TOKEN, "live": "/"}) for _ in range(3)))
    assert answers.count("restored") == 1 and releases.files() == old and not releases.leftovers()
    assert (await admin.post("updates/install", rescue=TRIAL)).status == 409

    await install(admin, releases)
    assert (await admin.post("updates/accept", rescue=TRIAL)).status == 200
    assert await rescue(admin, {"lit_rescue": TOKEN}) == 200
    assert await releases.running(http) == ("2.0", "1.0")


async def test_an_expired_rescue_token_does_nothing_and_the_site_takes_the_update_back_itself(
    admin, releases, http
):
    old = releases.files()
    await install(admin, releases, FATAL)
    expire(releases)
    assert await rescue(admin, {"lit_rescue": TOKEN}) == "refused"

    await install(admin, releases, FATAL)
    expire(releases)
    assert await releases.running(http) == ("1.0", "1.0")
    assert releases.files() == old and not releases.leftovers()
    assert (await admin.post("updates/accept", rescue=TRIAL)).status == 409


async def test_kept_files_give_a_visitor_nothing_and_go_with_the_companion(admin, releases, wp, http):
    await install(admin, releases)
    folder = releases.content / "lit-companion-updates"
    for path in ("", "trial.php"):
        assert not (await fetch(http, "GET", f"{wp.url}/wp-content/{folder.name}/{path}")).text
    await admin.post("updates/accept", rescue=TRIAL)
    assert len(releases.kept()) == 1 and b"Version: 1.0" in releases.kept()[0].read_bytes()
    for path in folder.rglob("*"):
        page = await fetch(http, "GET", f"{wp.url}/wp-content/{path.relative_to(releases.content)}")
        assert path.is_file() and (not page.text or path.name == ".htaccess"), path
    wp.switch_companion(False)
    traces = wp.sql(
        "SELECT option_name FROM wp_options WHERE CONCAT(option_name, option_value) LIKE '%lit\\_companion%'"
    )
    wp.switch_companion(True)
    assert not folder.exists() and not traces


async def test_only_who_may_update_reaches_the_routes_and_no_request_names_a_package(
    admin, releases, wp, http
):
    old = releases.files()
    releases.offer(PLUGIN, "2.0", plugin("2.0"))
    assert "SECRET" not in (await admin.get("updates")).text
    for role, status in (("visitor", 401), ("editor", 403)):
        other = Routes.of(wp, http, role)
        assert (await other.get("updates")).status == status
        for step in ("prepare", "install", "accept"):
            assert (await other.post(f"updates/{step}", **WHAT)).status == status
    for odd in (
        {"id": "../plugins/oven"},
        {"id": "lit-companion"},
        {"type": "core"},
        {"to": "3.0"},
        {"from": "0.9"},
        {"kept": True},
    ):
        assert (await admin.post("updates/prepare", **WHAT | odd)).status in (403, 409), odd
    assert not releases.downloads and not releases.leftovers()

    releases.packages["other.zip"] = b"no zip"
    for _ in range(2):
        reply = await admin.post("updates/prepare", **WHAT, package=f"{releases.url}/packages/other.zip")
        assert reply.status == 200 and releases.downloads == 1
    for step in ("prepare", "install"):
        assert (await admin.post(f"updates/{step}", **WHAT | {"rescue": "0" * 64})).status == 409
    assert (await admin.post("updates/accept", rescue=TRIAL)).status == 409
    assert releases.files() == old
