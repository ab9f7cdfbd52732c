"""From the 401 challenge to a token."""

import jwt
import pytest
from aiohttp import web
from yarl import URL

from gateway.demo.http import RestError
from gateway.store import passwords
from tests.support.client import REDIRECT, fetch
from tests.support.net import until


async def test_a_client_finds_its_way_from_the_challenge(hub):
    for method in ("GET", "POST", "DELETE"):
        challenge = await fetch(hub.http, method, hub.connector() + "/?v=2")
        assert challenge.status == 401
    metadata = f"{hub.url}/.well-known/oauth-protected-resource/sites/bakery/mcp"
    assert challenge.headers["WWW-Authenticate"] == f'Bearer resource_metadata="{metadata}", scope="mcp"'
    resource = (await fetch(hub.http, "GET", metadata, headers={"Host": "evil.example"})).json
    assert (resource["resource"], resource["authorization_servers"]) == (hub.connector(), [hub.url])
    server = (await hub.get("/.well-known/oauth-authorization-server", headers={"Host": "evil.example"})).json
    assert server["issuer"] == hub.url
    assert [
        server[f"{name}_endpoint"] for name in ("authorization", "token", "registration", "revocation")
    ] == [f"{hub.url}/{path}" for path in ("authorize", "token", "register", "revoke")]
    assert server["code_challenge_methods_supported"] == ["S256"]


async def test_the_password_from_the_url_is_swapped_for_another(hub, site):
    flow = await hub.flow()
    callback = await flow.callback_url()
    back = await flow.browser.open(callback)
    assert back.status == 303
    assert str(back.location.with_query(None)) == REDIRECT
    assert (back.location.query["state"], back.location.query["iss"]) == (flow.state, hub.url)
    (kept,) = site.passwords
    assert kept.secret != callback.query["password"]
    client = await flow.redeem(back.location.query["code"])
    assert jwt.decode(client.token, options={"verify_signature": False})["aud"] == hub.connector()
    assert (await client.data("lit-site-status"))["user"] == {
        "id": 1,
        "login": "admin",
        "roles": ["administrator"],
    }


async def test_the_password_from_the_url_is_kept_only_on_the_operators_word(hub, site, capsys):
    async def forbid(request, php):
        if request.method == "POST" and "application-passwords" in request.query.get("rest_route", ""):
            return RestError(403, "rest_cannot_create_application_passwords", "No.").response
        return await php()

    site.intercept = forbid
    flow = await hub.flow()
    refusal = await flow.browser.open(await flow.callback_url())
    assert refusal.status == 403 and "a password of its own" in refusal.text and "was deleted" in refusal.text
    assert site.passwords == []

    await hub.reconfigure("bakery", keep_url_password=True)
    client = await hub.connect()
    assert await client.status() == 200
    assert "password_swap_refused" in capsys.readouterr().err
    await client.flow.post("revoke", token=client.token)
    assert site.passwords == []


async def test_a_swap_whose_answer_is_lost_leaves_nothing_behind(hub, site):
    async def lose_answer(request, php):
        response = await php()
        return web.Response(status=502) if response.status == 201 else response

    site.intercept = lose_answer
    flow = await hub.flow()
    assert (await flow.browser.open(await flow.callback_url())).status == 502
    assert site.passwords == []


@pytest.mark.parametrize("user", ["subscriber", "norole"])
async def test_a_refused_role_is_told_why_and_leaves_no_password(hub, site, user):
    flow = await hub.flow()
    refusal = await flow.browser.open(await flow.callback_url(user))
    assert refusal.status == 403
    assert "administrator, editor" in refusal.text and "error=access_denied" in refusal.text
    assert site.passwords == []


async def test_only_administrators_pass_by_default(hub_for, site):
    flow = await (await hub_for(site)).flow()
    assert (await flow.browser.open(await flow.callback_url("editor"))).status == 403


async def test_a_login_with_a_space_and_two_roles_works(hub):
    client = await hub.connect(user="jo b@site.example")
    assert (await client.data("lit-site-status"))["user"]["roles"] == ["editor", "author"]


async def test_saying_no_at_either_step_tells_the_client(hub, site):
    flow = await hub.flow()
    here = await flow.decide(decision="deny")
    rejected = await flow.browser.approve_in_wordpress((await flow.decide()).location, "admin", "reject")
    for back in (here, await flow.browser.open(rejected)):
        assert back.status == 303
        query = back.location.query
        assert (query["error"], query["state"], query["iss"]) == ("access_denied", flow.state, hub.url)
    assert site.passwords == []


