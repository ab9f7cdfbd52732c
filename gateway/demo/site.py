"""A stand-in site's state."""

import secrets
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from gateway.common.jsonio import Json

LOGIN_PASSWORD = "demo"
DEFAULT_SERVER = "mcp/mcp-adapter-default-server"
_RANKS = {"subscriber": 1, "contributor": 2, "author": 3, "editor": 4, "administrator": 5}
_Reply = Awaitable[web.StreamResponse]


@dataclass
class User:
    id: int
    login: str
    roles: list[str]

    @property
    def email(self) -> str:
        return self.login if "@" in self.login else f"{self.login}@site.example"

    def is_at_least(self, role: str) -> bool:
        return any(_RANKS.get(own, 0) >= _RANKS[role] for own in self.roles)


@dataclass
class Password:
    user: User
    name: str
    app_id: str = ""
    secret: str = field(default_factory=lambda: secrets.token_hex(12))
    uuid: str = field(default_factory=lambda: str(uuid.uuid4()))


class AbilityError(Exception):
    """A WP_Error."""


@dataclass
class Ability:
    name: str
    description: str
    run: Callable[[Any], Any]
    readonly: bool | None = True
    role: str = "subscriber"
    input_schema: Json | None = None
    output_schema: Json | None = None
    exposed: bool = True

    @property
    def label(self) -> str:
        return self.name.partition("/")[2].capitalize()


@dataclass
class Seen:
    method: str
    route: str
    headers: dict[str, str]
    body: bytes


def _users() -> dict[str, User]:
    logins = ("admin", "editor", "author", "contributor", "subscriber")
    return {
        login: User(n, login, ["administrator" if n == 1 else login]) for n, login in enumerate(logins, 1)
    }


@dataclass
class StandIn:
    name: str = "Stand-in"
    url: str = ""
    version: str = "7.1"
    adapter: str | None = "0.5.0"
    users: dict[str, User] = field(default_factory=_users)
    passwords: list[Password] = field(default_factory=list)
    sessions: dict[str, tuple[int, str]] = field(default_factory=dict)  # The user's id and the revision.
    logins: dict[str, User] = field(default_factory=dict)
    plugins: dict[str, str] = field(default_factory=dict)  # Active ones, with their versions.
    themes: list[tuple[str, str, str]] = field(
        default_factory=lambda: [("twentytwentyfive", "twentytwentyfive", "1.5")]
    )
    abilities: list[Ability] = field(default_factory=list)
    resources: dict[str, Ability] = field(default_factory=dict)
    prompts: list[Ability] = field(default_factory=list)
    # By route, the abilities that it lists as tools.
    custom_servers: dict[str, list[str]] = field(default_factory=dict)
    posts: dict[int, Json] = field(default_factory=dict)
    terms: dict[int, Json] = field(default_factory=dict)
    subdirectory: str = ""
    pretty_permalinks: bool = True
    passwords_on: bool = True
    rest_locked: bool = False
    local: bool = True  # Local sites accept any http callback.
    generator_tag: bool = True
    fault: str | None = None
    seen: list[Seen] = field(default_factory=list)
    # Stands in front of the site, like a firewall or cache. It gets the site's own handler to call.
    intercept: Callable[[web.BaseRequest, Callable[[], _Reply]], _Reply] | None = None

    def add_password(self, login: str, name: str = "by hand", app_id: str = "") -> Password:
        self.passwords.append(Password(self.users[login], name, app_id))
        return self.passwords[-1]

    def is_before(self, version: str) -> bool:
        return self.version.split(".") < version.split(".")
