"""Changes that are held up, on real WordPress: they go on by themselves, and write nothing twice."""

import asyncio
import os
import signal

import pytest
from aiohttp import web

from gateway.changes import applier, work
from gateway.common import clock
from gateway.content.kinds.posts import Posts
from tests.changes.delays import answering_early, held_up
from tests.changes.three_pages import ThreePages
from tests.real.helpers import address, apply, in_state, page, read_change, undo, update
from tests.support import sdk
from tests.support.net import is_listening, until


def failing_write(relay, number, response, after_saving=False):
    """Answers that write, counted from 1, with the response."""
    relay.requests.clear()
    relay.failed_at = None

    async def intercept(request, forward):
        if request.method != "POST" or len(relay.writes) != number - 1 or relay.failed_at:
            return await forward()
        if after_saving:
            await forward()
        relay.failed_at = clock.now()
        return response

    relay.intercept = intercept


async def test_a_429_is_waited_out_and_a_second_replace_doubles_nothing(hub_for, relay, wp):
    client, word = await (await hub_for(relay)).connect(), os.urandom(4).hex()
    ids = [page(wp, content=f"<p>At {word} Rye.</p>", status="draft", kind="post") for _ in range(5)]
    asked = {"replace": [{"old": f"{word} Rye", "new": f"{word} Rye Cafe"}], "types": ["post"]}
    proposal = await client.data("lit-content-replace", **asked)
    failing_write(relay, 4, web.Response(status=429, headers={"Retry-After": "3"}))
    refuse, times = relay.intercept, []
    relay.intercept = lambda *given: times.append(clock.now()) or refuse(*given)
    change = await apply(client, proposal)
    assert (change["state"], change["progress"], len(relay.writes)) == ("applied", {"done": 5, "total": 5}, 5)
    assert not [at for at in times if relay.failed_at < at < relay.failed_at + 3]
    assert {wp.post(each)["post_content"] for each in ids} == {f"<p>At {word} Rye Cafe.</p>"}
    again = await client.data("lit-content-replace", **asked)
    assert again["change"] is None and str(again["warnings"]).count("already reads as the new text") == 5


async def test_a_lost_write_is_sent_again_only_when_it_can_no_longer_arrive(hub_for, relay, wp, travel):
    client, page_id = await (await hub_for(relay, timeout=300)).connect(), page(wp, status="draft")
    where = await address(client, "page", page_id)
    failing_write(relay, 1, web.Response(status=502))
    error = await client.error("lit-content-update", **where, title="New")
    change = {"change": error["hint"].split()[-1].rstrip(".")}
    travel(150)
    waiting = await read_change(client, change, wait=2)
    assert (error["code"], waiting["state"], relay.writes) == ("lit_outcome_unknown", "applying", [])
    assert "HTTP 502" in waiting["held_up"]["by"]
    assert await client.code("lit-content-update", **where, title="Other") == "lit_conflict"
    travel(150)
    assert (await read_change(client, change, wait=30))["state"] == "applied"
    assert (wp.post(page_id)["post_title"], len(relay.writes)) == ("New", 1)


async def test_a_creation_whose_reply_was_lost_is_never_sent_again(hub_for, relay, travel):
    client = await (await hub_for(relay)).connect()
    failing_write(relay, 1, web.Response(status=502))
    error = await client.error("lit-content-create", type="page", title=os.urandom(4).hex())
    travel(60)
    await in_state(client, {"change": error["hint"].split()[-1].rstrip(".")}, "failed")
    assert relay.writes == []


async def test_after_an_hour_it_stops_and_says_so_and_apply_writes_the_rest(
    hub_for, relay, wp, travel, channel
):
    hub, pages = await hub_for(relay, notify=channel.url), ThreePages(wp)
    client = await hub.connect()
    proposal = await pages.propose(client)
    failing_write(relay, 2, web.Response(status=429, headers={"Retry-After": "120"}))
    assert (await apply(client, proposal))["state"] == "applying"
    assert await client.code("lit-content-undo", change=proposal["change"]) == "lit_conflict"
    travel(work.GIVE_UP_SECONDS + 1)
    client = await hub.connect()
    relay.requests.clear()
    assert "more than an hour" in (await in_state(client, proposal, "partial"))["warnings"][-1]
    await until(lambda: channel.titles)
    assert "failed or could not run" in channel.titles[0] and pages.held() == [True, False, False]
    rest = await apply(client, proposal)
    assert (rest["change"], rest["state"], len(relay.writes)) == (proposal["change"], "applied", 2)
    await undo(client, rest)
    assert pages.held() == [False] * 3


