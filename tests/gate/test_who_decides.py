"""Only a reviewer decides on a waiting change. These need no service.

Whoever is refused here can open the change and posts a valid form, so nothing else stands in their way.
"""

import re

import pytest
from yarl import URL

from gateway.demo.site import User
from tests.support.agency import staff_pages
from tests.support.hub import STAFF

ROLES = ["administrator", "editor"]


@pytest.fixture
def start(new_hub, site):
    """`editor` asks, and `chief` is a second administrator. Members work on the sign-in site itself."""
    site.users["chief"] = User(20, "chief", ["administrator"])

    def with_(access, **approves):
        members = [{"user": user, "sites": ["*"], "approves": each} for user, each in approves.items()]
        sites = {"bakery": {"url": site.url, "allowed_roles": ROLES, "access": access}}
        return new_hub(sites, staff={"sign_in": {"site": "bakery"}, "members": members}).start()

    return with_


async def ask_to_retitle(hub, site, client, /, **where):
    """Anyone who may edit the post can open this change."""
    await hub.reconfigure("bakery", roles={"administrator": {"access": "full"}})
    admin = await hub.connect()
    draft = await admin.data("lit-content-create", type="post", title="Old", content="<p>At six</p>")
    site.posts[draft["id"]]["status"] = "publish"
    post = where | {"type": "post", "id": draft["id"]}
    rev = (await client.data("lit-content-get", **post))["rev"]
    waiting = await client.error("lit-content-update", **post, rev=rev, title="Carols")
    assert waiting["code"] == "lit_needs_approval", waiting
    return waiting["change"]


class Decider:
    def __init__(self, hub, site, browser, url):
        self.hub, self.site, self.browser, self.url = hub, site, browser, URL(url)

    async def opens(self):
        page = await self.browser.open(self.url)
        assert page.status == 200 and "Carols" in page.text
        self.token = re.search(r'name="token" value="(\w+)"', page.text)[1]
        return self

    async def posts(self, decision):
        """The reply's status, the change's state, and whether the site has the new title."""
        reply = await self.browser.open(self.url, "POST", data={"token": self.token, "decision": decision})
        change = await self.hub.gateway.changes.records.load(self.url.name)
        return reply.status, change.state, "Carols" in str(self.site.posts)

    async def is_refused(self):
        for decision in ("approve", "reject"):
            assert await self.posts(decision) == (403, "waiting", False)

    async def approves(self):
        assert await self.posts("approve") == (303, "applied", True)


async def in_portal(hub, site, user, change):
    url = f"{hub.url}/sites/bakery/changes/{change}"
    return await Decider(hub, site, await hub.portal(site, user), url).opens()


async def as_member(hub, site, user, change):
    url = f"{hub.url}/staff/changes/{change}"
    return await Decider(hub, site, await staff_pages(hub, site, user), url).opens()


async def test_only_a_role_in_reviewers_decides(start, site):
    hub = await start("review")
    change = await ask_to_retitle(hub, site, await hub.connect(user="editor"))
    asker, chief = [await in_portal(hub, site, user, change) for user in ("editor", "chief")]
    await asker.is_refused()
    await hub.reconfigure("bakery", reviewers=["editor"])
    await chief.is_refused()
    await asker.approves()


async def test_a_reviewer_who_has_just_lost_the_role_decides_nothing(start, site):
    hub = await start("review")
    chief = await in_portal(
        hub, site, "chief", await ask_to_retitle(hub, site, await hub.connect(user="editor"))
    )
    site.users["chief"].roles = ["editor"]
    await chief.is_refused()


@pytest.mark.parametrize(
    ("access", "approves", "asker", "decides"),
    [
        ("full", "none", "chief", False),
        ("full", "own", "chief", True),
        ("full", "own", "editor", False),
        ("full", "all", "editor", True),
        ("review", "all", "editor", False),
        ("review", "own", "chief", False),
    ],
)
async def test_a_member_decides_by_approves_and_not_by_role(start, site, access, approves, asker, decides):
    hub = await start(access, chief=approves, editor="none")
    change = await ask_to_retitle(hub, site, await hub.connect(STAFF, asker), site="bakery")
    chief = await as_member(hub, site, "chief", change)
    await (chief.approves() if decides else chief.is_refused())


async def test_a_member_does_not_decide_for_the_sites_own_users(start, site):
    hub = await start("full", chief="all")
    change = await ask_to_retitle(hub, site, await (await hub.flow()).finish("editor", access="review"))
    await (await as_member(hub, site, "chief", change)).is_refused()


async def test_a_member_who_has_just_lost_their_role_decides_nothing(start, site):
    hub = await start("full", chief="all", editor="none")
    change = await ask_to_retitle(hub, site, await hub.connect(STAFF, "editor"), site="bakery")
    chief = await as_member(hub, site, "chief", change)
    site.users["chief"].roles = []
    assert await chief.posts("reject") == (403, "waiting", False)
