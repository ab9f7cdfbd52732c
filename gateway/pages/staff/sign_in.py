"""A member signs in, with the agency's WordPress or at its provider: for a client, or for these pages."""

import secrets
from dataclasses import replace
from urllib.parse import urlsplit

import structlog
from aiohttp import web
from multidict import MultiDict

from gateway.access.issuers import Issuer
from gateway.access.sign_in import GrantRequest, SignInRefused
from gateway.access.staff.identity import NotAdmitted
from gateway.access.staff.provider import NoOfflineAccess, Provider, ProviderUnavailable
from gateway.access.staff.services import Staff
from gateway.common.text import digest
from gateway.oauth import approval, choices
from gateway.oauth.approval import ApprovalKey, ApprovalRecord
from gateway.oauth.attempt import Attempt, home_in
from gateway.oauth.callback import declined
from gateway.oauth.cookies import Cookies
from gateway.oauth.flow import SignInServices
from gateway.oauth.form import SignInForm
from gateway.oauth.problems import Problem
from gateway.pages.sessions import SessionCookie
from gateway.pages.sign_in import PagesSignIn
from gateway.store.database import StoreUnavailable
from gateway.store.grants import STAFF, StoredGrant
from gateway.web.requests import language_of, parse_parameters
from gateway.web.responses import see_other
from gateway.wordpress.site import Site

HOME = "/staff"
PAGES_CLIENT = "staff pages"  # No client's id can hold a space.
log = structlog.get_logger()