@pytest.mark.parametrize("how", ["cancel", "revoke"])
async def test_a_running_change_stops_after_its_present_item(hub_for, relay, wp, how):
    hub, pages = await hub_for(relay, allowed_roles=["administrator", "editor"]), ThreePages(wp)
    client, other = await hub.connect(), await hub.connect(user=wp.add_user("editor"))
    proposal, arrived, go_on = await pages.propose(client), asyncio.Event(), asyncio.Event()

    async def hold(request, forward):
        response = await forward()
        if request.method == "POST" and "pages" in relay.writes[-1]:
            arrived.set()
            await go_on.wait()
        return response

    relay.intercept = hold
    applying = asyncio.create_task(client.call("lit-changes-apply", change=proposal["change"]))
    await arrived.wait()
    assert await other.code("lit-changes-cancel", change=proposal["change"]) == "lit_forbidden"
    if how == "cancel":
        stopping = asyncio.create_task(client.data("lit-changes-cancel", change=proposal["change"]))
        records = hub.gateway.changes.records

        async def is_asked():
            return (await records.load(proposal["change"])).cancelled_by

        await until(is_asked)
    else:
        stopping = asyncio.create_task(client.flow.post("revoke", token=client.token))
        await stopping
    go_on.set()
    await asyncio.gather(applying, stopping)
    change = await in_state(await hub.connect(), proposal, "partial")
    assert [each["state"] for each in change["items"]] == ["applied", "skipped", "skipped"]
    assert pages.held() == [True, False, False]


async def test_an_undo_that_is_cut_off_leaves_the_original_as_the_site_holds_it(hub_for, relay, wp, travel):
    client, pages = await (await hub_for(relay)).connect(), ThreePages(wp)
    change = await apply(client, await pages.propose(client))
    failing_write(relay, 2, web.Response(status=429, headers={"Retry-After": "120"}))
    await undo(client, change)
    half = await read_change(client, change)
    assert (half["state"], [each["state"] == "applied" for each in half["items"]]) == (
        "partial",
        pages.held(),
    )
    travel(121)
    await in_state(client, change, "undone")
    assert pages.held() == [False] * 3


async def test_a_proposed_undo_and_an_equal_edit_are_two_changes(hub, wp):
    client, page_id = await hub.connect(), page(wp, status="draft")
    first = await update(client, "page", page_id, title="New")
    edit = await update(client, "page", page_id, title="Hours", propose=True)
    reverse = await undo(client, first, propose=True)
    assert edit["change"] != reverse["change"]
    await apply(client, reverse)
    assert (await read_change(client, first))["state"] == "undone"
    assert (await client.data("lit-changes-cancel", change=edit["change"]))["state"] == "cancelled"


async def test_a_fault_in_a_types_code_is_named_as_the_cause(hub, wp, monkeypatch, travel):
    client, pages = await hub.connect(), ThreePages(wp)
    proposal = await pages.propose(client)
    monkeypatch.setattr(Posts, "write", lambda *_: 1 / 0)
    monkeypatch.setattr(applier, "_SURE_AFTER_ERROR", 0)
    error = await client.error("lit-changes-apply", change=proposal["change"])
    (warning,) = (await read_change(client, proposal))["warnings"]
    assert "The gateway failed. Request id" in error["message"] and error["message"] in warning


_MENU = """$menu = wp_create_nav_menu(uniqid());
    foreach ($args as $label) {
        wp_update_nav_menu_item($menu, 0, ['menu-item-title' => $label, 'menu-item-url' => '/', 'menu-item-status' => 'publish']);
    }
    return $menu;"""


class Menu:
    def __init__(self, wp, *labels):
        self.wp, self.id = wp, wp.php(_MENU, *labels)

    async def send(self, client, labels):
        listed = await client.data("lit-menus-list")
        read = next(each for each in listed["menus"] if each["id"] == self.id)
        held = {each["label"]: each for each in read["items"]}
        items = [held.get(label, {"label": label, "url": "/"}) for label in labels]
        await client.call("lit-menus-update", type="nav_menu", id=self.id, rev=read["rev"], items=items)

    async def change(self, client):
        return (await client.data("lit-changes-list", type="nav_menu", id=self.id))["changes"][0]

    def held(self):
        return "".join(self.wp.php("return array_column(wp_get_nav_menu_items($args[0]), 'title');", self.id))


