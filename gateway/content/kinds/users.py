"""People's accounts. No password is ever taken or shown: a new user gets WordPress's "Lost password" mail."""

import contextlib
import html
import re
import secrets
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from gateway.access.staff import account_manager, enrolment
from gateway.common.errors import Forbidden, GatewayError, invalid
from gateway.common.guarded import EDIT_USERS
from gateway.common.jsonio import Json, as_text, texts_in
from gateway.common.messages import Message
from gateway.common.translation import _
from gateway.content import planned, rights
from gateway.content.fields import Field
from gateway.content.item import Item
from gateway.content.kind import REMARKS, Query, Scanned, Step
from gateway.content.resource import MOST_SIFTED, Resource
from gateway.content.value_types import Given, Type
from gateway.wordpress import facts, users
from gateway.wordpress.failures import LoginRefused, SiteError

USERNAME, EMAIL, NAME, ROLES = "field.username", "field.email", "field.name", "field.roles"
_ROLES = {
    "administrator": _("Administrator"),
    "editor": _("Editor"),
    "author": _("Author"),
    "contributor": _("Contributor"),
    "subscriber": _("Subscriber"),
}
_OF_THE_GATEWAY = re.compile(rf"lit-gateway for (?:{enrolment.CLIENT_NAME}|{account_manager.CLIENT_NAME}) \(")


class _Matching(Type):
    """It is no `Text`, so that a replace all over the site never reaches an account."""

    def __init__(self, pattern: str, problem: str) -> None:
        self._pattern, self._problem = re.compile(pattern), problem

    def read(self, stored: Any) -> str:
        return html.unescape(as_text(stored))

    async def parse(self, value: Any, given: Given) -> str:
        if (
            not isinstance(value, str)
            or not value.isprintable()
            or not self._pattern.fullmatch(value.strip())
        ):
            raise given.invalid(self._problem)
        return value.strip()


class _Roles(Type):
    """REST has no list of a site's roles, so only the write finds one that does not exist."""

    name = "array"

    def read(self, stored: Any) -> list[str]:
        return sorted(texts_in(stored))

    async def parse(self, value: Any, given: Given) -> list[str]:
        roles = [value] if value and isinstance(value, str) else value or []
        if not isinstance(roles, list) or not all(
            re.fullmatch(r"[A-Za-z][\w-]{0,59}", str(each)) for each in roles
        ):
            raise given.invalid('must be a list of roles, such as ["editor"]')
        return sorted({each.lower() if each.lower() in _ROLES else each for each in map(str, roles)})

    def for_pages(self) -> Json:
        return {"type": "role", "choices": _ROLES}


