"""What the tests of content on real WordPress share."""

import html

from tests.support.net import until


async def address(client, item_type, item_id):
    item = await client.data("lit-content-get", type=item_type, id=item_id)
    return {"type": item_type, "id": item_id, "rev": item["rev"]}


async def update(client, item_type, item_id, **values):
    return await client.data("lit-content-update", **await address(client, item_type, item_id), **values)


async def refused_update(client, item_type, item_id, **values):
    return await client.error("lit-content-update", **await address(client, item_type, item_id), **values)


async def set_status(client, item_type, item_id, status, **more):
    where = await address(client, item_type, item_id)
    return await client.data("lit-content-set-status", **where, status=status, **more)


async def undo(client, change, **more):
    return await client.data("lit-content-undo", change=change["change"], **more)


async def visit(hub, url):
    """The page that a visitor gets, or its status if that is not 200."""
    async with hub.http.get(url) as response:
        return html.unescape(await response.text()) if response.status == 200 else response.status


def page(wp, title="Hours", content="<p>Open</p>", status="publish", kind="page", **fields):
    return wp.save_post(post_type=kind, post_title=title, post_content=content, post_status=status, **fields)


def paragraphs(*texts):
    return "\n\n".join(f"<!-- wp:paragraph -->\n<p>{each}</p>\n<!-- /wp:paragraph -->" for each in texts)


async def apply(client, change, **more):
    return await client.data("lit-changes-apply", change=change["change"], **more)


async def read_change(client, change, **more):
    return await client.data("lit-changes-get", change=change["change"], **more)


async def approved(hub, wp, client, waiting):
    """The change, after an administrator has approved it on its page."""
    assert waiting["code"] == "lit_needs_approval", waiting
    reviewer = await hub.portal(wp)
    await reviewer.submit(
        await reviewer.open(waiting["review_url"]), containing='name="decision"', decision="approve"
    )
    return await read_change(client, waiting, wait=40)


async def change_once(client, change, condition):
    async def reached():
        now = await read_change(client, change)
        return condition(now) and now

    return await until(reached, 60, pause=0.15)  # Asking more often would use up the rate limit.


async def in_state(client, change, *states):
    """The change, once it is in one of these states."""

    return await change_once(client, change, lambda now: now["state"] in states)


def gaps(reply):
    """What a search has left out, beyond the settings that REST never offers."""
    return [
        each for each in reply["not_searched"] if each["type"] not in ("theme_settings", "plugin_settings")
    ]