async def test_the_consent_page_shows_foreign_text_as_text_and_cannot_be_framed(hub):
    client_id = (await hub.register(client_name="<script>x</script>\u202e")).json["client_id"]
    page = await (await hub.flow(client_id=client_id)).consent_page()
    assert "&lt;script&gt;" in page.text and "<script>" not in page.text and "\u202e" not in page.text
    assert "Not verified" in page.text and REDIRECT in page.text
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert "form-action" not in page.headers["Content-Security-Policy"]


async def test_pages_speak_the_sites_language(hub_for, site):
    flow = await (await hub_for(site, language="de")).flow()
    assert "Weiter zu WordPress" in (await flow.consent_page()).text
    assert "Rolle subscriber" in (await flow.browser.open(await flow.callback_url("subscriber"))).text


async def test_consent_is_bound_to_the_browser(hub):
    attacker, victim = await hub.flow(), await hub.flow()
    form = await attacker.consent_page()
    assert (await victim.browser.submit(form, decision="approve")).status == 400
    await victim.consent_page()
    assert (await victim.browser.submit(form, decision="approve")).status == 400
    assert (
        await attacker.browser.submit(form, {"Sec-Fetch-Site": "cross-site"}, decision="approve")
    ).status == 400
    assert (await attacker.browser.submit(form, decision="approve")).status == 303


async def test_an_approval_link_passed_to_someone_else_yields_nothing(hub, site):
    attacker, victim = await hub.flow(), await hub.flow()
    await victim.consent_page()
    callback = await victim.browser.approve_in_wordpress((await attacker.decide()).location, "admin")
    site.seen.clear()
    assert (await victim.browser.open(callback)).status == 400
    assert site.seen == []


async def test_the_callback_works_once(hub):
    flow = await hub.flow()
    callback = await flow.callback_url()
    assert [(await flow.browser.open(callback)).status for _ in range(2)] == [303, 400]


async def test_several_sign_ins_can_be_open_in_one_browser(hub):
    browser = hub.browser()
    flows = [await hub.flow(browser=browser) for _ in range(3)]
    callbacks = [await flow.callback_url() for flow in flows]
    for flow, callback in reversed(list(zip(flows, callbacks, strict=True))):
        assert (await browser.open(callback)).location.query["state"] == flow.state


async def test_a_late_approval_is_refused_and_its_password_deleted(hub, site, travel):
    flow = await hub.flow()
    callback = await flow.callback_url()
    travel(1900)
    assert (await flow.browser.open(callback)).status == 400
    assert site.passwords == []


async def test_made_up_passwords_are_not_stored(hub):
    flow = await hub.flow()
    assert (
        await flow.browser.open((await flow.callback_url()).update_query(password="made up"))
    ).status == 403
    assert await hub.gateway.store.read(passwords.every) == []


async def test_an_unredeemed_code_takes_its_password_with_it(hub, site, travel):
    flow = await hub.flow()
    code = await flow.code()
    travel(130)
    assert (await flow.exchange(code)).json["error"] == "invalid_grant"
    await until(lambda: not site.passwords)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://elsewhere.example/sites/bakery/mcp"}, "invalid_target"),
    ],
)
async def test_a_bad_request_goes_back_to_the_client(hub, changes, error):
    flow = await hub.flow()
    query = (await flow.consent_page(**changes)).location.query
    assert (query["error"], query["state"], query["iss"]) == (error, flow.state, hub.url)


@pytest.mark.parametrize(
    "changes", [{"client_id": "nobody"}, {"redirect_uri": "https://evil.example/callback"}]
)
async def test_a_bad_client_or_redirect_is_never_redirected_to(hub, changes):
    page = await (await hub.flow()).consent_page(**changes)
    assert page.status == 400 and "evil.example" not in page.text


async def test_registration_does_not_make_an_open_redirect(hub):
    client_id = (await hub.register(redirect_uris=["https://evil.example/"])).json["client_id"]
    flow = await hub.flow(client_id=client_id, redirect_uri="https://evil.example/")
    assert (await flow.consent_page(response_type="token")).status == 400


