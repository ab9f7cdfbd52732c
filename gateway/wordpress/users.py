"""Who a password belongs to, and the user's application passwords."""

import re
from dataclasses import dataclass, replace

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig, texts_in
from gateway.common.text import printable
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import DELETE, Login, RestClient, RestRefused

APP_ID = "6f1d3c52-8a47-4b0e-9c35-d2a9e71b40c8"
NO_MEMBER = "rest_user_invalid_id"  # What a site of a network answers for the passwords of an outsider.
_PASSWORDS = "wp/v2/users/me/application-passwords"
_UUID = re.compile(r"[0-9a-f-]{36}")


@dataclass(frozen=True)
class User:
    id: int
    login: str
    email: str
    roles: list[str]


def user_in(account: Json, login: str) -> User:
    if type(account.get("id")) is not int or not 0 < account["id"] < 2**63 or "roles" not in account:
        raise SiteError("bad_reply", detail="no user id or roles")
    roles = [printable(role, 60) for role in texts_in(account["roles"])[:50]]
    return User(account["id"], printable(login), printable(as_text(account.get("email"))), roles)


async def whoami(rest: RestClient) -> User:
    async def ask(style: str) -> User:
        query = {"context": "edit", "_fields": "id,username,email,roles"}
        try:
            value, headers = await rest.read("wp/v2/users/me", query, style)
        except RestRefused as refusal:
            raise SiteError("users_route_blocked", detail=f"HTTP {refusal.status}") from None
        if headers.get("Age", "0") != "0" or any(
            "cache" in name.lower() and re.match(r"(?i)hit|stale", state) for name, state in headers.items()
        ):
            raise SiteError("cached_identity")
        account = as_dict(value)
        return user_in(account, as_text(account.get("username")) or (rest.login.name if rest.login else ""))

    user = await rest.in_any_style(ask, proves=True)
    return replace(user, roles=["administrator"]) if not user.roles and await _is_super_admin(rest) else user


async def _is_super_admin(rest: RestClient) -> bool:
    """On a site where they are no member they show no role, yet may read its settings."""
    try:
        settings = as_dict(await rest.get("wp/v2/settings"))
        account = await rest.get("wp/v2/users/me", {"context": "edit", "_fields": "capabilities"})
    except (GatewayError, LoginRefused):
        return False
    # Anyone else would need a capability of their own. Only a single site has its address among the settings.
    return dig(account, "capabilities") in ({}, []) and "title" in settings and "url" not in settings


async def create_password(rest: RestClient, login: str, name: str, user: str = "me") -> tuple[Login, str]:
    created = await rest.write(
        "POST", f"wp/v2/users/{user}/application-passwords", {"name": name, "app_id": APP_ID}
    )
    password = as_text(dig(created, "password"))
    if not 0 < len(password) < 200:
        raise SiteError("bad_reply", may_have_run=True, detail="no password")
    return Login(login, password), _uuid_of(created)


async def own_uuid(rest: RestClient) -> str:
    async def ask(style: str) -> str:
        return _uuid_of((await rest.read(f"{_PASSWORDS}/introspect", style=style)).value)

    return await rest.in_any_style(ask, proves=True)


async def own_name(rest: RestClient) -> str:
    return as_text(dig(await rest.get(f"{_PASSWORDS}/introspect"), "name"))


async def password_names(rest: RestClient, user: str = "me") -> dict[str, str]:
    """Names by uuid."""
    listed = await rest.get(f"wp/v2/users/{user}/application-passwords")
    if not isinstance(listed, list):
        raise SiteError("bad_reply", detail="no list of passwords")
    return {_uuid_of(entry): as_text(entry.get("name")) for entry in dicts_in(listed)}


async def delete_password(rest: RestClient, uuid: str, user: str = "me") -> None:
    route = f"wp/v2/users/{user}/application-passwords/{uuid}"
    try:
        await rest.write("DELETE", route)
    except SiteError as error:
        if error.cause not in ("firewall", "not_wordpress", "server_error"):
            raise
        await rest.write("POST", route, None, DELETE)


async def delete_passwords_named(rest: RestClient, ending: str) -> None:
    for uuid, found in (await password_names(rest)).items():
        if found.endswith(ending):
            await delete_password(rest, uuid)


def _uuid_of(entry: object) -> str:
    uuid = as_text(dig(entry, "uuid"))
    if not _UUID.fullmatch(uuid):
        raise SiteError("bad_reply", detail="no password uuid")
    return uuid
