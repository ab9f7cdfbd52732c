"""A site that stops taking application passwords. The cause is named, and nobody is told to sign in again."""

import os
from pathlib import Path

import pytest

from tests.support.net import free_port
from tests.support.services import daemon, program


@pytest.fixture(scope="module")
def wp(new_wp):
    return new_wp()


async def names_the_cause(hub, client, secret, words, code):
    for _ in range(2):
        error = await client.error("lit-content-search")
        assert error["code"] == "lit_site_unavailable" and words in error["message"]
    refreshed = await client.flow.refresh(client.refresh_token)
    assert refreshed.status == 200
    token = await hub.cli("token", "bakery", "--user", "admin", stdin=secret)
    assert token.status == 1 and words in token.err
    for more in ((), ("--user", "admin")):
        doctor = await hub.cli("doctor", "bakery", "--json", *more, stdin=secret)
        assert doctor.status == 1
        assert [each["code"] for each in doctor.json[0]["findings"] if each["needs_fix"]] == [code]


async def connected(hub, wp):
    secret, flow = wp.add_password("admin"), await hub.flow()
    client = await flow.redeem((await flow.decide(login="admin", password=secret)).location.query["code"])
    assert await client.data("lit-content-search")
    return client, secret


async def test_basic_authentication_in_nginx(wp, hub_for, tmp_path, travel):
    port, closed, log = free_port(), tmp_path / "closed", tmp_path / "nginx.log"
    (tmp_path / "users").write_text("client:{PLAIN}preview\n")
    temporary = " ".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config = f"""
        daemon off; master_process off; pid {tmp_path}/nginx.pid; events {{}}
        http {{ access_log off; {temporary} server {{
            listen 127.0.0.1:{port};
            set $realm off;
            if (-f {closed}) {{ set $realm Preview; }}
            auth_basic $realm;
            auth_basic_user_file {tmp_path}/users;
            location / {{ proxy_pass {wp.url}; proxy_set_header Host $http_host; }}
        }} }}"""
    (tmp_path / "nginx.conf").write_text(config)
    with daemon([program("nginx", "nginx-light"), "-e", log, "-c", tmp_path / "nginx.conf"], port, log):
        hub = await hub_for(wp, url=f"http://127.0.0.1:{port}")
        client, secret = await connected(hub, wp)
        closed.touch()
        await names_the_cause(hub, client, secret, "Basic authentication", "http_authentication")
        closed.unlink()
        travel(60)
        assert await client.data("lit-content-search")


@pytest.mark.parametrize("by", ["a filter", pytest.param("Wordfence", marks=pytest.mark.live)])
async def test_application_passwords_turned_off(by, new_wp, wp, hub_for):
    if by == "Wordfence":
        if not (main := Path(os.environ.get("LIT_PLUGINS", ""), "wordfence/wordfence.php")).exists():
            pytest.skip("needs wordfence in the folder that LIT_PLUGINS names")
        wp = new_wp()
        wp.activate(main.resolve())

    def turn(off):
        if by == "Wordfence":
            wp.php("wfConfig::set('loginSec_disableApplicationPasswords', $args[0]);", off)
        else:
            code = "<?php add_filter('wp_is_application_passwords_available', '__return_false');"
            (wp.root / "wp-content/mu-plugins/off.php").write_text(code if off else "")

    turn(off=False)
    hub = await hub_for(wp)
    client, secret = await connected(hub, wp)
    assert (await hub.cli("doctor")).status == 0  # The site has no adapter, and another plugin's MCP route.
    turn(off=True)
    await names_the_cause(hub, client, secret, "passwords are turned off", "application_passwords_off")
    turn(off=False)
    assert await client.data("lit-content-search")
