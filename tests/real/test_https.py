"""Real https: Chromium, nginx or Caddy with a private authority, the gateway and WordPress."""

import base64
import hashlib
import ssl

import aiohttp
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.async_api import async_playwright
from yarl import URL

from tests.support import chromium, services
from tests.support.client import fetch
from tests.support.front import EXAMPLES, front
from tests.support.net import free_port, private_authority, until


@pytest.fixture
def authority(tmp_path):
    return private_authority(tmp_path)


@pytest.fixture
async def http(authority):
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=authority.root))
    async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:
        yield session


@pytest.fixture
async def page(authority):
    """Trusts this one key, and no other certificate that the system does not."""
    key = x509.load_pem_x509_certificate(authority.cert.read_bytes()).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    flags = [*chromium.FLAGS, f"--ignore-certificate-errors-spki-list={base64.b64encode(digest).decode()}"]
    async with async_playwright() as playwright:
        executable = services.program("chromium", "chromium")
        browser = await playwright.chromium.launch(executable_path=executable, args=flags)
        yield await browser.new_page()
        await browser.close()


@pytest.mark.parametrize("example", EXAMPLES)
async def test_a_browser_signs_in_on_the_hub_and_on_a_sidecar(
    example, new_hub, wp, page, client_home, authority, stack, tmp_path
):
    port, editor = free_port(), wp.add_user("editor")
    public, origin = f"https://127.0.0.1:{port}", f"https://localhost:{port}"
    site = {"url": origin, "sidecar": {"upstream": wp.url}, "allowed_roles": ["editor"]}
    hub = await new_hub({"bakery": site}, public_url=public, trusted_proxies=["127.0.0.1"]).start()
    stack.enter_context(front(example, tmp_path / "front", port, hub.port, authority.cert, authority.key))
    await page.goto(f"{origin}/wp-login.php")
    await chromium.log_in(page, editor)
    await page.wait_for_url("**/wp-admin/")

    on_sidecar = {"issuer": f"{origin}/oauth", "resource": f"{origin}/wp-json/mcp/mcp-oauth-server"}
    for home, where in ((public, {}), (origin, on_sidecar)):
        flow = await hub.flow(redirect_uri=client_home, **where)
        await page.goto(str(flow.url()))
        cookies = [each for each in await page.context.cookies(home) if "lit_gateway" in each["name"]]
        assert {(each["name"][:7], each["secure"], each["httpOnly"]) for each in cookies} == {
            ("__Host-", True, True)
        }
        await page.click("text=Continue to WordPress")
        await page.click("#approve")
        await page.wait_for_url(f"{client_home}?*")
        assert URL(page.url).query["iss"] == home
        client = await flow.redeem(URL(page.url).query["code"])
        assert (await client.data("lit-site-status"))["site"]["url"] == origin
    assert len(wp.password_names(editor)) == 2


@pytest.mark.parametrize("example", EXAMPLES)
async def test_no_log_of_the_examples_holds_the_password_when_the_gateway_is_down(
    example, page, http, authority, tmp_path
):
    port = free_port()
    origin = f"https://localhost:{port}"
    with front(example, tmp_path / "front", port, free_port(), authority.cert, authority.key) as log:
        async with page.expect_response("**/callback*") as answered:
            await page.evaluate("url => { location = url }", f"{origin}/oauth/callback?password=hunter2")
        assert (await answered.value).status == 502
        if example == "nginx":  # Its error is a page, for which a browser asks an icon.
            await page.wait_for_url("**/callback*")
            await page.evaluate("fetch('/favicon.ico')")
        else:
            await fetch(
                http, "GET", f"{origin}/favicon.ico", headers={"Referer": f"{origin}/?password=hunter2"}
            )
        await until(lambda: "favicon.ico" in log.read_text())
    assert "hunter2" not in log.read_text()
