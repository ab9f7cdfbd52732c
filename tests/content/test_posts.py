"""The content tools on real WordPress."""

import asyncio
import base64
import random
import secrets
import ssl

import pytest
from aiohttp import web

from gateway.common.outbound import PublicFetcher
from gateway.markup import usually_kept
from tests.support import block_markup
from tests.support.lab import PIXEL
from tests.support.net import certificate
from tests.support.sdk import data, sdk_client

HOURS = "<!-- wp:paragraph -->\n<p>Open 7:00 to 18:00. C:\\bread &amp; “more” 😀</p>\n<!-- /wp:paragraph -->"
DIVI = (
    r'<!-- wp:divi/text {"content":{"value":"\u003cp\u003eFish \u0026 \u0022Chips\u0022\u003c/p\u003e"}} /-->'
)
LONGER = [{"old": "18:00", "new": "19:00"}]


@pytest.fixture
async def editor(hub, wp):
    return await hub.connect(user=wp.add_user("editor"))


def new_page(wp, content=HOURS, status="publish", kind="page", **fields):
    fields.setdefault("post_name", secrets.token_hex(4))  # A page hides a post that has the same slug.
    return wp.save_post(
        post_type=kind, post_title="Hours", post_content=content, post_status=status, **fields
    )


async def address(client, post_id, kind="page"):
    return {
        "type": kind,
        "id": post_id,
        "rev": (await client.data("lit-content-get", type=kind, id=post_id))["rev"],
    }


async def test_an_editors_day_through_the_official_sdk(hub, wp):
    async with sdk_client(hub, user=wp.add_user("editor")) as client:
        for status in ("publish", "draft"):
            page_id = new_page(wp, status=status)
            assert wp.php("return wp_get_post_revisions($args[0]);", page_id) == []
            found = await data(client, "lit-content-search", query="18:00", status=status)
            assert page_id in [item["id"] for item in found["items"]] and {"page", "post", "recipe"} <= set(
                found["types"]
            )
            page = await data(client, "lit-content-get", type="page", id=page_id)
            edit = await data(
                client, "lit-content-update", type="page", id=page_id, rev=page["rev"], replace=LONGER
            )
            stored = wp.post(page_id)
            assert (stored["post_content"], stored["post_status"]) == (
                HOURS.replace("18:00", "19:00"),
                status,
            )
            assert edit["warnings"] == []
            undone = await data(client, "lit-content-undo", change=edit["change"])
            assert (wp.post(page_id)["post_content"], undone["rev"], undone["status"]) == (
                HOURS,
                page["rev"],
                status,
            )

        picture = await data(
            client,
            "lit-media-upload",
            filename="Brötchen.png",
            alt="A roll & jam",
            data=base64.b64encode(PIXEL).decode(),
        )
        terms = {"tags": ["Rye & wheat"], "category": ["News"]}
        post = await data(
            client, "lit-content-create", type="post", title="New", featured_media=picture["id"], terms=terms
        )
        assert (post["warnings"], wp.post(post["id"])["post_status"]) == ([], "draft")
        assert wp.php("return get_post_thumbnail_id($args[0]);", post["id"]) == picture["id"]
        assert (
            wp.php("return get_post_meta($args[0], '_wp_attachment_image_alt', true);", picture["id"])
            == "A roll & jam"
        )
        again = await data(client, "lit-content-create", type="post", title="Again", terms=terms)
        read = await data(client, "lit-content-get", type="post", id=again["id"])
        assert read["terms"] == {"categories": ["News"], "tags": ["Rye & wheat"]}
    async with hub.http.get(picture["url"]) as response:
        assert await response.read() == PIXEL


async def test_of_two_updates_with_one_rev_exactly_one_wins(editor, wp):
    where = await address(editor, page_id := new_page(wp))
    results = await asyncio.gather(
        *(editor.call("lit-content-update", **where, title=title) for title in "AB")
    )
    (winner,) = [title for title, result in zip("AB", results, strict=True) if not result["isError"]]
    assert wp.post(page_id)["post_title"] == winner and "lit_conflict" in str(results)


async def test_someone_elses_edit_stops_both_update_and_undo(editor, wp):
    where = await address(editor, page_id := new_page(wp))
    edit = await editor.data("lit-content-update", **where, replace=LONGER)
    wp.save_post(ID=page_id, post_content="Theirs")
    assert (
        await editor.code("lit-content-update", **where | {"rev": edit["rev"]}, content="Mine")
        == "lit_conflict"
    )
    assert await editor.code("lit-content-undo", change=edit["change"]) == "lit_conflict"
    assert wp.post(page_id)["post_content"] == "Theirs"


