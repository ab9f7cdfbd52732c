"""Who can decide on a waiting change, on real WordPress."""

import asyncio
import base64
import re

import pytest
from yarl import URL

from tests.support.client import fetch

ROLES = ["administrator", "editor", "author"]
DECISION = 'name="decision"'


@pytest.fixture
async def hub(new_hub, wp):
    site = {"url": wp.url, "allowed_roles": ROLES, "access": "review"}
    return await new_hub({"bakery": site}).start()


async def ask(client, wp):
    """A published page, and a waiting change to it."""
    fields = {"post_title": "Hours", "post_content": "<p>Open until 18:00</p>", "post_status": "publish"}
    page_id = wp.save_post(post_type="page", **fields)
    rev = (await client.data("lit-content-get", type="page", id=page_id))["rev"]
    waiting = await client.error(
        "lit-content-update", type="page", id=page_id, rev=rev, replace=[{"old": "18:00", "new": "19:00"}]
    )
    assert waiting["code"] == "lit_needs_approval", waiting
    return page_id, waiting["change"], waiting["review_url"]


def token_of(page):
    return re.search(r'name="token" value="(\w+)"', page.text)[1]


async def decide(browser, form, decision="approve", **fields):
    answer = await browser.submit(form, containing=DECISION, decision=decision, **fields)
    return await browser.open(form.url) if answer.status == 303 else answer


async def test_nothing_but_a_reviewers_own_form_approves(hub, wp):
    admin = wp.add_user("administrator")
    client = await hub.connect(user=admin)
    page_id, change, url = await ask(client, wp)
    reviewer, colleague = await hub.portal(wp, admin), await hub.portal(wp, wp.add_user("administrator"))
    form = await reviewer.open(url)
    token = token_of(form)
    approve = {"decision": "approve", "token": token}
    editor = await hub.portal(wp, wp.add_user("editor"))
    editors_page = await editor.open(url)
    assert "Only these roles can decide" in editors_page.text
    editors_token = token_of(editors_page)

    refusals = [
        await fetch(hub.http, "POST", url, data=approve, headers={"Authorization": f"Bearer {client.token}"}),
        await fetch(
            hub.http,
            "POST",
            url,
            data=approve,
            headers={"Cookie": f"lit_gateway_portal_bakery={client.token}"},
        ),
        await reviewer.open(url, "POST", data={"decision": "approve"}),
        await reviewer.open(url, "POST", data=approve, headers={"Sec-Fetch-Site": "same-site"}),
        await colleague.open(url, "POST", data=approve),
        await editor.open(url, "POST", data=approve | {"token": editors_token}),
    ]
    assert [each.status for each in refusals] == [403] * 6
    await reviewer.open(URL(url).with_query(approve))
    assert await client.code("lit-changes-apply", change=change) == "lit_forbidden"
    colleagues_form = await colleague.open(url)
    wp.set_role(admin, "editor")
    assert (await decide(reviewer, form)).status == 403
    assert "18:00" in wp.post(page_id)["post_content"]

    assert "This change was made" in (await decide(colleague, colleagues_form)).text
    assert "19:00" in wp.post(page_id)["post_content"]


async def test_another_sites_reviewer_cannot_approve(new_hub, wp, site):
    hub = await new_hub({"bakery": {"url": wp.url, "access": "review"}, "choir": {"url": site.url}}).start()
    page_id, change, url = await ask(await hub.connect(user=wp.add_user("administrator")), wp)
    stranger = await hub.portal(site, "admin", "choir")
    own_page = await stranger.open(f"{hub.url}/sites/choir/portal")
    approve = {"decision": "approve", "token": token_of(own_page)}
    assert (await stranger.open(url, "POST", data=approve)).status == 403
    assert (
        await stranger.open(f"{hub.url}/sites/choir/changes/{change}", "POST", data=approve)
    ).status == 404
    assert "18:00" in wp.post(page_id)["post_content"]


