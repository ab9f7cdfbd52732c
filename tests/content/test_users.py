"""Accounts, on real WordPress."""

import json
import os

import pytest

from gateway.access.sign_in import password_name
from tests.real.helpers import address, approved, refused_update

TYPE = "wp_user"


@pytest.fixture
async def client(hub):
    return await hub.connect()


@pytest.fixture
def jo():
    login = f"jo-{os.urandom(3).hex()}"
    return {"username": login, "email": f"{login}@site.example", "name": "Jo & Co", "roles": ["editor"]}


def stored(wp, login):
    code = "$user = get_user_by('login', $args[0]); return $user ? [$user->ID, $user->user_email, array_values($user->roles)] : null;"
    return wp.php(code, login)


async def test_a_new_user_waits_gets_a_mail_and_loses_the_role_on_undo(hub, client, wp, jo):
    waiting = await client.error("lit-content-create", type=TYPE, fields=jo)
    assert waiting["guarded"] == ["lit/edit-users"] and stored(wp, jo["username"]) is None
    change = await approved(hub, wp, client, waiting)
    user_id, *values = stored(wp, jo["username"])
    assert (change["state"], change["warnings"], values) == ("applied", [], [jo["email"], ["editor"]])
    assert "visitors" not in change
    assert wp.mails()[-1]["to"] == jo["email"] and "action=rp" in wp.mails()[-1]["message"]
    got = await client.data("lit-content-get", type=TYPE, id=user_id)
    assert got["fields"] == jo and "password" not in json.dumps([got, change])
    found = await client.data("lit-content-find", text=jo["email"], types=[TYPE])
    assert [each["id"] for each in found["matches"]] == [user_id]
    assert "is taken" in (await client.error("lit-content-create", type=TYPE, fields=jo))["message"]
    await approved(hub, wp, client, await client.error("lit-content-undo", change=change["change"]))
    assert stored(wp, jo["username"])[2] == []


async def test_roles_and_address_change_and_a_blocked_mail_is_named(hub_for, wp, jo):
    client = await (await hub_for(wp, unattended=["lit/edit-users"])).connect()
    blocking = wp.root / "wp-content" / "mu-plugins" / "no-reset.php"
    blocking.write_text(
        f"<?php add_filter('allow_password_reset', fn ($_, $id) => get_userdata($id)->user_login !== '{jo['username']}', 10, 2);"
    )
    made = await client.data("lit-content-create", type=TYPE, fields=jo)
    blocking.unlink()
    assert made["state"] == "applied" and "did not confirm the mail" in made["warnings"][0]
    before, fields = stored(wp, jo["username"]), {"roles": ["Administrator"], "email": f"new-{jo['email']}"}
    edit = await client.data("lit-content-update", **await address(client, TYPE, made["id"]), fields=fields)
    assert (
        stored(wp, jo["username"])[1:] == [fields["email"], ["administrator"]]
        and "anything" in edit["warnings"][0]
    )
    await client.data("lit-content-undo", change=edit["change"])
    assert stored(wp, jo["username"]) == before


async def test_no_password_is_taken_and_no_account_of_the_gateways_is_edited(hub, client, wp, jo):
    assert (
        await client.code("lit-content-create", type=TYPE, fields=jo | {"password": "x"})
        == "lit_validation_failed"
    )
    proposed = await client.data(
        "lit-content-create", type=TYPE, fields=jo | {"roles": ["boss"]}, propose=True
    )
    assert "role boss" in proposed["warnings"][0] and jo["email"] in proposed["items"][0]["title"]
    member, enrolled = (stored(wp, wp.add_user(role))[0] for role in ("editor", "administrator"))
    wp.php("wp_update_user(['ID' => $args[0], 'user_email' => \"$args[0]@staff.invalid\"]);", member)
    name = password_name(hub.gateway.fleet.configured["bakery"], hub.gateway.staff.enrolments.request())
    wp.php("WP_Application_Passwords::create_new_application_password(...$args);", enrolled, {"name": name})
    for user_id in (1, member, enrolled):
        assert (
            "works through" in (await refused_update(client, TYPE, user_id, fields={"name": "X"}))["message"]
        )
    editor = await hub.connect(user=wp.add_user("editor"))
    assert "edit_users" in (await editor.error("lit-content-create", type=TYPE, fields=jo))["message"]
    assert await editor.code("lit-content-search", type=TYPE) == "lit_forbidden"