@pytest.mark.parametrize(
    "content",
    [
        '<iframe src="https://maps.example/"></iframe>',
        r'<!-- wp:divi/code {"v":"\u003cscript\u003ex\u003c/script\u003e"} /-->',
    ],
)
async def test_an_authors_edit_loses_nothing(hub, wp, content):
    author = await hub.connect(user=(login := wp.add_user("author")))
    risky, plain = (new_page(wp, text, kind="post", author=login) for text in (content, HOURS))
    error = await author.error(
        "lit-content-update", **await address(author, risky, "post"), title="Only the title"
    )
    assert error["code"] == "lit_forbidden" and "strip" in error["message"]
    assert (wp.post(risky)["post_content"], wp.post(risky)["post_title"]) == (content, "Hours")
    assert await author.code("lit-content-create", type="post", title="x", content=content) == "lit_forbidden"
    edit = await author.data("lit-content-update", **await address(author, plain, "post"), replace=LONGER)
    assert edit["warnings"] == []
    assert await author.code("lit-content-get", type="post", id=new_page(wp, kind="post")) == "lit_forbidden"


def test_what_we_predict_wordpress_keeps_it_does_keep(wp):
    samples = [
        f'<{tag} {name}="x">'
        for tag, names in usually_kept._POST_TAGS.items()
        for name in (*names, "class", "style", "onclick")
    ]
    rules = [
        "color:red",
        "color:rgb(1,2,3)",
        "margin-top:var(--a)",
        "position:fixed",
        "width:calc(1px + 2px)",
        "gap:1px",
    ]
    rules += [
        "border-top-left-radius:1px",
        "object-fit:cover",
        "flex-wrap:wrap",
        "background:url(x)",
        "align-self:end",
    ]
    samples += [f'<p style="{rule}">' for rule in rules]
    samples += [
        '<a href="javascript:x">',
        '<a href="/a:b">',
        '<a href="/?a:b">',
        '<a href="tel:1">',
        "1 < 5 and 9 > 3",
        "<svg>",
        '<p data-a-b="1">',
    ]
    filtered = wp.php("return array_map('wp_kses_post', $args[0]);", samples)
    lost = {
        sample
        for sample, kept in zip(samples, filtered, strict=True)
        if kept != sample and 'style="x"' not in sample
    }
    assert (
        len(lost) > 50
        and {sample for sample in lost if not usually_kept.doubtful_in_content(sample)} == set()
    )
    assert sum(not usually_kept.doubtful_in_content(sample) for sample in samples) > 200


async def test_text_escaped_in_block_json_is_found_and_written_back_escaped(editor, wp):
    where = await address(editor, page_id := new_page(wp, DIVI))
    assert page_id in [
        item["id"] for item in (await editor.data("lit-content-search", query='Fish & "Chips"'))["items"]
    ]
    edit = await editor.data(
        "lit-content-update", **where, replace=[{"old": 'Fish & "Chips"', "new": 'A\\B <b>"--></b>'}]
    )
    value = wp.php(
        "return parse_blocks(get_post($args[0])->post_content)[0]['attrs']['content']['value'];", page_id
    )
    assert (value, edit["warnings"]) == ('<p>A\\B <b>"--></b></p>', [])


async def test_in_generated_blocks_wordpress_sees_only_the_named_text_change(editor, wp):
    dice = random.Random(6)

    def text():
        return "".join(dice.choices(block_markup.PIECES, k=dice.randint(0, 6)))

    def tree(depth):
        return text(), "<p>a &amp; b</p>", [tree(depth - 1) for _ in range(dice.randint(0, depth))]

    def page(value):
        return block_markup.markup(("", "", [around, (value, "", []), around]), ascii_only)

    for _ in range(20):
        around, ascii_only = tree(2), dice.random() < 0.5
        before, old, new, after = text(), f"[{text()}]", text(), text()
        where = await address(editor, page_id := new_page(wp, page(before + old + after)))
        await editor.data("lit-content-update", **where, replace=[{"old": old, "new": new}])
        stored, expected = wp.php(
            # WordPress respells blocks whenever REST reads them.
            """return array_map(fn($text) => parse_blocks(serialize_blocks(parse_blocks($text))),
                [get_post($args[0])->post_content, $args[1]]);""",
            page_id,
            page(before + new + after),
        )
        assert stored == expected
        assert stored[0]["innerBlocks"][1]["attrs"]["content"]["value"] == before + new + after


