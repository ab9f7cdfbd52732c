"""Real WordPress and real Chromium. This WordPress has no adapter."""

import asyncio

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from tests.support.chromium import log_in, screenshot
from tests.support.client import fetch
from tests.support.net import until


async def users_me(http, wp, login, password):
    headers = {"Authorization": aiohttp.encode_basic_auth(login, password)}
    return (await fetch(http, "GET", f"{wp.url}/wp-json/wp/v2/users/me", headers=headers)).status


async def test_consent_log_in_approve_use_and_revoke(hub, wp, page, client_home):
    admin, visited = wp.add_user("administrator"), []
    page.on("request", lambda request: visited.append(URL(request.url)))
    flow = await hub.flow(redirect_uri=client_home)
    await page.goto(str(flow.url()))
    await screenshot(page, "consent")
    await page.click("text=Continue to WordPress")
    await log_in(page, admin)
    await page.wait_for_selector("#approve")
    await screenshot(page, "wordpress-approval")
    await page.click("#approve")
    await page.wait_for_url(f"{client_home}?*")
    client = await flow.redeem(URL(page.url).query["code"])

    status = await client.data("lit-site-status")
    assert status["site"] == {"name": "Bäckerei & Co's", "url": wp.url}
    assert status["wordpress"] == wp.php("return get_bloginfo('version');")
    assert status["user"] == {
        "id": wp.php("return username_exists($args[0]);", admin),
        "login": admin,
        "roles": ["administrator"],
    }
    assert [component["active"] for component in status["components"]] == [False] * 3
    assert status["adapter"]["available"] is False and "no MCP server" in status["adapter"]["hint"]
    assert list(await client.tools())[:2] == ["lit-guide", "lit-site-status"]

    (travelled,) = {url.query["password"] for url in visited if "password" in url.query}
    assert await users_me(hub.http, wp, admin, travelled) == 401
    assert len(wp.password_names(admin)) == 1
    await flow.post("revoke", token=client.refresh_token)
    assert wp.password_names(admin) == []


async def test_a_subscriber_is_refused_and_leaves_no_password(hub_for, wp, page, client_home):
    subscriber = wp.add_user("subscriber")
    flow = await (await hub_for(wp, language="de", name="Bäckerei Sonnenschein")).flow(
        redirect_uri=client_home
    )
    await page.set_viewport_size({"width": 375, "height": 700})
    await page.goto(str(flow.url()))
    await page.click("summary")
    await screenshot(page, "consent-phone-de")
    await page.click("text=Weiter zu WordPress")
    await log_in(page, subscriber)
    await page.click("#approve")
    assert "Rolle subscriber" in await page.inner_text("[role=alert]")
    await screenshot(page, "refused-phone-de")
    assert wp.password_names(subscriber) == []


async def test_approve_survives_a_callback_that_redirects_on(hub, wp, page, client_home, serve):
    async def onward(request):
        return web.Response(status=302, headers={"Location": f"{client_home}?code={request.query['code']}"})

    editor = wp.add_user("editor")
    pasted = wp.add_password(editor)
    flow = await hub.flow(redirect_uri=await serve(onward) + "/callback")
    await page.goto(str(flow.url()))
    await page.click("summary")
    await page.fill("[name=login]", editor)
    await page.fill("[name=password]", pasted)
    await page.click("text=Connect with this password")
    await page.wait_for_url(f"{client_home}?*")
    await flow.post("revoke", token=(await flow.redeem(URL(page.url).query["code"])).token)
    assert await users_me(hub.http, wp, editor, pasted) == 200 and len(wp.password_names(editor)) == 1


async def test_parallel_sign_ins_and_revocations_of_one_user_lose_no_password(hub, wp):
    editor = wp.add_user("editor")
    pasted = wp.add_password(editor)
    await users_me(hub.http, wp, editor, pasted)

    async def sign_in():
        flow = await hub.flow()
        return await flow.redeem((await flow.decide(login=editor, password=pasted)).location.query["code"])

    clients = await asyncio.gather(*(sign_in() for _ in range(6)))
    assert await asyncio.gather(*(client.status() for client in clients)) == [200] * 6
    await asyncio.gather(*(client.flow.post("revoke", token=client.token) for client in clients))
    await until(lambda: len(wp.password_names(editor)) == 1)


async def test_revoking_in_wordpress_signs_the_client_out(hub, wp):
    client = await hub.connect(user=(editor := wp.add_user("editor")))
    await client.data("lit-content-search")
    wp.php("WP_Application_Passwords::delete_all_application_passwords(username_exists($args[0]));", editor)
    assert (await client.send("tools/call", {"name": "lit-content-search"})).status == 401
    assert (await client.flow.refresh(client.refresh_token)).json["error"] == "invalid_grant"


