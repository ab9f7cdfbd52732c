"""Other people's accounts, as an administrator keeps them."""

import secrets
from collections.abc import Container
from dataclasses import dataclass

from gateway.common.jsonio import Json, as_dict, as_text, dicts_in
from gateway.common.text import printable
from gateway.wordpress import users
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import DELETE, Login, RestClient, RestRefused

_READ = {"context": "edit", "_fields": "id,username,email,roles,nickname"}


@dataclass(frozen=True)
class Account(users.User):
    nickname: str


async def is_administrator(rest: RestClient) -> bool:
    """This goes by capability, since a network's super admin may have no role."""
    try:
        await rest.get("wp/v2/settings", {"_fields": "title"})
        await rest.get("wp/v2/users", {"context": "edit", "per_page": 1, "_fields": "id"})
    except RestRefused:
        return False
    return True


async def get(rest: RestClient, user_id: int) -> Account | None:
    try:
        return _account(await rest.get(f"wp/v2/users/{user_id}", _READ))
    except RestRefused as refusal:
        if refusal.wp_code != "rest_user_invalid_id":
            raise
        return None


async def with_address(rest: RestClient, email: str) -> Account | None:
    # The search matches parts of addresses too.
    found = dicts_in(await rest.get("wp/v2/users", {**_READ, "search": email, "per_page": 100}))
    return next((each for each in map(_account, found) if each.email.lower() == email.lower()), None)


async def create(rest: RestClient, login: str, email: str, role: str, name: str, nickname: str) -> Account:
    """Creates an account whose login password nobody learns."""
    fields = {"username": login, "email": email, "roles": [role], "name": name, "nickname": nickname}
    return _account(await rest.write("POST", "wp/v2/users", fields | {"password": secrets.token_urlsafe(32)}))


async def set_roles(rest: RestClient, user_id: int, roles: list[str]) -> None:
    await _update(rest, user_id, {"roles": roles})


async def replace_address(
    rest: RestClient, user_id: int, email: str, uuids_to_keep: Container[str | None]
) -> None:
    """Also ends all that the old address may have led to: a reset link, a login, and every password that is
    not to be kept.
    """
    fields = {"email": email, "password": secrets.token_urlsafe(32)}
    if _account(await rest.write("POST", f"wp/v2/users/{user_id}", fields)).email != email:
        raise SiteError("bad_reply", detail="the account has kept its address")
    for uuid in await users.password_names(rest, str(user_id)):
        if uuid not in uuids_to_keep:
            await users.delete_password(rest, uuid, str(user_id))


async def shut(rest: RestClient, user_id: int) -> None:
    """Takes away the role, the browser sessions (a new login password ends those) and the application passwords."""
    await _update(rest, user_id, {"roles": [], "password": secrets.token_urlsafe(32)})
    route = f"wp/v2/users/{user_id}/application-passwords"
    await rest.write("POST", route, None, DELETE)
    if await rest.get(route) != []:
        raise SiteError("bad_reply", detail="the account still has application passwords")


async def create_password(rest: RestClient, account: users.User, name: str) -> tuple[Login, str]:
    return await users.create_password(rest, account.login, name, str(account.id))


async def _update(rest: RestClient, user_id: int, fields: Json) -> None:
    saved = _account(await rest.write("POST", f"wp/v2/users/{user_id}", fields))
    if saved.roles != fields["roles"]:
        raise SiteError(
            "bad_reply", detail=f"the account's roles are now: {', '.join(saved.roles) or 'none'}"
        )


def _account(value: object) -> Account:
    fields = as_dict(value)
    if "username" not in fields:
        raise SiteError("bad_reply", detail="no login")
    user = users.user_in(fields, as_text(fields["username"]))
    return Account(user.id, user.login, user.email, user.roles, printable(as_text(fields.get("nickname"))))