async def test_bad_edits_are_refused_and_change_nothing(editor, wp):
    where = await address(editor, page_id := new_page(wp))
    for change, reason in [
        ({"replace": [{"old": ":00", "new": ""}]}, "matches 2 times"),
        ({"replace": [*LONGER, {"old": "never", "new": ""}]}, "matches 0 times"),
        ({"content": '<!-- wp:divi/text {"a":"b} /-->'}, "broken JSON"),
        ({"status": "draft"}, "not a field"),
        ({"fields": {"status": "draft"}}, "not open to REST"),
        ({"terms": {"tags": ["x"]}}, "has no tags"),
        ({"title": "New", "clear": ["terms.tags"]}, "has no tags"),
        ({"title": "New", "clear": ["seo.title"]}, "has no seo.title"),
    ]:
        error = await editor.error("lit-content-update", **where, **change)
        assert error["code"] == "lit_validation_failed" and reason in error["message"]
    assert await address(editor, page_id) == where


async def test_only_set_status_changes_a_status_and_the_trash_can_be_undone(hub, editor, wp):
    where = await address(editor, page_id := new_page(wp, post_name=f"keep-{id(editor)}"))
    trashed = await editor.data("lit-content-set-status", **where, status="trash")
    assert (wp.post(page_id)["post_status"], trashed["warnings"]) == ("trash", [])
    await hub.reconfigure("bakery", abilities={"deny": "*set-status"})
    assert await editor.code("lit-content-undo", change=trashed["change"]) == "lit_forbidden"
    refused = await editor.error("lit-content-create", type="page", title="x", fields={"status": "publish"})
    assert "not open to REST" in refused["message"]
    await hub.reconfigure("bakery", abilities={})
    assert (await editor.data("lit-content-undo", change=trashed["change"]))["rev"] == where["rev"]


async def test_a_custom_type_with_fields_reports_what_the_site_dropped(editor):
    recipe = await editor.data("lit-content-create", type="recipe", title="Rye", fields={"minutes": 50})
    assert (recipe["fields"], recipe["warnings"]) == ({"minutes": 50, "oven": "hot"}, [])
    where = {key: recipe[key] for key in ("type", "id", "rev")}
    edit = await editor.data(
        "lit-content-update", **where, fields={"minutes": 55, "oven": "cold"}, slug="rye"
    )
    assert len(edit["warnings"]) == 1 and "oven" in edit["warnings"][0]
    assert (await editor.data("lit-content-undo", change=edit["change"]))["rev"] == recipe["rev"]


async def test_a_long_page_is_read_in_parts(editor, wp):
    content = "é" * 40_000
    page_id = new_page(wp, content, "draft")
    first = await editor.data("lit-content-get", type="page", id=page_id)
    rest = await editor.data("lit-content-get", type="page", id=page_id, offset=first["next_offset"])
    assert (first["content"] + rest["content"], rest["next_offset"], rest["rev"]) == (
        content,
        None,
        first["rev"],
    )


async def test_media_from_a_url_and_its_refusals(new_hub, hub, wp, serve, tmp_path):
    async def picture(request):
        if request.path == "/old":
            raise web.HTTPFound("/new")
        return web.Response(body=PIXEL)

    cert, _, context = certificate(tmp_path)
    url = await serve(picture, ssl=context)
    fetcher = PublicFetcher(lambda address: address == "127.0.0.1", ssl.create_default_context(cafile=cert))
    trusting = await (await new_hub({"bakery": {"url": wp.url}}).start(fetcher)).connect()
    assert (await trusting.data("lit-media-upload", filename="a.png", alt="", url=f"{url}/old"))[
        "url"
    ].endswith(".png")
    attached = {"download_url": f"{url}/new", "file_id": "file_1", "file_name": "b.png"}
    assert (await trusting.data("lit-media-upload", filename="b.png", alt="", file=attached))[
        "state"
    ] == "applied"
    guarded = await hub.connect()
    for arguments, reason in [
        ({"filename": "a.png", "url": url}, "public address"),
        ({"filename": "a.png", "url": wp.url}, "only https"),
        ({"filename": "a.bat", "data": base64.b64encode(b"echo").decode()}, "file type"),
        ({"filename": "../a.png", "data": "AAAA"}, "plain name"),
        ({"filename": "a.png", "data": "!"}, "base64"),
    ]:
        error = await guarded.error("lit-media-upload", alt="", **arguments)
        assert error["code"] == "lit_validation_failed" and reason in error["message"]
    contributor = await hub.connect(user=wp.add_user("contributor"))
    assert (
        await contributor.code("lit-media-upload", filename="a.png", alt="", data="AAAA") == "lit_forbidden"
    )
