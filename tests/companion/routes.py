"""The companion's routes as one account calls them, past the gateway."""

import hashlib
from typing import NamedTuple

import aiohttp

from gateway.wordpress.rest import Login
from tests.support.client import fetch

_ACCOUNTS = {}  # By site and role, since each takes two runs of PHP.


class Routes(NamedTuple):
    url: str
    http: aiohttp.ClientSession
    login: str | None
    password: str | None

    @classmethod
    def of(cls, wp, http, role):
        if role != "visitor" and (wp, role) not in _ACCOUNTS:
            login = wp.add_user(role)
            _ACCOUNTS[wp, role] = login, wp.add_password(login)
        return cls(wp.url, http, *_ACCOUNTS.get((wp, role), (None, None)))

    async def get(self, route, **query):
        return await self._send("GET", route, query)

    async def post(self, route, **body):
        return await self._send("POST", route, {}, json=body)

    async def row(self, kind, post_id, **query):
        reply = await self.get("posts", types=kind, include=post_id, **query)
        return next(iter(reply.json["posts"]), None) if reply.status == 200 else None

    async def edit(self, post_id, *edits):
        return await self.post(f"posts/{post_id}", edits=list(edits))

    async def _send(self, method, route, query, **more):
        login = {"Authorization": Login(self.login, self.password).authorization} if self.login else {}
        query = {"rest_route": f"/lit/v1/{route}".rstrip("/"), **query}
        return await fetch(self.http, method, f"{self.url}/", params=query, headers=login, **more)


def edit(path, old, new):
    return {"path": path.split("/") if path else [], "from": old, "to": new}


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()