class StaffSignIn(PagesSignIn):
    purpose = STAFF

    def __init__(self, services: SignInServices, staff: Staff) -> None:
        super().__init__(services)
        self._admission = staff.admission
        self._connections = staff.connections

    def home(self, request: web.BaseRequest) -> str:
        return HOME

    def cookie(self, request: web.BaseRequest) -> SessionCookie:
        return SessionCookie(self._store.keyring, self._fleet.hub, "staff")

    async def ask(self, request: web.BaseRequest, attempt: Attempt) -> web.Response:
        """The consent page for a client."""
        try:
            return await self._show(request, self._fleet.hub, self._for_staff(attempt))
        except Problem as problem:
            raise problem.with_ways_on(self._fleet.hub, attempt, None) from None

    async def reloaded(self, request: web.BaseRequest) -> web.Response:
        if "client_id" in request.query:  # It was a consent page.
            return see_other(f"{self._fleet.hub.path('authorize')}?{request.rel_url.raw_query_string}")
        return await super().reloaded(request)

    async def back_from_provider(self, request: web.BaseRequest) -> web.Response:
        self._count(request)
        hub, provider = self._fleet.hub, self._provider()
        query = parse_parameters(request.rel_url.raw_query_string)
        browsers = await Cookies(request, self._store.keyring, hub).browsers()
        state = query.get("state", "")
        key = ApprovalKey(digest(state), list(map(digest, browsers)), self._sign_in_scope(provider))
        record = await self._store.read(approval.get, key)
        if record is None:
            raise Problem("expired", again=home_in(state))
        try:
            try:
                if query.get("error") == "access_denied":
                    return await declined(self._store, hub, key, record)
                return await self._redeem(request, key, record, query)
            except StoreUnavailable:
                raise Problem("store_failed", 503, retry_after=5) from None
        except Problem as problem:
            raise problem.with_ways_on(hub, record.attempt, None) from None

    def _attempt(self, request: web.BaseRequest, target: str) -> Attempt:
        return self._for_staff(Attempt.without_client(PAGES_CLIENT, "Staff pages", target))

    def _for_staff(self, attempt: Attempt) -> Attempt:
        attempt = replace(attempt, purpose=STAFF, kind=STAFF, resource=self._fleet.hub.staff_connector)
        site = self._sign_in_site()
        return replace(attempt, site_id=site.id, site_url=site.url) if site else attempt

    def _site_of(self, request: web.BaseRequest, attempt: Attempt) -> Site | None:
        site = self._sign_in_site()
        if (attempt.site_id, attempt.site_url) != ((site.id, site.url) if site else ("", "")):
            raise Problem("expired")
        return site

    async def _page(self, form: SignInForm, problem: Problem | None) -> web.Response:
        attempt, site = form.attempt, self._sign_in_site()
        language = language_of(form.request, self._fleet.usual_language)
        provider = None if site else urlsplit(self._provider().config.issuer).netloc
        if not attempt.redirect_uri:
            action = self._action(form.request, attempt)
            return await form.page(
                "staff/sign-in.html", language, site, problem, action=action, provider=provider
            )
        return await self._consent_page(
            form,
            "staff/consent.html",
            language,
            site,
            problem,
            action=f"{HOME}/sign-in?{urlsplit(attempt.start).query}",
            provider=provider,
            levels=choices.LEVELS,
            chosen=attempt.access,
            portal=HOME,
        )

    async def _begin(self, form: SignInForm) -> web.Response:
        site = self._site_of(form.request, form.attempt)
        return await (self._handover.begin(form, site) if site else self._to_provider(form))

    async def _finish(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        try:
            grant = await self._admission.from_site(grant)
        except NotAdmitted as refusal:
            log.warning("staff_sign_in", outcome=refusal.reason, detail=refusal.detail)
            raise SignInRefused(f"staff_{refusal.reason}") from None
        return await self._admitted(request, attempt, grant)

    async def _admitted(self, request: web.BaseRequest, attempt: Attempt, grant: StoredGrant) -> web.Response:
        log.info("staff_sign_in", outcome="ok", user=grant.login)
        if attempt.redirect_uri:
            return await self._connect(request, self._fleet.hub, attempt, grant)
        return await self._begin_session(attempt, grant, self.cookie(request))

    async def _to_provider(self, form: SignInForm, offline_scope: bool = True) -> web.Response:
        provider, attempt = self._provider(), form.attempt
        # A browser session needs no refresh token, of which Google keeps only the newest hundred.
        offline = bool(attempt.redirect_uri)
        state, nonce, verifier = attempt.new_state(), secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        asked = {"nonce": nonce, "verifier": verifier, "offline_scope": offline and offline_scope}
        try:
            url = await provider.authorization_url(
                self._redirect_uri, state, nonce, verifier, offline, offline_scope
            )
            record = ApprovalRecord(attempt, asked=asked)
            await self._store.write(approval.add, state, form.browser, self._sign_in_scope(provider), record)
        except ProviderUnavailable as error:
            raise _unavailable(error) from None
        except StoreUnavailable:
            raise Problem("store_failed", 503, retry_after=5) from None
        return await form.leave_for(url)

    async def _redeem(
        self, request: web.BaseRequest, key: ApprovalKey, record: ApprovalRecord, query: MultiDict[str]
    ) -> web.Response:
        hub, attempt, asked = self._fleet.hub, record.attempt, record.asked
        if not await self._store.write(approval.take_once, key):  # Back, or a reload.
            raise Problem(await self._store.read(approval.outcome, key))
        if attempt.expired:
            raise Problem("expired")
        wanted = GrantRequest(
            hub.url, attempt.resource, attempt.client_id, attempt.client_name, attempt.level
        )
        try:
            who, session = await self._provider().redeem(
                query, self._redirect_uri, asked["nonce"], asked["verifier"]
            )
            grant = await self._store.write(self._admission.from_provider, who, session, wanted)
        except NotAdmitted as refusal:
            if isinstance(refusal, NoOfflineAccess) and asked["offline_scope"]:
                # The connection then lasts as long as the person's session at the provider.
                log.warning("offline_access_refused")
                form = await SignInForm.new(request, self._store.keyring, hub, attempt)
                return await self._to_provider(form, offline_scope=False)
            log.warning("staff_sign_in", outcome=refusal.reason, detail=refusal.detail)
            raise Problem(f"staff_{refusal.reason}", 403, refusal.detail, cause=refusal.detail) from None
        except ProviderUnavailable as error:
            raise _unavailable(error) from None
        await self._store.write(approval.note_grant, key, grant.id)
        return await self._admitted(request, attempt, grant)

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
        return f"{provider.config.issuer} {self._redirect_uri}"


def _unavailable(error: ProviderUnavailable) -> Problem:
    log.error("staff_sign_in", outcome="provider_unavailable", detail=error.message)
    return Problem("staff_provider_failed", 502, error.message)
