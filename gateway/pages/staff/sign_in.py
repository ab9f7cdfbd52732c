"""A member signs in, with the agency's WordPress or at its provider: for a client, or for these pages."""

import secrets
from dataclasses import asdict, replace
from urllib.parse import urlsplit

import structlog
from aiohttp import web
from sqlalchemy import Connection as Transaction

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.sign_in import GrantRequest, SignInRefused
from gateway.access.staff.identity import NotAdmitted
from gateway.access.staff.provider import NoOfflineAccess, Provider, ProviderUnavailable
from gateway.access.staff.services import Staff
from gateway.common import clock
from gateway.common.text import digest
from gateway.oauth import attempt as attempts
from gateway.oauth import choices, codes
from gateway.oauth.attempt import Attempt
from gateway.oauth.cookies import Cookies
from gateway.oauth.form import TYPED_FIELDS, SignInForm
from gateway.oauth.handover import Handover
from gateway.oauth.problems import Problem, denial
from gateway.pages import sessions
from gateway.pages.sessions import SessionCookie
from gateway.store import anonymous, grants
from gateway.store.grants import STAFF, StoredGrant
from gateway.store.store import Store
from gateway.web.requests import language_of, parse_parameters, read_form
from gateway.web.responses import see_other
from gateway.wordpress.site import Site

HOME = "/staff"
PAGES_CLIENT = "staff pages"  # No client's id can hold a space.
log = structlog.get_logger()