@pytest.fixture
def divi_child_and_plain_permalinks(wp):
    change = "switch_theme($args[0]); update_option('permalink_structure', $args[1]); delete_option('rewrite_rules');"
    wp.php(change, "divi-child", "")
    yield
    wp.php(change, wp.php("return WP_DEFAULT_THEME;"), "/%postname%/")


async def test_divi_is_found_under_a_child_theme(hub, wp, divi_child_and_plain_permalinks):
    for user, version in (("admin", "5.0.1"), (wp.add_user("editor"), None)):
        status = await (await hub.connect(user=user)).data("lit-site-status")
        assert status["components"][0] == {"id": "divi", "active": True, "version": version}


async def test_the_doctor_tells_a_stripped_header_from_a_wrong_password(new_hub, wp, serve, http):
    async def stripping_host(request):
        headers = {name: value for name, value in request.headers.items() if name != "Authorization"}
        reply = await fetch(
            http, request.method, wp.url + request.path_qs, headers=headers, data=await request.read()
        )
        return web.Response(status=reply.status, text=reply.text)

    hub = new_hub({"stripped": {"url": await serve(stripping_host)}, "plain": {"url": wp.url}})
    password = wp.add_password("admin")
    # wrong_endpoint, as the tests' plugin has another route under mcp/.
    for site, typed, expected in [
        ("stripped", password, ["wrong_endpoint", "authorization_stripped"]),
        ("stripped", "x" * 24, ["wrong_endpoint", "credentials_refused"]),
        ("plain", password, ["wrong_endpoint"]),
    ]:
        report = (await hub.cli("doctor", site, "--user", "admin", "--json", stdin=typed)).json[0]
        assert [finding["code"] for finding in report["findings"]] == expected


async def test_reload_and_back_keep_the_choice_and_wordpress_shows_it(new_hub, wp, page, client_home):
    hub = await new_hub({"bakery": {"url": wp.url}, "choir": {"url": "https://choir.example"}}).start()
    admin, flow = wp.add_user("administrator"), await hub.flow(redirect_uri=client_home)
    await page.goto(str(flow.url(resource=None)))
    await page.fill("[name=site]", f"{wp.url}/hello-world/#comments")
    await screenshot(page, "chooser")
    await page.press("[name=site]", "Enter")
    await page.check("[value=read]")
    await page.reload()
    assert await page.is_checked("[value=read]")
    await page.click("summary")
    await page.fill("[name=password]", "left in the field")
    await page.click("text=Continue to WordPress")
    await page.wait_for_selector("#user_login")
    await page.go_back()
    assert await page.is_checked("[value=read]")
    await page.click("text=Continue to WordPress")
    await log_in(page, admin)
    await page.fill("#app_name", "Kim's laptop")
    await page.click("#approve")
    await page.wait_for_url(f"{client_home}?*")
    await flow.redeem(URL(page.url).query["code"])
    (name,) = wp.password_names(admin)
    assert name.startswith("Kim's laptop – lit-gateway for Test client, read only (")

    await page.go_back()
    await page.click("#approve")
    await page.wait_for_selector("text=Already connected")
    await screenshot(page, "already-connected")
    assert wp.password_names(admin) == [name]
    await page.goto(str(flow.url()))
    assert f"already connected as {admin} (Read only)" in await page.inner_text("main")
    await screenshot(page, "consent-again")


async def test_enter_in_the_password_field_pastes(hub, wp, page, client_home):
    editor = wp.add_user("editor")
    await page.goto(str((await hub.flow(redirect_uri=client_home)).url()))
    await page.click("summary")
    await page.fill("[name=login]", editor)
    await page.fill("[name=password]", wp.add_password(editor))
    await page.press("[name=password]", "Enter")
    await page.wait_for_url(f"{client_home}?code=*")


async def test_a_network_admits_its_super_admin_and_names_why_a_password_stays(new_wp, new_hub):
    network = new_wp(multisite=True)
    url = network.add_site("shop")
    chief, outsider, member = (network.add_user("administrator") for _ in range(3))
    network.php("grant_super_admin(username_exists($args[0]));", chief)
    network.php("add_user_to_blog(2, username_exists($args[0]), 'administrator');", member)
    hub = await new_hub({"bakery": {"url": url, "role_ttl": 0}}).start()

    async def paste(login):
        flow = await hub.flow()
        return flow, await flow.decide(login=login, password=network.add_password(login))

    assert (await paste(outsider))[1].status == 403
    flow, back = await paste(chief)
    client = await flow.redeem(back.location.query["code"])
    assert (await client.data("lit-site-status"))["user"]["roles"] == ["administrator"]
    network.php("revoke_super_admin(username_exists($args[0]));", chief)
    assert await client.code("lit-content-search") == "lit_forbidden"

    flow, back = await paste(member)
    await flow.redeem(back.location.query["code"])
    network.php("remove_user_from_blog(username_exists($args[0]), 2);", member)
    revoked = await hub.cli("grants", "revoke", "--user", member)
    assert "Network Admin" in revoked.out + revoked.err
