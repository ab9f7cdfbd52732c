"""Signing in to a site's portal."""

from dataclasses import replace

from aiohttp import web

from gateway.access.issuers import Issuer
from gateway.oauth.attempt import Attempt
from gateway.oauth.form import SignInForm
from gateway.oauth.problems import Problem
from gateway.pages.sessions import SessionCookie
from gateway.pages.sign_in import PagesSignIn
from gateway.store.grants import PORTAL, StoredGrant
from gateway.web.routes import PATH
from gateway.wordpress.site import Site


class PortalSignIn(PagesSignIn):
    purpose = PORTAL

    def site(self, request: web.BaseRequest) -> Site:
        if site := self._fleet.enabled.get(request[PATH]["site"]):
            return site
        raise web.HTTPNotFound

    def home(self, request: web.BaseRequest) -> str:
        return f"/sites/{request[PATH]['site']}/portal"

    def cookie(self, request: web.BaseRequest) -> SessionCookie:
        return self._cookie(request[PATH]["site"])

    def _attempt(self, request: web.BaseRequest, target: str) -> Attempt:
        site = self.site(request)
        return Attempt.without_client(
            PORTAL,
            "Portal",
            target,
            purpose=PORTAL,
            resource=self._fleet.portal(site),
            admits_reviewers=True,
            site_id=site.id,
            site_url=site.url,
        )

    def _site_of(self, request: web.BaseRequest, attempt: Attempt) -> Site:
        site = self.site(request)
        if (attempt.site_id, attempt.site_url) != (site.id, site.url):
            raise Problem("expired")
        return site

    async def _page(self, form: SignInForm, problem: Problem | None) -> web.Response:
        site, action = self.site(form.request), self._action(form.request, form.attempt)
        return await form.page("portal/sign-in.html", site.config.language, site, problem, action=action)

    async def _begin(self, form: SignInForm) -> web.Response:
        return await self._handover.begin(form, self._site_of(form.request, form.attempt))

    async def _finish(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        return await self._begin_session(attempt, replace(grant, kind=PORTAL), self._cookie(grant.site_id))

    def _cookie(self, site_id: str) -> SessionCookie:
        return SessionCookie(self._store.keyring, self._fleet.hub, f"portal_{site_id}")