@pytest.mark.parametrize(
    ("number", "status", "after_saving"), [(2, 502, False), (3, 429, False), (5, 502, True)]
)
async def test_a_menu_that_is_cut_off_is_finished(hub_for, relay, wp, travel, number, status, after_saving):
    client, menu = await (await hub_for(relay)).connect(), Menu(wp, *"abcde")
    failing_write(relay, number, web.Response(status=status), after_saving)
    await menu.send(client, "Nedcb")
    travel(60)
    change = await in_state(client, await menu.change(client), "applied")
    assert (menu.held(), len(relay.writes)) == ("Nedcb", len(set(relay.writes)))
    await undo(client, change)
    assert menu.held() == "abcde"


@pytest.mark.parametrize("number", [2, 3, 4, 5])
async def test_a_menu_that_gets_a_new_parent_is_finished_after_any_write(hub_for, relay, wp, number):
    client, menu = await (await hub_for(relay)).connect(), Menu(wp, *"abcd")
    rev = (await address(client, "nav_menu", menu.id))["rev"]
    items = [{"label": "N", "url": "/", "children": [{"key": "3"}, {"key": "1"}]}, {"key": "2"}]
    failing_write(relay, number, web.Response(status=429, headers={"Retry-After": "1"}))
    await client.call("lit-menus-update", type="nav_menu", id=menu.id, rev=rev, items=items)
    await in_state(client, await menu.change(client), "applied")
    assert relay.failed_at and menu.held() == "Ncab"


async def test_the_rest_of_a_menu_does_not_bring_back_what_somebody_has_taken_back(hub_for, relay, wp):
    client, menu = await (await hub_for(relay)).connect(), Menu(wp, *"ab")
    where = await address(client, "nav_menu", menu.id)
    refusal = {"code": "refused", "message": "No.", "data": {"status": 400}}
    failing_write(relay, 2, web.json_response(refusal, status=400))
    await client.error(
        "lit-menus-update", **where, items=[{"key": "1", "label": "X"}, {"key": "2", "label": "Y"}]
    )
    wp.save_post(ID=wp.php("return wp_get_nav_menu_items($args[0])[0]->ID;", menu.id), post_title="a")
    change = await menu.change(client)
    assert (await client.code("lit-changes-apply", change=change["change"]), menu.held()) == (
        "lit_conflict",
        "ab",
    )


async def test_a_menu_that_somebody_edits_during_the_pause_is_left_to_them(hub_for, relay, wp, travel):
    client, menu = await (await hub_for(relay)).connect(), Menu(wp, *"abc")
    failing_write(relay, 2, web.Response(status=502))
    await menu.send(client, "cba")
    wp.php(_MENU.replace("wp_create_nav_menu(uniqid())", str(menu.id)), "T")
    travel(60)
    await in_state(client, await menu.change(client), "unknown")
    assert sorted(menu.held()) == [*"Tabc"] and len(relay.writes) == 1


async def test_a_menu_that_somebody_reorders_during_the_pause_keeps_their_order(hub_for, relay, wp, travel):
    client, menu = await (await hub_for(relay)).connect(), Menu(wp, *"abcd")
    failing_write(relay, 2, web.Response(status=429, headers={"Retry-After": "120"}))
    with answering_early():
        await menu.send(client, "dcba")
    change = await held_up(client, await menu.change(client))
    wp.save_post(ID=wp.php("return wp_get_nav_menu_items($args[0])[0]->ID;", menu.id), menu_order=99)
    theirs = menu.held()
    travel(130)
    await in_state(client, change, "unknown")
    assert menu.held() == theirs != "dcba"


async def test_sigterm_stops_inside_a_long_menu_and_the_next_start_goes_on(new_hub, relay, wp):
    hub, menu = await new_hub({"bakery": {"url": relay.url}}).spawn(), Menu(wp, *"abcdefgh")
    client, orders = await hub.connect(), set()

    async def stop_at_the_third(request, forward):
        response = await forward()
        if request.method == "POST":
            orders.add(menu.held())
            if len(relay.writes) == 3:
                hub.process.send_signal(signal.SIGTERM)
                await until(lambda: not is_listening(hub.port))
        return response

    relay.requests.clear()
    relay.intercept = stop_at_the_third
    await menu.send(client, "Nabcdefgh")
    assert (await asyncio.wait_for(hub.process.wait(), 30), len(relay.writes)) == (0, 3)
    await hub.spawn()
    await in_state(client, await menu.change(client), "applied")
    assert (menu.held(), len(relay.writes)) == ("Nabcdefgh", 9)
    assert len(orders) <= 3  # Only equal numbers may have swapped two entries on the way.


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdk_gets_progress_and_an_answer_before_the_work_is_done(hub_for, relay, wp, mode):
    hub, pages = await hub_for(relay), ThreePages(wp)
    go_on, told = asyncio.Event(), []

    async def hang_at_the_last(request, forward):
        if request.method == "POST" and request.query["rest_route"].endswith(f"pages/{pages.ids[2]}"):
            await go_on.wait()
        return await forward()

    async def note(done, total, _):
        told.append((done, total))

    async with sdk.sdk_client(hub, mode=mode) as client:
        proposal = await pages.propose(await hub.connect())
        relay.requests.clear()
        relay.intercept = hang_at_the_last
        asked = {"change": proposal["change"]}
        with answering_early():
            result = await client.call_tool("lit-changes-apply", asked, progress_callback=note)
            assert result.structured_content["state"] == "applying"
            assert (await sdk.data(client, "lit-changes-get", **asked, wait=40))["state"] == "applying"
        go_on.set()
        await client.call_tool("lit-changes-get", asked | {"wait": 40}, progress_callback=note)
    assert told == sorted(told) and told[0][0] < told[-1][0] and {total for _, total in told} == {3}