class Users(Resource):
    name = "wp_user"
    label = _("User")
    route = "wp/v2/users"
    rule = EDIT_USERS
    capability = "edit_users"
    fields = (
        Field(
            USERNAME, _Matching(r"[A-Za-z0-9_.@-]{1,60}", "takes a to z, digits and _ . @ -"), _("Username")
        ),
        Field(
            EMAIL,
            _Matching(r"[!-?A-~]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+", "must be an e-mail address"),
            _("E-mail address"),
        ),
        Field(NAME, _Matching(r"[^<>]{1,250}", "must be a name"), _("Name"), aliases=["title"]),
        Field(ROLES, _Roles(), _("Role")),
    )
    is_paged = False
    searches_itself = True
    can_create = True

    def item_of(self, reply: Json) -> Item:
        item = super().item_of(reply)
        item.fields[USERNAME] = replace(self.declared[USERNAME], is_read_only=True)
        return replace(item, link="")

    def title_of(self, state: Json) -> str:
        """Anyone can choose any name, so a reviewer is shown what decides who signs in."""
        return f"{state.get(USERNAME, '')} ({state.get(EMAIL, '')})"

    def row(self, item: Item) -> Json:
        return super().row(item) | {
            key.partition(".")[2]: item.value(key) for key in (USERNAME, EMAIL, NAME, ROLES)
        }

    async def scan(self) -> Scanned:
        """Only those who may write. A shop's customers are many, and none of their details is the site's text."""
        await rights.require(self.client, self.capability, Message("see its users"))
        listing = await self.all({"capabilities": "edit_posts"} | await self.reply_query(), MOST_SIFTED)
        return Scanned(await self.parse(listing.replies), listing.gap)

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        steps = await super().plan(current, given)
        for key in () if current else (USERNAME, EMAIL, ROLES):
            if not steps[-1].values.get(key):
                raise invalid(self.argument_name(key), "is required")
        return steps

    def shown(self, item: Item) -> None:
        return None

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        addresses = (as_text(each.get(EMAIL)).lower() for each in (step.before, step.result))
        if any(each.endswith(account_manager.NO_MAIL) for each in addresses) or await self._is_used(
            step.current
        ):
            raise Forbidden(
                Message("The gateway itself works through this account, and so does not edit it."),
                "Tell the user. An administrator can do that in wp-admin.",
            )
        for key in step.values.keys() & {USERNAME, EMAIL}:
            await self._require_free(step, key)
        added = set(step.values.get(ROLES, ())) - set(step.before.get(ROLES, ()))
        warnings: list[str] = [
            Message(
                "Nobody has the role {role} yet. If the site does not know it, this will fail.", role=role
            )
            for role in sorted(added - _ROLES.keys())
            if not (await self.listed({"roles": role, "per_page": 1, "_fields": "id"}))[0]
        ]
        if "administrator" in added:
            warnings.append(
                Message("An administrator can do anything on the website, and can lock everybody else out.")
            )
        return warnings

    async def removal(self, item: Item, along_with: Sequence[Item]) -> Json:
        """Deleting an account would take along all that it has written."""
        return {ROLES: []}

    async def create(self, values: Json, data: bytes) -> Item:
        body = self.body(None, values) | {"password": secrets.token_urlsafe(32)}
        reply = await self.client.rest.write("POST", self.route, body, await self.reply_query())
        user = await self.parse_one(reply, may_have_run=True)
        return user if await self._ask_for_mail(values[USERNAME]) else _without_mail(user)

    async def created_since(self, newest_id: int, values: Json) -> list[Item]:
        found = await self._having(USERNAME, values[USERNAME])
        return [_without_mail(each) for each in found if int(each.id) > newest_id]

    @contextlib.asynccontextmanager
    async def explaining(self) -> AsyncIterator[None]:
        """Many hosts and security plugins close these routes, which says nothing about the rest of the site."""
        try:
            async with super().explaining():
                yield
        except (LoginRefused, SiteError) as error:
            if isinstance(error, SiteError) and error.cause not in ("firewall", "not_wordpress", "redirect"):
                raise
            raise Forbidden(Message("The site does not give out its users."), "Tell the user.") from None

    async def _is_used(self, user: Item | None) -> bool:
        if user is None or planned.is_placeholder(user.id):
            return False
        if user.id == self.client.user_id:
            return True
        async with self.explaining():
            passwords = await users.password_names(self.client.rest, str(user.id))
        return any(map(_OF_THE_GATEWAY.search, passwords.values()))

    async def _require_free(self, step: Step, key: str) -> None:
        for other in await self._having(key, step.values[key]):
            if step.current is None or other.id != step.current.id:
                raise invalid(self.argument_name(key), Message("is taken by {item}", item=other.label))

    async def _having(self, key: str, value: str) -> list[Item]:
        listing = await self.all(self.search_query(Query(value)) | await self.reply_query(), MOST_SIFTED)
        return [
            each
            for each in await self.parse(listing.replies)
            if as_text(each.value(key)).lower() == value.lower()
        ]

    async def _ask_for_mail(self, username: str) -> bool:
        """As a visitor would. Whether WordPress says that it has sent one."""
        site = self.client.site
        with contextlib.suppress(GatewayError, LoginRefused):
            wordpress = (await facts.read_index(self.client.rest)).wordpress_url.rstrip("/")
            folder = wordpress.removeprefix(site.url) if wordpress.startswith(f"{site.url}/") else ""
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            form = urlencode({"user_login": username}).encode()
            reply = await site.send(
                "POST", f"{quote(folder)}/wp-login.php?action=lostpassword", headers, form, True
            )
            return "checkemail=confirm" in reply.headers.get("Location", "")
        return False


def _without_mail(user: Item) -> Item:
    remark = Message(
        "{item} exists, but the site did not confirm the mail for setting a password. They can ask for it under "
        "“Lost your password?” on the login page, or an administrator can send it from their profile.",
        item=user.label,
    )
    return replace(user, facts=user.facts | {REMARKS: [remark]})
