"""Requests and replies as WordPress's REST server sees them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from gateway.common.jsonio import Json
from gateway.demo.site import Password, StandIn, User


@dataclass
class Call:
    site: StandIn
    method: str
    route: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: Any
    password: Password | None

    def user(self, role: str | None = None, code: str = "rest_forbidden") -> User:
        if self.password is None:
            raise RestError(401, code, "Sorry, you are not allowed to do that.")
        if role and not self.password.user.is_at_least(role):
            raise RestError(403, code, "Sorry, you are not allowed to do that.")
        return self.password.user

    def reply(self, value: Any, status: int = 200, total: int | None = None) -> web.Response:
        if fields := self.query.get("_fields"):
            wanted = fields.split(",")
            value = (
                [_only(item, wanted) for item in value] if isinstance(value, list) else _only(value, wanted)
            )
        return json_reply(value, status, {} if total is None else {"X-WP-Total": str(total)})


class RestError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.response = json_reply({"code": code, "message": message, "data": {"status": status}}, status)


class Halt(Exception):
    """PHP stops in the middle of a request: `fatal`, `die` or `exit`."""


def json_reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    rest = {
        "Content-Type": "application/json; charset=UTF-8",
        "Access-Control-Expose-Headers": "X-WP-Total, X-WP-TotalPages, Link",
    }
    return web.Response(
        body=b"" if value is None else encode(value).encode(),
        status=status,
        headers={**rest, **(headers or {})},
    )


def html_reply(body: str, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    page = (
        f'<!DOCTYPE html>\n<html><meta charset="utf-8"><title>Stand-in site</title><body>{body}</body></html>'
    )
    return web.Response(text=page, status=status, content_type="text/html", headers=headers)


def encode(value: Any) -> str:
    return json.dumps(value, separators=(",", ":")).replace("/", "\\/")


def as_php(value: Any) -> Any:
    """PHP cannot tell an empty object from an empty list."""
    if isinstance(value, dict):
        return {key: as_php(inner) for key, inner in value.items()} or []
    return [as_php(inner) for inner in value] if isinstance(value, list) else value


def _only(item: Json, fields: list[str]) -> Json:
    return {key: value for key, value in item.items() if key in (each.partition(".")[0] for each in fields)}