async def test_each_own_tool_answers_within_its_limit_on_a_slow_site(hub_for, relay, wp, monkeypatch):
    # Otherwise the breaker's pause would answer in the limit's place.
    monkeypatch.setattr("gateway.wordpress.breaker.THRESHOLD", 1000)
    hub, pages = await hub_for(relay), ThreePages(wp)
    client, go_on = await hub.connect(), asyncio.Event()
    proposal, where = await pages.propose(client), await address(client, "page", page(wp))
    done = await apply(client, await ThreePages(wp).propose(client))
    await hub.reconfigure("bakery", tool_timeout=2)

    async def hang(request, forward):
        await go_on.wait()
        return await forward()

    relay.intercept = hang
    step = {"tool": "lit-content-update", "arguments": where | {"title": "New"}}
    # The site answers none of these, so each answer shows that the limit holds.
    for tool, arguments in [
        ("lit-content-find", {"text": "a"}),
        ("lit-content-replace", {"replace": [{"old": "a", "new": "b"}]}),
        ("lit-changes-propose", {"steps": [step]}),
        (step["tool"], step["arguments"]),
    ]:
        assert await asyncio.wait_for(client.code(tool, **arguments), 20) == "lit_site_unavailable"
    await hub.reconfigure("bakery", tool_timeout=45)
    with answering_early():
        started = [await apply(client, proposal), await undo(client, done)]
    assert [each["state"] for each in started] == ["applying"] * 2
    go_on.set()
    for each in started:
        await in_state(client, each, "applied")
    assert pages.held() == [True] * 3 and wp.post(where["id"])["post_title"] == "Hours"


async def test_a_look_that_ends_after_the_write_is_given_up_does_not_end_the_change(
    hub_for, relay, wp, travel
):
    client, pages = await (await hub_for(relay)).connect(), ThreePages(wp)
    proposal = await pages.propose(client)
    failing_write(relay, 1, web.Response(status=502))
    with answering_early():
        await apply(client, proposal)
    await until(lambda: relay.failed_at)
    await held_up(client, proposal)

    async def slow_look(request, forward):
        relay.intercept = None
        travel(8)
        return await forward()

    relay.intercept = slow_look
    travel(relay.failed_at + 44 - clock.now())
    await in_state(client, proposal, "applied")


async def test_the_rest_of_a_change_does_not_repeat_a_lost_creation(hub_for, relay, wp, travel):
    client, page_id = await (await hub_for(relay)).connect(), page(wp, status="draft")
    steps = [
        {"tool": "lit-content-update", "arguments": {"type": "page", "id": page_id, "title": "New"}},
        {"tool": "lit-content-create", "arguments": {"type": "page", "title": os.urandom(4).hex()}},
    ]
    proposal = await client.data("lit-changes-propose", steps=steps)
    failing_write(relay, 2, web.Response(status=502))
    await client.call("lit-changes-apply", change=proposal["change"])
    await in_state(client, proposal, "unknown")
    travel(60)
    await in_state(client, proposal, "partial")
    assert "not sent again" in (await client.error("lit-changes-apply", change=proposal["change"]))["message"]


async def test_a_change_that_is_cancelled_during_a_late_check_is_not_scheduled(hub_for, relay, wp):
    hub, pages = await hub_for(relay), ThreePages(wp)
    client, go_on = await hub.connect(), asyncio.Event()
    proposal = await pages.propose(client)

    async def hang(request, forward):
        await go_on.wait()
        return await forward()

    relay.intercept = hang
    with answering_early():
        unchecked = await apply(client, proposal, at=clock.iso(clock.now() + 600))
        assert (unchecked["state"], unchecked["items"]) == ("applying", [])
        await client.data("lit-changes-cancel", change=proposal["change"])
    go_on.set()
    await in_state(client, proposal, "cancelled")