@pytest.mark.parametrize("meanwhile", ["edited", "revoked", "demoted"])
async def test_what_happens_between_asking_and_approving_stops_the_write(hub, wp, meanwhile):
    client = await hub.connect(user=(editor := wp.add_user("editor")))
    page_id, _, url = await ask(client, wp)
    reviewer = await hub.portal(wp, wp.add_user("administrator"))
    form = await reviewer.open(url)
    if meanwhile == "edited":
        wp.save_post(ID=page_id, post_content="<p>Open from 9:00 to 18:00:30</p>")
    elif meanwhile == "revoked":
        await client.flow.post("revoke", token=client.token)
    else:
        wp.set_role(editor, "subscriber")
    assert "This change was not made" in (await decide(reviewer, form)).text
    assert "18:00" in wp.post(page_id)["post_content"]


async def test_three_approvals_at_once_on_two_replicas_run_it_once(new_hub, wp, new_postgresql_database):
    sites, database = {"bakery": {"url": wp.url, "access": "review"}}, new_postgresql_database()
    first = await new_hub(sites, database_url=database).start()
    second = await new_hub(sites, database_url=database, public_url=first.url).spawn()
    client = await first.connect(user=wp.add_user("administrator"))
    upload = {"filename": "once.txt", "alt": "Once", "data": base64.b64encode(b"Price list").decode()}
    url = URL((await client.error("lit-media-upload", **upload))["review_url"])
    reviewer = await first.portal(wp, wp.add_user("administrator"))
    file = await reviewer.open(url / "files/0")
    assert file.text == "Price list" and file.headers["Content-Disposition"].startswith("attachment")
    assert "Price list" not in (await first.browser().open(url / "files/0")).text
    form = await reviewer.open(url)
    approve = {"decision": "approve", "token": token_of(form)}
    ports = (first.port, second.port, second.port)
    answers = await asyncio.gather(
        *(reviewer.open(url.with_port(port), "POST", data=approve) for port in ports)
    )
    assert sorted(each.status for each in answers) == [303, 303, 303]
    assert "This change was made" in (await reviewer.open(url)).text
    assert wp.php("return count(get_posts(['post_type' => 'attachment', 's' => 'once']));") == 1


async def test_a_rejection_reaches_the_client_with_its_comment(hub, wp):
    client = await hub.connect(user=wp.add_user("editor"))
    page_id, change, url = await ask(client, wp)
    reviewer = await hub.portal(wp, wp.add_user("administrator"))
    page = await decide(
        reviewer, await reviewer.open(url), "reject", comment="We close at <b>six</b>.\r\nSorry"
    )
    assert "was rejected" in page.text and "<b>" not in page.text
    outcome = await client.data("lit-changes-get", change=change)
    assert (outcome["state"], outcome["comment"]) == ("rejected", "We close at <b>six</b>. Sorry")
    assert "18:00" in wp.post(page_id)["post_content"]


async def test_people_see_their_own_history_and_reviewers_all(hub, wp):
    editor = wp.add_user("editor")
    _, change, url = await ask(await hub.connect(user=editor), wp)
    history = f"{hub.url}/sites/bakery/portal/history"
    for login in (editor, wp.add_user("administrator")):
        browser = await hub.portal(wp, login)
        assert change in (await browser.open(f"{hub.url}/sites/bakery/portal")).text
        assert change in (await browser.open(history + "?q=hours&state=waiting&page=x")).text
        assert change not in (await browser.open(history + "?q=prices")).text
    author = await hub.portal(wp, wp.add_user("author"))
    assert change not in (await author.open(history)).text
    assert (await author.open(url)).status == 404


async def test_undo_is_judged_at_the_persons_own_level(hub, wp):
    page_id, _, url = await ask(await hub.connect(user=wp.add_user("editor")), wp)
    reviewer = await hub.portal(wp, wp.add_user("administrator"))
    applied = await decide(reviewer, await reviewer.open(url))
    await hub.reconfigure("bakery", allowed_roles=["editor"])
    assert "/undo" not in (await reviewer.open(url)).text
    assert (await reviewer.submit(applied, containing="/undo")).status == 403
    await hub.reconfigure("bakery", allowed_roles=ROLES)
    editor = await hub.portal(wp, wp.add_user("editor"))
    await editor.submit(await editor.open(url), containing="/undo")
    asked = await reviewer.open(url)
    assert "waits for approval" in asked.text and "19:00" in wp.post(page_id)["post_content"]
    assert "/undo" not in asked.text
    undo = re.search(r'notice warn"><a href="([^"]+)', asked.text)[1]
    await decide(reviewer, await reviewer.open(hub.url + undo))
    assert "18:00" in wp.post(page_id)["post_content"]