class StaffSignIn:
    def __init__(self, store: Store, fleet: Fleet, staff: Staff, handover: Handover) -> None:
        self._store = store
        self._fleet = fleet
        self._admission = staff.admission
        self._connections = staff.connections
        self._handover = handover
        handover.finishers[STAFF] = self._back_from_site

    @property
    def cookie(self) -> SessionCookie:
        return SessionCookie(self._store.keyring, self._fleet.hub, "staff")

    async def for_pages(
        self, request: web.BaseRequest, target: str, problem: Problem | None = None
    ) -> web.Response:
        """The sign-in form. Afterwards the browser goes to the path `target`."""
        return await self.ask(request, Attempt.without_client(PAGES_CLIENT, "Staff pages", target), problem)

    async def ask(
        self, request: web.BaseRequest, attempt: Attempt, problem: Problem | None = None
    ) -> web.Response:
        site = self._sign_in_site()
        attempt = replace(attempt, purpose=STAFF, kind=STAFF, resource=self._fleet.hub.staff_connector)
        if site:
            attempt = replace(attempt, site_id=site.id, site_url=site.url)
        form = await SignInForm.new(request, self._store.keyring, self._fleet.hub, attempt)
        return await self._page(form, site, problem)

    async def submit(self, request: web.BaseRequest) -> web.Response:
        hub, site = self._fleet.hub, self._sign_in_site()
        fields = await read_form(request, TYPED_FIELDS)
        form = await SignInForm.posted(request, self._store.keyring, hub, fields, STAFF)
        if form is None:
            query = parse_parameters(request.rel_url.raw_query_string, TYPED_FIELDS)
            raise Problem("expired", again=choices.start(hub, query, fields) if query else HOME)
        if form.attempt.redirect_uri:  # Only a client's level is chosen.
            form = replace(form, attempt=choices.chosen(hub, form.attempt, fields))
        attempt = form.attempt
        if fields.get("decision") == "deny":
            return denial(hub, attempt)
        signs_in_at = (site.id, site.url) if site else ("", "")
        if attempt.expired or (attempt.site_id, attempt.site_url) != signs_in_at:
            raise Problem("expired").with_ways_on(hub, attempt, None)
        if fields.get("access", attempt.access) not in choices.LEVELS:
            raise Problem("bad_form").with_ways_on(hub, attempt, None)
        try:
            response = await (self._handover.begin(form, site) if site else self._to_provider(form))
        except Problem as problem:
            response = await self._page(form, site, problem)
        if attempt.redirect_uri:
            await choices.remember(form.cookies, response, attempt)
        return response

    async def back_from_provider(self, request: web.BaseRequest) -> web.Response:
        hub, provider = self._fleet.hub, self._provider()
        query = parse_parameters(request.rel_url.raw_query_string)
        browsers = [digest(each) for each in await Cookies(request, self._store.keyring, hub).browsers()]
        pending = await self._store.write(
            anonymous.take_sign_in, digest(query.get("state", "")), browsers, self._sign_in_scope(provider)
        )
        if pending is None:
            raise Problem("expired")
        attempt = Attempt.from_stored(pending["attempt"])
        if attempt.expired:
            raise Problem("expired").with_ways_on(hub, attempt, None)
        if query.get("error") == "access_denied" and attempt.redirect_uri:
            return denial(hub, attempt)
        wanted = GrantRequest(
            hub.url, attempt.resource, attempt.client_id, attempt.client_name, attempt.level
        )
        try:
            who, session = await provider.redeem(
                query, self._redirect_uri, pending["nonce"], pending["verifier"]
            )
            grant = await self._store.write(self._admission.from_provider, who, session, wanted)
        except NotAdmitted as refusal:
            if isinstance(refusal, NoOfflineAccess) and pending.get("offline_scope"):
                return await self._again_without_offline_access(request, attempt)
            log.warning("staff_sign_in", outcome=refusal.reason, detail=refusal.detail)
            problem = Problem(f"staff_{refusal.reason}", 403, refusal.detail, cause=refusal.detail)
            raise problem.with_ways_on(hub, attempt, None) from None
        except ProviderUnavailable as error:
            raise _unavailable(error).with_ways_on(hub, attempt, None) from None
        return await self._finish(request, attempt, grant)

    async def _again_without_offline_access(self, request: web.BaseRequest, attempt: Attempt) -> web.Response:
        """The connection then lasts as long as the person's session at the provider."""
        log.warning("offline_access_refused")
        form = await SignInForm.new(request, self._store.keyring, self._fleet.hub, attempt)
        try:
            return await self._to_provider(form, offline_scope=False)
        except Problem as problem:
            raise problem.with_ways_on(self._fleet.hub, attempt, None) from None

    async def _to_provider(self, form: SignInForm, offline_scope: bool = True) -> web.Response:
        provider, attempt = self._provider(), form.attempt
        # A browser session needs no refresh token, of which Google keeps only the newest hundred.
        offline = bool(attempt.redirect_uri)
        state, nonce, verifier = (secrets.token_urlsafe(32) for _ in range(3))
        try:
            url = await provider.authorization_url(
                self._redirect_uri, state, nonce, verifier, offline, offline_scope
            )
        except ProviderUnavailable as error:
            raise _unavailable(error) from None
        attempt = replace(attempt, expires_at=clock.now() + attempts.LIFETIME)
        pending = {
            "attempt": asdict(attempt),
            "nonce": nonce,
            "verifier": verifier,
            "offline_scope": offline and offline_scope,
        }
        await self._store.write(
            anonymous.add_sign_in, digest(state), digest(form.browser), self._sign_in_scope(provider), pending
        )
        return see_other(url)

    async def _back_from_site(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        try:
            grant = await self._admission.from_site(grant)
        except NotAdmitted as refusal:
            log.warning("staff_sign_in", outcome=refusal.reason, detail=refusal.detail)
            raise SignInRefused(f"staff_{refusal.reason}") from None
        return await self._finish(request, attempt, grant)

    async def _finish(self, request: web.BaseRequest, attempt: Attempt, grant: StoredGrant) -> web.Response:
        response = await self._store.write(self._store_grant, attempt, grant)
        if attempt.ends_earlier:
            await self._admission.end_earlier(grant)
        if attempt.redirect_uri:
            await choices.remember_grant(
                Cookies(request, self._store.keyring, self._fleet.hub), response, grant
            )
        return response

    def _store_grant(self, transaction: Transaction, attempt: Attempt, grant: StoredGrant) -> web.Response:
        log.info("staff_sign_in", outcome="ok", user=grant.login)
        if attempt.redirect_uri:
            return codes.issue(transaction, self._fleet.hub, attempt, grant)
        grants.add(transaction, replace(grant, redeemed=True, expires_at=clock.now() + sessions.LIFETIME))
        response = see_other(attempt.start)
        self.cookie.set(response, grant.id)
        return response

    async def _page(self, form: SignInForm, site: Site | None, problem: Problem | None) -> web.Response:
        language = language_of(form.request, self._fleet.usual_language)
        provider = None if site else urlsplit(self._provider().config.issuer).netloc
        # The client's request goes along in the address, so that even an expired form can start again.
        query = urlsplit(form.attempt.start).query if form.attempt.redirect_uri else ""
        return await form.page(
            "staff/sign-in.html",
            language,
            site,
            problem,
            script="keep-choice.js" if query else "",
            action=f"{HOME}/sign-in?{query}".removesuffix("?"),
            provider=provider,
            levels=choices.LEVELS,
            earlier=await choices.earlier_grants(self._store, form.cookies, form.attempt),
        )

    def _sign_in_site(self) -> Site | None:
        staff = self._fleet.config.staff
        return self._fleet.enabled.get(staff.sign_in.site or "") if staff else None

    def _provider(self) -> Provider:
        if provider := self._connections.provider:
            return provider
        raise Problem("staff_off", 503)

    @property
    def _redirect_uri(self) -> str:
        return f"{self._fleet.hub.url}{HOME}/callback"

    def _sign_in_scope(self, provider: Provider) -> str:
        """A sign-in is stored under this scope, so that neither /callback nor another provider can finish it."""
        return f"{self._redirect_uri} {provider.config.issuer}"


def _unavailable(error: ProviderUnavailable) -> Problem:
    log.error("staff_sign_in", outcome="provider_unavailable", detail=error.message)
    return Problem("staff_provider_failed", 502, error.message)
