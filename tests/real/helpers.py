"""What the tests of content on real WordPress share."""

import html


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