async def test_an_ability_shows_its_label_and_arguments(hub_for, site):
    hub = await hub_for(site, access="review", language="de")
    waiting = await (await hub.connect()).error("lab-write", title="<i>Brot</i>")
    reviewer = await hub.portal(site)
    form = await reviewer.open(waiting["review_url"])
    assert "<bdi>Write</bdi>" in form.text and "Title: &lt;i&gt;Brot&lt;/i&gt;" in form.text
    done = await decide(reviewer, form)
    assert "ist erledigt" in done.text and "/undo" not in done.text


async def test_a_change_goes_on_waiting_while_the_site_is_down(hub_for, site):
    hub = await hub_for(site, access="review")
    waiting = await (await hub.connect()).error("lab-write", title="Later")
    reviewer = await hub.portal(site)
    form = await reviewer.open(waiting["review_url"])
    site.fault = "maintenance"
    assert (await decide(reviewer, form)).status == 502 and site.written == []
    site.fault = None
    assert "This change was made" in (await decide(reviewer, form)).text and site.written == ["Later"]


async def test_a_menu_is_shown_as_its_entries_and_an_author_by_name(hub, wp):
    links = "".join(
        f'<!-- wp:navigation-link {{"label":"{name}","url":"/{name}"}} /-->' for name in ("Shop", "Cakes")
    )
    menu_id = wp.save_post(
        post_type="wp_navigation", post_title="Main", post_content=links, post_status="publish"
    )
    client = await hub.connect(user=(admin := wp.add_user("administrator")))
    reviewer = await hub.portal(wp, admin)
    (menu,) = [each for each in (await client.data("lit-menus-list"))["menus"] if each["id"] == menu_id]
    shop, cakes = menu["items"]
    nested = await client.error(
        "lit-menus-update",
        type=menu["type"],
        id=menu_id,
        rev=menu["rev"],
        items=[shop | {"children": [cakes]}],
    )
    assert re.search(
        r"After.*/Shop</small>\s*<ul>\s*<li><bdi>Cakes",
        (await reviewer.open(nested["review_url"])).text,
        re.S,
    )
    wp.php("wp_delete_post($args[0], true);", menu_id)

    draft = {"type": "post", "id": wp.save_post(author := wp.add_user("author"), post_title="Draft")}
    rev = (await client.data("lit-content-get", **draft))["rev"]
    publishing = await client.error("lit-content-set-status", **draft, rev=rev, status="publish")
    assert author in (await reviewer.open(publishing["review_url"])).text


async def test_a_reviewer_cannot_approve_what_their_role_cannot_read(hub, wp):
    await hub.reconfigure("bakery", reviewers=["author"])
    page_id, _, url = await ask(await hub.connect(user=wp.add_user("editor")), wp)
    reviewer = await hub.portal(wp, wp.add_user("author"))
    form = await reviewer.open(url)
    assert 'value="approve"' not in form.text
    assert (await decide(reviewer, form)).status == 403
    assert "18:00" in wp.post(page_id)["post_content"]


async def test_an_edit_just_after_the_approvals_check_is_not_overwritten(hub, wp, monkeypatch):
    page_id, _, url = await ask(await hub.connect(user=wp.add_user("editor")), wp)
    reviewer = await hub.portal(wp, wp.add_user("administrator"))
    jobs = hub.gateway.changes.jobs
    start = jobs.start

    async def overtaken(*arguments):
        wp.save_post(ID=page_id, post_content="<p>Closed</p>")
        return await start(*arguments)

    monkeypatch.setattr(jobs, "start", overtaken)
    assert "This change was not made" in (await decide(reviewer, await reviewer.open(url))).text
    assert wp.post(page_id)["post_content"] == "<p>Closed</p>"


async def test_the_askers_role_is_read_anew_although_wordpress_would_take_the_write(hub, wp):
    await hub.reconfigure("bakery", allowed_roles=["administrator"], role_ttl=3600)
    page_id, _, url = await ask(await hub.connect(user=(asker := wp.add_user("administrator"))), wp)
    reviewer = await hub.portal(wp, wp.add_user("administrator"))
    wp.set_role(asker, "editor")
    assert "This change was not made" in (await decide(reviewer, await reviewer.open(url))).text
    assert "18:00" in wp.post(page_id)["post_content"]
