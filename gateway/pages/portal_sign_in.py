"""Signing in to a site's portal. It makes a grant like any other, for which no token is ever issued."""

from dataclasses import replace

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.grants import Grant, Grants
from gateway.access.issuers import Issuer
from gateway.access.revocation import Revocation
from gateway.common import clock
from gateway.common.rates import Windows
from gateway.common.text import visible
from gateway.oauth import attempt as attempts
from gateway.oauth.attempt import Attempt
from gateway.oauth.cookies import Cookies
from gateway.oauth.passwords import TYPED_FIELDS, Passwords, offers_paste
from gateway.oauth.problems import Problem
from gateway.pages import sessions
from gateway.pages.sessions import Session, SessionCookie
from gateway.store import grants
from gateway.store.grants import PORTAL, StoredGrant
from gateway.store.store import Store
from gateway.web.requests import rate_key, read_form
from gateway.web.responses import page, see_other
from gateway.wordpress.site import Site


class PortalSignIn:
    def __init__(
        self, store: Store, fleet: Fleet, live: Grants, passwords: Passwords, revocation: Revocation
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._live = live
        self._passwords = passwords
        self._revocation = revocation
        self._posts = Windows()
        passwords.finishers[PORTAL] = self._begin_session

    async def signed_in(self, request: web.BaseRequest, site: Site) -> tuple[Session, Grant] | None:
        session = self._cookie(site.id).read(request)
        if session is None:
            return None
        await self._live.sync()
        grant = await self._live.load(session.grant_id)
        if grant is None or self._fleet.is_blocked(grant.record.login, grant.email):
            return None
        record = grant.record
        holds = (record.kind, record.site_id, record.site_url) == (PORTAL, site.id, site.url)
        return (session, grant) if holds and clock.now() < record.expires_at else None

    async def ask(
        self, request: web.BaseRequest, site: Site, target: str, problem: Problem | None = None
    ) -> web.Response:
        """The sign-in form. Afterwards the browser goes to the path `target`."""
        attempt = Attempt(
            {},
            client_id=PORTAL,
            client_name="Portal",
            verified=True,
            redirect_uri="",
            expires_at=clock.now() + attempts.LIFETIME,
            purpose=PORTAL,
            start=target,
            resource=self._fleet.portal(site),
            admits_reviewers=True,
            site_id=site.id,
            site_url=site.url,
        )
        cookies = Cookies(request, self._store.keyring, self._fleet.hub)
        browser = await cookies.browser()
        response = self._form(browser, attempt, site, problem)
        await cookies.name_browser(response, browser)
        return response

    async def submit(self, request: web.BaseRequest, site: Site) -> web.Response:
        issuer, config = self._fleet.hub, self._fleet.config
        if wait := self._posts.hit(rate_key(request, config.trusted_proxies), config.oauth.rate_limit):
            raise Problem("rate_limited", 429, retry_after=wait)
        form = await read_form(request, TYPED_FIELDS)
        opened = await self._passwords.posted_attempt(request, issuer, form, PORTAL)
        if opened is None or self._fleet.serving(opened[0].site_id, opened[0].site_url) is not site:
            return await self.ask(request, site, f"/sites/{site.id}/portal", Problem("form_expired"))
        attempt, browser = opened
        if attempt.expired:
            return await self.ask(request, site, attempt.start, Problem("form_expired"))
        try:
            return await self._passwords.go_on(request, issuer, browser, attempt, site, form)
        except Problem as problem:
            return self._form(browser, attempt, site, problem, visible(form.get("login", "")))

    async def sign_out(self, grant: Grant, site: Site) -> web.Response:
        await self._revocation.end([grant.record], "signed_out")
        response = see_other(f"/sites/{site.id}/portal")
        self._cookie(site.id).clear(response)
        return response

    def _form(
        self, browser: str, attempt: Attempt, site: Site, problem: Problem | None, login: str = ""
    ) -> web.Response:
        response = page(
            "portal/sign-in.html",
            site.config.language,
            problem.status if problem else 200,
            site=site,
            attempt=attempt,
            sealed=attempt.seal(self._store.keyring, self._fleet.hub, browser),
            problem=problem,
            login=login,
            offer_paste=offers_paste(self._fleet.hub, site, problem),
        )
        return problem.with_headers(response) if problem else response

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