@pytest.mark.parametrize("spelling", ["{}/", "{}?v=2", "{}/?v=2", "HTTP"])
async def test_a_loosely_spelled_resource_is_the_same_connector(hub, spelling):
    flow = await hub.flow()
    loose = (
        hub.connector().replace("http", "HTTP") if spelling == "HTTP" else spelling.format(hub.connector())
    )
    flow.resource = loose
    tokens = await flow.exchange(await flow.code(), resource=loose)
    assert (
        jwt.decode(tokens.json["access_token"], options={"verify_signature": False})["aud"] == hub.connector()
    )


async def test_without_resource_the_only_site_is_taken(hub, site):
    assert site.url in (await (await hub.flow()).consent_page(resource=None)).text


async def test_without_resource_the_person_names_the_site(new_hub, site, stand_in):
    choir = await stand_in()
    hub = await new_hub({"bakery": {"url": site.url}, "choir": {"url": choir.url}}).start()
    flow = await hub.flow("choir")
    question = await flow.consent_page(resource=None)
    assert "bakery" not in question.text and choir.url not in question.text
    assert (await flow.browser.submit(question, site="nowhere.example")).status == 400
    consent = await flow.browser.submit(
        question, site=choir.url.removeprefix("http://") + "/wp-admin/", decision="approve"
    )
    assert consent.status == 200 and choir.url in consent.text
    assert (await flow.browser.submit(consent, decision="approve")).location.port == URL(choir.url).port


async def test_a_pasted_password_is_used_once_and_left_alone(hub, site):
    pasted = site.add_password("admin")
    flow = await hub.flow()
    assert (await flow.decide(login="admin", password="wrong")).status == 403
    back = await flow.decide(login="admin", password=f" {pasted.secret[:4]} {pasted.secret[4:]}\n")
    client = await flow.redeem(back.location.query["code"])
    site.passwords.remove(pasted)
    assert await client.status() == 200
    site.passwords.append(pasted)
    await flow.post("revoke", token=client.refresh_token)
    assert site.passwords == [pasted]


async def test_a_refused_users_pasted_password_is_left_alone(hub, site):
    pasted = site.add_password("subscriber")
    assert (await (await hub.flow()).decide(login="subscriber", password=pasted.secret)).status == 403
    assert site.passwords == [pasted]


async def test_a_site_without_application_passwords_is_explained(hub, site):
    site.passwords_on = False
    assert "Wordfence" in (await (await hub.flow()).decide()).text


@pytest.mark.parametrize(
    "settings",
    [{"rest_locked": True}, {"pretty_permalinks": False}, {"subdirectory": "/blog"}, {"version": "6.1"}],
)
async def test_unusual_installs_need_no_setting(hub_for, stand_in, settings):
    hub = await hub_for(await stand_in(**settings))
    for _ in range(2):
        assert await (await hub.connect()).data("lab-scalar") == {"result": "plain text"}


@pytest.mark.parametrize("obstacle", ["users/me is closed", "the site is disabled meanwhile"])
async def test_a_sign_in_that_cannot_finish_leaves_no_password(hub, site, obstacle):
    async def close_users_me(request, php):
        is_closed = request.query.get("rest_route", request.path).endswith("users/me")
        return RestError(403, "closed", "No.").response if is_closed else await php()

    flow = await hub.flow()
    callback = await flow.callback_url()
    if obstacle == "users/me is closed":
        site.intercept = close_users_me
    else:
        await hub.reconfigure("bakery", enabled=False)
    assert (await flow.browser.open(callback)).status in (400, 502)
    assert site.passwords == []


async def test_passwords_are_deleted_on_a_host_that_blocks_delete(hub, site):
    async def block_delete(request, php):
        return web.Response(status=405, text="<html>") if request.method == "DELETE" else await php()

    site.intercept = block_delete
    client = await hub.connect()
    await client.flow.post("revoke", token=client.token)
    assert site.passwords == []


async def test_a_password_that_the_site_loses_at_once_is_made_again(hub, site):
    async def lose_it_once(request, php):
        response = await php()
        if response.status == 201:
            site.passwords.pop()
            site.intercept = None
        return response

    site.intercept = lose_it_once
    assert await (await hub.connect()).data("lab-scalar")


async def test_the_gateway_is_no_tool_for_guessing_passwords(hub, site):
    flow = await hub.flow()
    form = await flow.consent_page()
    guesses = [
        await flow.browser.submit(form, decision="approve", login="admin", password="x") for _ in range(11)
    ]
    assert [guess.status for guess in guesses] == [403] * 10 + [429]
