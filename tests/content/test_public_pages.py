"""Viewing a page, reaching an item by its URL."""

import base64
import re
import secrets

import pytest
from aiohttp import web

from tests.support.lab import PIXEL

ODD_ANSWERS = """<?php
if (isset($_GET['go'])) { header('Location: ' . $_GET['go'], true, 302); exit; }
if (isset($_GET['headers'])) { echo json_encode(getallheaders()); exit; }
"""


def paragraph(text):
    return f"<!-- wp:paragraph -->\n<p>{text}</p>\n<!-- /wp:paragraph -->"


@pytest.fixture(scope="module")
def wp(new_wp, tmp_path_factory):
    plugin = tmp_path_factory.mktemp("plugin") / "odd.php"
    plugin.write_text(ODD_ANSWERS)
    return new_wp(plugins=[plugin])


@pytest.fixture
async def admin(hub):
    return await hub.connect()


def new_page(wp, content="", **fields):
    slug = f"page-{secrets.token_hex(3)}"
    fields = {
        "post_type": "page",
        "post_status": "publish",
        "post_title": "Hours",
        "post_name": slug,
    } | fields
    return wp.save_post(post_content=content, **fields), f"/{slug}/"


async def edit(client, path, tool="lit-content-update", **arguments):
    page = await client.data("lit-content-get", url=path)
    return await client.data(tool, type=page["type"], id=page["id"], rev=page["rev"], **arguments)


async def test_view_shows_what_a_visitor_gets(admin, wp):
    _, path = new_page(wp, paragraph("Fish &amp; <b>chips</b>\ndaily") + "<script>secret()</script>")
    seen = await admin.data("lit-content-view", url=wp.url + path.rstrip("/"))
    assert (seen["status"], seen["url"], seen["next_offset"]) == (200, wp.url + path, None)
    assert "Fish & chips daily" in seen["text"].split("\n") and "secret" not in seen["text"]
    draft, _ = new_page(wp, "Unpublished", post_status="draft")
    assert (await admin.data("lit-content-view", url=f"/?page_id={draft}"))["status"] == 404
    sent = (await admin.data("lit-content-view", url="/?headers"))["text"].lower()
    assert "host" in sent and "authorization" not in sent and "cookie" not in sent


async def test_view_asks_no_other_server(admin, wp, serve):
    reached = []

    async def other(request):
        reached.append(request.path)
        return web.Response(text="Other")

    elsewhere = await serve(other)
    for url in (elsewhere, elsewhere.removeprefix("http:"), f"{wp.url}@{elsewhere[7:]}/", "/wp-login.php"):
        assert await admin.code("lit-content-view", url=url) == "lit_validation_failed"
    redirected = await admin.data("lit-content-view", url=f"/?go={elsewhere}/")
    assert (redirected["status"], redirected["redirects_to"], reached) == (302, f"{elsewhere}/", [])


async def test_an_item_is_read_by_any_of_its_addresses(admin, wp):
    parent, parent_path = new_page(wp)
    child, child_path = new_page(wp, post_parent=parent)
    draft, _ = new_page(wp, post_status="draft")
    private, private_path = new_page(wp, post_status="private")
    recipe, recipe_path = new_page(wp, post_type="recipe")
    picture = await admin.data(
        "lit-media-upload", filename="Brötchen.png", alt="", data=base64.b64encode(PIXEL).decode()
    )
    expected = {
        f"{wp.url}{parent_path}{child_path[1:]}?utm_source=a#top": ("page", child),
        f"/?page_id={draft}": ("page", draft),
        f"{wp.url}/wp-admin/post.php?post={draft}&action=edit": ("page", draft),
        private_path: ("page", private),
        f"/recipe{recipe_path}": ("recipe", recipe),
        "/category/uncategorized/": ("term:category", 1),
        picture["url"]: ("attachment", picture["id"]),
    }
    for url, address in expected.items():
        item = await admin.data("lit-content-get", url=url)
        assert (item["type"], item["id"]) == address, url
    for url in ("/", "/nothing-here/"):
        assert await admin.code("lit-content-get", url=url) == "lit_not_found"


async def test_blocks_are_rearranged_by_their_outline(admin, wp):
    _, path = new_page(wp, "\n\n".join(map(paragraph, ("Alpha", "Beta", "Gamma"))))
    outline = (await admin.data("lit-content-get", url=path, outline=True))["outline"]
    assert outline == "1 paragraph: Alpha\n2 paragraph: Beta\n3 paragraph: Gamma"
    steps = [{"move": "3", "before": "1"}, {"remove": "2"}, {"add": paragraph("Delta"), "after": "1"}]
    assert (await edit(admin, path, blocks=steps))["warnings"] == []
    assert "Gamma\nAlpha\nDelta\n" in (await admin.data("lit-content-view", url=path))["text"]


async def test_an_image_is_swapped_in_one_step(admin, hub, wp):
    data = base64.b64encode(PIXEL).decode()
    old, new = [
        await admin.data("lit-media-upload", filename=f"{name}.png", alt=name, data=data)
        for name in ("rye", "wheat")
    ]
    block = (
        '<!-- wp:image {{"id":{id},"sizeSlug":"full"}} --><figure class="wp-block-image size-full">'
        '<img src="{url}" alt="{name}" class="wp-image-{id}"/></figure><!-- /wp:image -->'
    )
    page_id, path = new_page(wp, block.format(**old, name="rye"), meta_input={"_thumbnail_id": old["id"]})
    swapped = await edit(admin, path, image={"old": old["url"], "new": new["id"]})
    assert (swapped["warnings"], wp.post(page_id)["post_content"]) == ([], block.format(**new, name="wheat"))
    async with hub.http.get(wp.url + path) as response:
        shown = re.findall(r'<img [^>]*src="([^"]*)"', await response.text())
    assert shown == [new["url"]] * 2
    where = {"type": "page", "id": page_id, "rev": swapped["rev"]}
    for image in ({"old": old["id"], "new": new["id"]}, {"old": new["id"], "new": page_id}):
        assert await admin.code("lit-content-update", **where, image=image) == "lit_validation_failed"
