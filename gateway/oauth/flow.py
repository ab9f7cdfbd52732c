"""The steps of every sign-in form: a site's consent, the staff's consent, and signing in to their pages."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from aiohttp import web
from multidict import MultiDict

from gateway.access.fleet import Fleet
from gateway.access.grants import Grants
from gateway.access.issuers import Issuer
from gateway.access.revocation import Revocation
from gateway.oauth import choices, codes
from gateway.oauth.attempt import Attempt
from gateway.oauth.cookies import Cookies
from gateway.oauth.form import TYPED_FIELDS, SignInForm
from gateway.oauth.handover import Handover
from gateway.oauth.problems import Problem, denial
from gateway.store import grants
from gateway.store.grants import StoredGrant
from gateway.store.store import Store
from gateway.web.requests import parse_parameters
from gateway.wordpress.site import Site


@dataclass(frozen=True)
class SignInServices:
    store: Store
    fleet: Fleet
    handover: Handover
    revocation: Revocation
    active_grants: Grants


class SignInFlow(ABC):
    purpose: str  # A form is accepted only by the flow that gave it out.

    def __init__(self, services: SignInServices) -> None:
        self._store = services.store
        self._fleet = services.fleet
        self._handover = services.handover
        self._revocation = services.revocation
        self._active_grants = services.active_grants
        self._handover.finishers[self.purpose] = self._finish

    @abstractmethod
    def _site_of(self, request: web.BaseRequest, attempt: Attempt) -> Site | None:
        """Where the person signs in, unless that is a provider. Raises a `Problem` if it has changed."""

    @abstractmethod
    async def _page(self, form: SignInForm, problem: Problem | None) -> web.Response: ...

    @abstractmethod
    async def _begin(self, form: SignInForm) -> web.Response:
        """Sends the person on to prove who they are. A `Problem` from here belongs on the form."""

    @abstractmethod
    async def _finish(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        """Stores the grant, and sends the browser on."""

    async def _renew(self, request: web.BaseRequest) -> web.Response:
        """Answers a form that no longer holds, and that names no client to start again for."""
        raise Problem("expired")

    async def _show(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, problem: Problem | None = None
    ) -> web.Response:
        return await self._page(await SignInForm.new(request, self._store.keyring, issuer, attempt), problem)

    async def _decide(self, request: web.BaseRequest, issuer: Issuer, fields: MultiDict[str]) -> web.Response:
        form = await SignInForm.posted(request, self._store.keyring, issuer, fields, self.purpose)
        if form is None:
            # The client's request is in the form's address too, so that even this one can start again.
            query = parse_parameters(request.rel_url.raw_query_string, TYPED_FIELDS)
            if "client_id" in query:
                raise Problem("expired", again=choices.start(issuer, query, fields))
            return await self._renew(request)
        if fields.get("decision") == "deny":
            return denial(issuer, form.attempt)
        if form.attempt.redirect_uri:  # Only a client's level is chosen.
            form = replace(form, attempt=choices.chosen(issuer, form.attempt, fields))
        attempt = form.attempt
        try:
            site = self._site_of(request, attempt)
            if attempt.expired or fields.get("access", attempt.access) not in choices.LEVELS:
                raise Problem("expired" if attempt.expired else "bad_request", site=site)
        except Problem as problem:
            if not attempt.redirect_uri:
                return await self._renew(request)
            raise problem.with_ways_on(issuer, attempt, None) from None
        try:
            response = await self._begin(form)
        except Problem as problem:
            response = await self._page(form, problem)
        if attempt.redirect_uri:
            await choices.remember(form.cookies, response, attempt)
        return response

    async def _consent_page(
        self,
        form: SignInForm,
        template: str,
        language: str,
        site: Site | None,
        problem: Problem | None,
        **values: Any,
    ) -> web.Response:
        earlier = await choices.earlier_grants(self._store, form.cookies, form.attempt)
        open_changes = await self._revocation.open_changes(earlier) if earlier else {}
        return await form.page(
            template,
            language,
            site,
            problem,
            script="keep-choice.js",
            earlier=earlier,
            open_changes=open_changes,
            **values,
        )

    async def _connect(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        """Stores the grant with its code, and sends the browser back to the client."""
        response = await self._store.write(codes.issue, issuer, attempt, grant)
        if attempt.ends_earlier:
            await self._revocation.end(await self._replaced_by(grant), "replaced")
            await self._active_grants.sync()
        await choices.remember_grant(Cookies(request, self._store.keyring, issuer), response, grant)
        return response

    async def _replaced_by(self, grant: StoredGrant) -> list[StoredGrant]:
        """The same person's other connections of the same client."""
        if grant.kind == grants.STAFF:
            own = await self._store.read(grants.of_kind, grants.STAFF, grant.member)
        else:
            own = await self._revocation.of_same_user(grant)
        return [each for each in own if each.client_id == grant.client_id and each.id != grant.id]
