"""Signing in to a site's portal. It makes a grant like any other, for which no token is ever issued."""

from dataclasses import replace

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.grants import Grant, Grants
from gateway.access.issuers import Issuer
from gateway.access.revocation import Revocation
from gateway.common import clock
from gateway.common.rates import Windows
from gateway.oauth.attempt import Attempt
from gateway.oauth.form import TYPED_FIELDS, SignInForm
from gateway.oauth.handover import Handover
from gateway.oauth.problems import Problem
from gateway.pages import sessions
from gateway.pages.sessions import Session, SessionCookie
from gateway.store import grants
from gateway.store.grants import PORTAL, StoredGrant
from gateway.store.store import Store
from gateway.web.requests import rate_key, read_form
from gateway.web.responses import see_other
from gateway.wordpress.site import Site

_TEMPLATE = "portal/sign-in.html"


class PortalSignIn:
    def __init__(
        self, store: Store, fleet: Fleet, active_grants: Grants, handover: Handover, revocation: Revocation
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._active_grants = active_grants
        self._handover = handover
        self._revocation = revocation
        self._posts = Windows()
        handover.finishers[PORTAL] = self._begin_session

    async def signed_in(self, request: web.BaseRequest, site: Site) -> tuple[Session, Grant] | None:
        session = self._cookie(site.id).read(request)
        if session is None:
            return None
        await self._active_grants.sync()
        grant = await self._active_grants.load(session.grant_id)
        if grant is None or self._fleet.is_blocked(grant.record.login, grant.email):
            return None
        record = grant.record
        holds = (record.kind, record.site_id, record.site_url) == (PORTAL, site.id, site.url)
        return (session, grant) if holds and clock.now() < record.expires_at else None

    async def ask(
        self, request: web.BaseRequest, site: Site, target: str, problem: Problem | None = None
    ) -> web.Response:
        """The sign-in form. Afterwards the browser goes to the path `target`."""
        attempt = Attempt.without_client(
            PORTAL,
            "Portal",
            target,
            purpose=PORTAL,
            resource=self._fleet.portal(site),
            admits_reviewers=True,
            site_id=site.id,
            site_url=site.url,
        )
        form = await SignInForm.new(request, self._store.keyring, self._fleet.hub, attempt)
        return await form.page(_TEMPLATE, site.config.language, site, problem)

    async def submit(self, request: web.BaseRequest, site: Site) -> web.Response:
        issuer, config = self._fleet.hub, self._fleet.config
        if wait := self._posts.hit(rate_key(request, config.trusted_proxies), config.oauth.rate_limit):
            raise Problem("rate_limited", 429, retry_after=wait)
        fields = await read_form(request, TYPED_FIELDS)
        form = await SignInForm.posted(request, self._store.keyring, issuer, fields, PORTAL)
        if form is None or self._fleet.serving(form.attempt.site_id, form.attempt.site_url) is not site:
            return await self.ask(request, site, f"/sites/{site.id}/portal", Problem("form_expired"))
        if form.attempt.expired:
            return await self.ask(request, site, form.attempt.start, Problem("form_expired"))
        try:
            return await self._handover.begin(form, site)
        except Problem as problem:
            return await form.page(_TEMPLATE, site.config.language, site, problem)

    async def sign_out(self, grant: Grant, site: Site) -> web.Response:
        await self._revocation.end([grant.record], "signed_out")
        response = see_other(f"/sites/{site.id}/portal")
        self._cookie(site.id).clear(response)
        return response

    async def _begin_session(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        expires_at = clock.now() + sessions.LIFETIME
        await self._store.write(grants.add, replace(grant, kind=PORTAL, redeemed=True, expires_at=expires_at))
        response = see_other(attempt.start)
        self._cookie(grant.site_id).set(response, grant.id)
        return response

    def _cookie(self, site_id: str) -> SessionCookie:
        return SessionCookie(self._store.keyring, self._fleet.hub, f"portal_{site_id}")
