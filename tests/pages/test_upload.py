"""The upload link, on real WordPress."""

import asyncio
import contextlib
import hashlib
import random
import secrets
from pathlib import Path

import aiohttp
import pytest
from yarl import URL

from gateway.changes.upload_links import LARGEST
from gateway.common.network import MIB
from tests.pages.test_accessibility import Tour
from tests.pages.test_review import decide
from tests.real.helpers import apply, in_state, read_change
from tests.support import services
from tests.support.client import fetch
from tests.support.lab import PIXEL
from tests.support.net import free_port, until

PDF = b"%PDF-1.4\n1 0 obj\n<<>>\nendobj\n%%EOF\n"
AS_BROWSER = {"Accept": "text/html"}


@pytest.fixture
async def hub(hub_for, wp):
    return await hub_for(wp, allowed_roles=["administrator", "contributor"])


async def new_link(client, extension="pdf", **more):
    return await client.data("lit-media-upload", filename=f"{secrets.token_hex(4)}.{extension}", **more)


async def put(hub, link, data, port=None, **options):
    return await fetch(
        hub.http, "PUT", URL(link["upload_url"]).with_port(port or hub.port), data=data, **options
    )


def form(data, filename):
    body = aiohttp.FormData()
    body.add_field("file", data, filename=filename)
    return body


async def served(hub, url):
    async with hub.http.get(url) as response:
        return await response.read()


async def announce(link, size, port=None):
    """Sends only a request's head, and returns both ends of the connection."""
    url = URL(link["upload_url"])
    reader, writer = await asyncio.open_connection(url.host, port or url.port)
    head = (
        f"PUT {url.raw_path_qs} HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: {size}\r\n\r\n"
    )
    writer.write(head.encode())
    return reader, writer


async def test_curl_hands_over_a_pdf_and_the_waiting_client_hears_of_it(hub, client, tmp_path):
    link = await new_link(client)
    assert link["upload_url"].startswith(f"{hub.url}/upload/")
    early = await read_change(client, link)
    assert (early["state"], early["awaits_file"]) == ("proposed", True)
    assert "not arrived" in (await client.error("lit-changes-apply", change=link["change"]))["message"]
    waiting = asyncio.create_task(read_change(client, link, wait=40))
    (file := tmp_path / "Speisekarte neu.PDF").write_bytes(PDF)
    command = [services.program("curl", "curl"), "-sf", "--noproxy", "*", "-T", file, link["upload_url"]]
    curl = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    assert b'"state":"applied"' in (await curl.communicate())[0]
    change = await waiting
    assert (change["state"], change["visitors"]["state"], change["warnings"]) == ("applied", "seen", [])
    assert await served(hub, change["items"][0]["link"]) == PDF and "awaits_file" not in change
    again = await put(hub, link, PDF)
    assert again.status == 410 and "already taken" in again.json["message"]


@pytest.mark.parametrize(
    ("language", "wrong", "arrived"),
    [("en", "of another type", "has arrived"), ("de", "anderen Typ", "angekommen")],
)
async def test_a_phone_without_javascript_hands_over_a_picture(
    hub, client, wp, page, language, wrong, arrived
):
    link, phone = await new_link(client, "png", alt="A loaf"), {"viewport": {"width": 360, "height": 700}}
    browser = page.context.browser
    plain = await browser.new_page(java_script_enabled=False, locale=language, **phone)
    tour = Tour(await browser.new_page(locale=language, **phone), plain, language)
    await tour.check("upload", link["upload_url"])
    assert not tour.findings and await tour.page.evaluate("document.documentElement.scrollWidth") <= 360
    for name, data, words in (("menu.png", PDF, wrong), ("IMG_0042.PNG", PIXEL, arrived)):
        await plain.set_input_files("[type=file]", {"name": name, "mimeType": "image/png", "buffer": data})
        await tour.press("button")
        assert words in await plain.inner_text("main")
    (file,) = (await read_change(client, link))["items"]
    assert (
        await plain.get_attribute("main a", "href") == file["link"]
        and await served(hub, file["link"]) == PIXEL
    )
    assert (await client.data("lit-content-get", type="attachment", id=file["id"]))["fields"][
        "alt_text"
    ] == "A loaf"


