"""Sites for a rollout, and its steps as a member takes them."""

from types import SimpleNamespace

import pytest
from aiohttp import web

from gateway.demo import posts
from tests.support.agency import connect_account, staff_pages
from tests.support.hub import STAFF
from tests.support.net import until

OLD, NEW = "Until 18:00", "Until 19:00"
LATER = {"replace": [{"old": "18:00", "new": "19:00"}], "types": ["page"], "reason": "New hours"}


@pytest.fixture
def new_fleet(new_hub, stand_in, serve):
    """Stand-ins a, b, c and so on, each with one page. The member `admin` has an account on each."""

    async def start(names="abc", options=None, in_process=True, **settings):
        async def channel(request):
            fleet.told.append(await request.json())
            return web.Response()

        agency, sites = await stand_in(), {name: await stand_in() for name in names}
        for name, site in sites.items():
            posts.add(site, "page", title="Hours", status="publish", content=f"<p>Shop {name}. {OLD}</p>")
        entries = {name: {"url": site.url} | (options or {}).get(name, {}) for name, site in sites.items()}
        members = [{"user": each, "sites": ["*"], "access": "full"} for each in ("admin", "editor")]
        hub = new_hub(
            {"agency": {"url": agency.url, "allowed_roles": ["administrator", "editor"]}} | entries,
            staff={"sign_in": {"site": "agency"}, "members": members},
            defaults={"notify": (await serve(channel)).replace("http", "json"), "rate_limit": "9999/minute"},
            **settings,
        )
        await (hub.start() if in_process else hub.spawn())
        pages = await staff_pages(hub, agency, "admin")
        for name, site in sites.items():
            await connect_account(hub, pages, name, site, "admin")
        member = await hub.connect(STAFF, "admin")
        changes = await proposals(member, names, "lit-content-replace", **LATER)
        fleet = SimpleNamespace(hub=hub, agency=agency, sites=sites, pages=pages, member=member, told=[])
        fleet.changes, fleet.members = changes, members
        fleet.ask = lambda **more: member.data("lit-fleet-apply", changes=changes, **more)
        fleet.written = lambda: "".join(n for n, site in sites.items() if NEW in site.posts[1]["content"])
        return fleet

    return start


async def proposals(member, sites, tool, **arguments):
    found = await member.data("lit-fleet-call", sites=list(sites), tool=tool, arguments=arguments)
    assert all("result" in each for each in found["results"]), found
    return [{"site": each["site"], "change": each["result"]["change"]} for each in found["results"]]


async def decide(browser, rollout, decision="approve"):
    page = await browser.open(rollout["review_url"])
    assert f'value="{decision}"' in page.text, page.text
    assert (await browser.submit(page, containing='name="decision"', decision=decision)).status == 303


async def act(member, rollout, action="get", **more):
    return await member.data("lit-fleet-apply", rollout=rollout["rollout"], action=action, **more)


def states(rollout):
    return " ".join(each["state"] for each in rollout["sites"])


async def reaches(member, rollout, state, of_sites=None, seconds=60):
    async def check():
        now = await act(member, rollout, wait=1)
        return now["state"] == state and of_sites in (None, states(now)) and now

    try:
        return await until(check, seconds)
    except AssertionError:
        raise AssertionError(await act(member, rollout)) from None
