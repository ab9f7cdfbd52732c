"""Signing in to the gateway's own pages. It makes a grant like any other, for which no token is ever issued."""

import re
from abc import abstractmethod
from dataclasses import replace
from urllib.parse import urlencode

from aiohttp import web

from gateway.common import clock
from gateway.common.rates import Windows
from gateway.oauth.attempt import Attempt
from gateway.oauth.flow import SignInFlow, SignInServices
from gateway.oauth.form import TYPED_FIELDS
from gateway.oauth.problems import Problem
from gateway.pages import sessions
from gateway.pages.sessions import SessionCookie
from gateway.store import grants
from gateway.store.grants import StoredGrant
from gateway.web.requests import rate_key, read_form
from gateway.web.responses import see_other

_LONGEST_TARGET = 2000  # Quoted again, it still fits in the form's address.


class PagesSignIn(SignInFlow):
    def __init__(self, services: SignInServices) -> None:
        super().__init__(services)
        self._posts = Windows()

    @abstractmethod
    def home(self, request: web.BaseRequest) -> str: ...

    @abstractmethod
    def cookie(self, request: web.BaseRequest) -> SessionCookie: ...

    @abstractmethod
    def _attempt(self, request: web.BaseRequest, target: str) -> Attempt: ...

    async def for_pages(
        self, request: web.BaseRequest, target: str, problem: Problem | None = None
    ) -> web.Response:
        """The sign-in form. Afterwards the browser goes to `target`, if that is one of these pages."""
        attempt = self._attempt(request, self._own_page(request, target))
        return await self._show(request, self._fleet.hub, attempt, problem)

    async def submit(self, request: web.BaseRequest) -> web.Response:
        self._count(request)
        return await self._decide(request, self._fleet.hub, await read_form(request, TYPED_FIELDS))

    async def reloaded(self, request: web.BaseRequest) -> web.Response:
        """Answers a GET of an address that forms post to."""
        return see_other(self._own_page(request, request.query.get("next", "")))

    async def _renew(self, request: web.BaseRequest) -> web.Response:
        return await self.for_pages(request, request.query.get("next", ""), Problem("form_expired"))

    def _action(self, request: web.BaseRequest, attempt: Attempt) -> str:
        """The target goes along in the address, so that a form that has expired still leads there."""
        return f"{self.home(request)}/sign-in?{urlencode({'next': attempt.start})}"

    def _own_page(self, request: web.BaseRequest, target: str) -> str:
        """Anybody can write `next`, so it must not lead away. A site's changes are beside its portal."""
        home = self.home(request)
        own = rf"{re.escape(home.removesuffix('/portal'))}([/?][!-~]{{0,{_LONGEST_TARGET}}})?"
        return target if re.fullmatch(own, target) else home

    def _count(self, request: web.BaseRequest) -> None:
        config = self._fleet.config
        if wait := self._posts.hit(rate_key(request, config.trusted_proxies), config.oauth.rate_limit):
            raise Problem("rate_limited", 429, retry_after=wait)

    async def _begin_session(
        self, attempt: Attempt, grant: StoredGrant, cookie: SessionCookie
    ) -> web.Response:
        expires_at = clock.now() + sessions.LIFETIME
        await self._store.write(grants.add, replace(grant, redeemed=True, expires_at=expires_at))
        response = see_other(attempt.start)
        cookie.set(response, grant.id)
        return response