async def test_a_refused_file_leaves_the_link_open(hub, client, monkeypatch):
    link = await new_link(client, "csv")
    reader, writer = await announce(link, LARGEST + 1)
    assert b" 413 " in await reader.readline()
    writer.close()
    reader, writer = await announce(link, 1000)
    assert b" 100 " in await reader.readline()
    writer.write(b"half,of,it")
    writer.close()
    monkeypatch.setattr("gateway.pages.upload.LARGEST", MIB)

    async def of_unknown_length():
        for _ in range(3):
            yield b"a," * (MIB // 4)

    cut_off = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\na,b\n'
    as_form = {"headers": {"Content-Type": "multipart/form-data; boundary=b"}}
    for status, method, data, options in [
        (413, "PUT", of_unknown_length(), {}),
        (400, "PUT", b"", {}),
        (415, "PUT", b"a,b", {"headers": {"Content-Encoding": "gzip"}}),
        (415, "POST", b"a,b", {}),
        (415, "POST", form(b"a,b", "prices.xlsx"), {}),
        (400, "POST", cut_off, as_form),
        (400, "POST", b"no form", as_form),
        (400, "POST", b"no boundary", {"headers": {"Content-Type": "multipart/form-data"}}),
    ]:
        refused = await fetch(hub.http, method, link["upload_url"], data=data, **options)
        assert (refused.status, refused.json["code"]) == (status, "lit_validation_failed"), refused.text
    prices = "\ufeffBrötchen;0,50\r\n--\r\n".encode() * 3
    done = await fetch(hub.http, "POST", link["upload_url"], data=form(prices, "Preise.CSV"))
    assert await served(hub, done.json["url"]) == prices


async def test_a_link_ends_with_its_time_its_change_and_its_grant(hub, client, travel):
    other = await hub.connect()
    late, cancelled, orphaned = await new_link(client), await new_link(client), await new_link(other)
    for guess in (late["upload_url"][:-1], late["upload_url"].partition("?")[0], f"{hub.url}/upload/x?key="):
        assert (await put(hub, {"upload_url": guess}, PDF)).status == 404
    assert (
        await put(hub, {"upload_url": late["upload_url"].replace(late["change"], cancelled["change"])}, PDF)
    ).status == 404
    await client.data("lit-changes-cancel", change=cancelled["change"])
    await other.flow.post("revoke", token=other.refresh_token)
    travel(14 * 60)
    assert (await fetch(hub.http, "GET", late["upload_url"], headers=AS_BROWSER)).status == 200
    assert [(await put(hub, each, PDF)).status for each in (cancelled, orphaned)] == [410, 410]
    travel(61)
    assert (await put(hub, late, PDF)).status == 410
    gone = await fetch(hub.http, "GET", late["upload_url"], headers=AS_BROWSER)
    assert "Ask the assistant for a new one" in gone.text and "<form" not in gone.text
    assert (await read_change(client, late))["state"] == "expired"


async def test_a_link_shows_no_form_once_its_asker_has_lost_their_role(hub, client):
    link = await new_link(client)
    await hub.reconfigure("bakery", allowed_roles=["editor"])
    shown = await fetch(hub.http, "GET", link["upload_url"], headers=AS_BROWSER)
    assert shown.status == 403 and "<form" not in shown.text


async def test_the_file_is_judged_when_it_arrives_and_waits_where_it_is_shown(hub, client, wp):
    picture, refused = await new_link(client, "png", alt=""), await new_link(client)
    hidden, proposed = await new_link(client, "txt"), await new_link(client, propose=True)
    assert (await put(hub, hidden, b"<html><script>go()</script>")).json["state"] == "waiting"
    assert (await read_change(client, hidden))["guarded"] == ["lit/add-script"]
    assert (await put(hub, proposed, PDF)).json["state"] == "proposed"
    assert (await put(hub, proposed, PDF)).status == 410
    assert await served(hub, (await apply(client, proposed))["items"][0]["link"]) == PDF

    await hub.reconfigure("bakery", access="review")
    waiting, reviewer = await put(hub, picture, PIXEL), await hub.portal(wp)
    assert (waiting.status, waiting.json["state"]) == (202, "waiting")
    shown = await reviewer.open(waiting.json["review_url"])
    assert f'<img src="{shown.url.path}/files/0"' in shown.text
    async with reviewer.http.get(shown.url / "files/0") as response:
        assert await response.read() == PIXEL
    await decide(reviewer, shown)
    assert await served(hub, (await in_state(client, picture, "applied"))["items"][0]["link"]) == PIXEL

    assert (
        "The file can be uploaded until" in (await reviewer.open(shown.url.parent / refused["change"])).text
    )
    for barring in ({"access": "drafts"}, {"access": "full", "abilities": {"deny": ["lit/media-upload"]}}):
        await hub.reconfigure("bakery", **barring)
        assert (await put(hub, refused, PDF)).status == 403
        assert await client.code("lit-media-upload", filename="a.pdf") == "lit_forbidden"
    assert (await read_change(client, refused))["awaits_file"] is True


async def test_what_gets_a_link_and_what_does_not(hub, client, wp):
    assert (await client.tools())["lit-media-upload"]["_meta"] == {"openai/fileParams": ["file"]}
    for filler in (
        {"data": "", "url": ""},
        {"file": {"download_url": "", "file_id": ""}},
        {"file": "chat_upload://1"},
    ):
        assert "upload_url" in await new_link(client, **filler)
    twice = [await client.data("lit-media-upload", filename="same.pdf") for _ in range(2)]
    assert twice[0]["change"] != twice[1]["change"]
    for arguments, field in [
        ({"filename": "a.JPG"}, "alt"),
        ({"filename": "a.pdf", "data": "AAAA", "url": wp.url}, "data"),
        ({"filename": "a.pdf", "file": {"download_url": wp.url, "file_id": "file_1"}}, "file"),
    ]:
        assert list((await client.error("lit-media-upload", **arguments))["fields"]) == [field]
    steps = [{"tool": "lit-media-upload", "arguments": {"filename": "a.pdf"}}]
    assert "needs data or url" in (await client.error("lit-changes-propose", steps=steps))["message"]
    contributor = await hub.connect(user=wp.add_user("contributor"))
    assert await contributor.code("lit-media-upload", filename="a.pdf") == "lit_forbidden"
    barred = await new_link(client, "bat")
    assert "file type" in (await put(hub, barred, b"echo")).json["message"]
    assert (await read_change(client, barred))["state"] == "failed"


async def test_a_link_is_not_served_on_a_sidecars_host(new_hub, wp, site):
    sites = {
        "bakery": {"url": wp.url},
        "choir": {"url": "https://choir.example", "sidecar": {"upstream": site.url}},
    }
    hub = await new_hub(sites).start()
    link = await new_link(client := await hub.connect())
    await put(hub, link, PDF, headers={"Host": "choir.example"})
    assert (await read_change(client, link))["awaits_file"] is True


async def test_of_three_files_at_two_replicas_one_is_taken_and_no_record_holds_the_link(
    new_hub, wp, new_postgresql_database
):
    sites, database, admin = {"bakery": {"url": wp.url}}, new_postgresql_database(), free_port()
    first = await new_hub(sites, database_url=database).start()
    second = await new_hub(
        sites, database_url=database, public_url=first.url, admin_listen=f"127.0.0.1:{admin}"
    ).spawn()
    client = await first.connect()
    link, files = await new_link(client), [PDF + b"%" * count for count in range(3)]
    ports = (first.port, second.port, second.port)
    replies = await asyncio.gather(*(put(first, link, *each) for each in zip(files, ports, strict=True)))
    ((taken, reply),) = [each for each in zip(files, replies, strict=True) if each[1].status == 200]
    assert {each.status for each in replies} <= {200, 409, 410} and await served(
        first, reply.json["url"]
    ) == taken
    name = URL(reply.json["url"]).name.removesuffix(".pdf")
    assert wp.php("return count(get_posts(['post_type' => 'attachment', 's' => $args[0]]));", name) == 1

    large, data = await new_link(client), PDF + random.Random(1).randbytes(LARGEST - len(PDF))
    reader, writer = await announce(large, len(data), second.port)
    assert b" 100 " in await reader.readuntil(b"\r\n\r\n")
    before = second.kilobytes("VmRSS")
    writer.write(data[:-1])
    await until(lambda: max(sizes_of_unnamed_files(second.process.pid), default=0) > LARGEST - MIB)
    assert second.kilobytes("VmRSS") - before < 10_000
    writer.write(data[-1:])
    assert b" 200 " in await reader.readline()
    writer.close()
    stored = await served(first, (await read_change(client, large))["items"][0]["link"])
    assert hashlib.sha256(stored).digest() == hashlib.sha256(data).digest()

    change = await first.gateway.changes.records.load(large["change"])
    trail, metrics = (
        await first.cli("audit"),
        await fetch(first.http, "GET", f"http://127.0.0.1:{admin}/metrics"),
    )
    records = [
        second.log.read_text(),
        str(trail),
        metrics.text,
        repr(change),
        str(await read_change(client, large)),
    ]
    assert "media-upload" in str(trail)
    assert not [each for each in records if URL(large["upload_url"]).query["key"] in each]


def sizes_of_unnamed_files(pid):
    with contextlib.suppress(FileNotFoundError):
        opened = Path(f"/proc/{pid}/fd").iterdir()
        return [each.stat().st_size for each in opened if str(each.readlink()).endswith("(deleted)")]
    return []
