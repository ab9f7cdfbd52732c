"""/authorize: the consent page, and what the person decides there."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from aiohttp import web
from authlib.oauth2 import OAuth2Error
from multidict import MultiDict

from gateway.access.fleet import Fleet
from gateway.access.grants import Grants
from gateway.access.issuers import Issuer
from gateway.access.levels import level_of
from gateway.access.revocation import Revocation
from gateway.common import clock
from gateway.common.levels import Level
from gateway.common.text import printable, visible
from gateway.config import values
from gateway.oauth import choices, clients, codes
from gateway.oauth.attempt import AUTHORIZE_PARAMETERS, CONNECT, LIFETIME, Attempt
from gateway.oauth.clients import Client
from gateway.oauth.cookies import Cookies
from gateway.oauth.documents import BadDocument, Documents, is_document_url
from gateway.oauth.form import TYPED_FIELDS, SignInForm
from gateway.oauth.handover import Handover
from gateway.oauth.problems import Problem, denial
from gateway.oauth.protocol import InvalidTarget
from gateway.store.grants import StoredGrant
from gateway.store.store import Store
from gateway.web.requests import language_of, parse_parameters, read_form
from gateway.web.responses import page
from gateway.wordpress.site import Site


class Consent:
    def __init__(
        self,
        store: Store,
        fleet: Fleet,
        documents: Documents,
        handover: Handover,
        revocation: Revocation,
        active_grants: Grants,
        ask_staff: Callable[[web.BaseRequest, Attempt], Awaitable[web.Response]],
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._documents = documents
        self._handover = handover
        self._revocation = revocation
        self._active_grants = active_grants
        self._ask_staff = ask_staff
        handover.finishers[CONNECT] = self._issue_code

    async def show(self, request: web.BaseRequest, issuer: Issuer) -> web.Response:
        query = parse_parameters(request.rel_url.raw_query_string, TYPED_FIELDS)
        return await self._ask(request, issuer, query)

    async def decide(self, request: web.BaseRequest, issuer: Issuer) -> web.Response:
        fields = await read_form(request, TYPED_FIELDS)
        if "request" not in fields and "client_id" in fields:  # RFC 6749, 3.1
            return await self._ask(request, issuer, fields)
        form = await SignInForm.posted(request, self._store.keyring, issuer, fields, CONNECT)
        if form is None:
            query = parse_parameters(request.rel_url.raw_query_string, TYPED_FIELDS)
            raise Problem("expired", again=choices.start(issuer, query, fields) if query else "")
        attempt = form.attempt
        if fields.get("decision") == "deny":
            return denial(issuer, attempt)
        site = self._fleet.serving(attempt.site_id, attempt.site_url)
        attempt = choices.chosen(issuer, attempt, fields)
        if site is None or attempt.expired or fields.get("access", attempt.access) not in choices.LEVELS:
            key = "unknown_site" if site is None else "expired" if attempt.expired else "bad_request"
            raise Problem(key).with_ways_on(issuer, attempt, site)
        form = replace(form, attempt=attempt).changed(access=str(min(attempt.level, _widest(site))))
        try:
            response = await self._handover.begin(form, site)
        except Problem as problem:
            response = await self._page(form, site, problem)
        await choices.remember(form.cookies, response, attempt)
        return response

    async def _ask(self, request: web.BaseRequest, issuer: Issuer, query: MultiDict[str]) -> web.Response:
        client = await self._client(query.get("client_id", ""), query.get("redirect_uri", ""))
        for_staff = self._is_for_staff(issuer, query)
        try:
            redirect_uri, scope = codes.validate(issuer, client, query)
            site = None if for_staff else self._site_for(issuer, query, redirect_uri)
        except OAuth2Error as error:
            return _refuse(issuer, client, error)
        attempt = Attempt(
            {name: query[name] for name in AUTHORIZE_PARAMETERS if name in query},
            client.id,
            client.name,
            client.verified,
            redirect_uri,
            clock.now() + LIFETIME,
            access="read" if scope == "mcp:read" else "full",
            start=choices.start(issuer, query, {}),
        )
        cookies = Cookies(request, self._store.keyring, issuer)
        attempt = choices.chosen(
            issuer, attempt, query if "access" in query else await choices.recall(cookies, attempt)
        )
        if for_staff:
            return await self._ask_staff(request, attempt)
        if site is None:
            return self._chooser(request, issuer, attempt, query)
        attempt = replace(attempt, site_id=site.id, site_url=site.url)
        return await self._page(await SignInForm.new(request, self._store.keyring, issuer, attempt), site)

    def _chooser(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, query: MultiDict[str]
    ) -> web.Response:
        typed = visible(query.get("site", ""))
        return page(
            "choose.html",
            language_of(request, self._fleet.usual_language),
            400 if typed else 200,
            attempt=attempt,
            action=issuer.path("authorize"),
            hidden_fields={name: query[name] for name in (*AUTHORIZE_PARAMETERS, "scope") if name in query},
            typed=typed,
            cancel=denial(issuer, attempt).headers["Location"],
            problem=Problem("unknown_site") if typed else None,
        )

    async def _page(self, form: SignInForm, site: Site, problem: Problem | None = None) -> web.Response:
        attempt, config, widest = form.attempt, site.config, _widest(site)
        return await form.page(
            "consent.html",
            config.language,
            site,
            problem,
            script="keep-choice.js",
            portal=self._fleet.portal(site),
            levels=[str(level) for level in reversed(Level) if level <= widest],
            chosen=str(min(attempt.level, widest)),
            narrower={
                role: str(level)
                for role in config.allowed_roles
                if (level := level_of(config, [role])) != widest
            },
            earlier=await choices.earlier_grants(self._store, form.cookies, attempt),
        )

    async def _issue_code(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        response = await self._store.write(codes.issue, issuer, attempt, grant)
        if attempt.ends_earlier:
            own = await self._revocation.of_same_user(grant)
            earlier = [each for each in own if each.client_id == grant.client_id and each.id != grant.id]
            await self._revocation.end(earlier, "replaced")
            await self._active_grants.sync()
        await choices.remember_grant(Cookies(request, self._store.keyring, issuer), response, grant)
        return response

    async def _client(self, client_id: str, redirect_uri: str) -> Client:
        config = self._fleet.config.oauth
        if client := clients.preregistered(config, client_id):
            return client
        if client := clients.built_in(client_id):
            if redirect_uri and not client.check_redirect_uri(redirect_uri):
                # The vendor may have added a redirect URI since the document was fetched.
                with contextlib.suppress(BadDocument):
                    return await self._documents.client(client_id)
            return client
        if not config.allow_unverified_clients:
            raise Problem("unverified_client")
        if is_document_url(client_id):
            try:
                return await self._documents.client(client_id)
            except BadDocument as error:
                raise Problem("client_document", detail=str(error)) from None
        if client := await self._store.read(clients.find_known, config, client_id):
            return client
        raise Problem("unknown_client")

    def _is_for_staff(self, issuer: Issuer, query: MultiDict[str]) -> bool:
        """A client that names no resource leaves it to the person, who types the connector's address."""
        named = query.getall("resource", None) or [query.get("site", "").strip()]
        is_on = self._fleet.config.staff is not None and issuer.site_id is None
        return is_on and {issuer.canonical(each) for each in named} == {issuer.staff_connector}

    def _site_for(self, issuer: Issuer, query: MultiDict[str], redirect_uri: str) -> Site | None:
        sites = self._fleet.served_by(issuer)
        resources = query.getall("resource", [])
        if not resources:
            return sites[0] if len(sites) == 1 else _site_at(sites, issuer, query.get("site", ""))
        named = {issuer.canonical(resource) for resource in resources}
        if site := next((site for site in sites if named == {issuer.connector(site)}), None):
            return site
        raise InvalidTarget(
            "resource is not a connector of this issuer.", redirect_uri=redirect_uri, state=query.get("state")
        )


def _widest(site: Site) -> Level:
    return level_of(site.config, site.config.allowed_roles) or Level.READ


def _refuse(issuer: Issuer, client: Client, error: OAuth2Error) -> web.Response:
    detail = printable(f"{error.error}: {error.description or ''}")
    problem = Problem("bad_request", detail=detail, cause=error.error or "")
    if not error.redirect_uri:  # RFC 6749, 4.1.2.1
        raise problem
    redirect = codes.error_redirect(issuer, error)
    if client.verified or not error.redirect_uri.startswith("https://"):
        return redirect
    # Anyone can register any https address, so redirecting unasked would be an open redirect (RFC 9700, 4.11.2).
    problem.back = (urlsplit(error.redirect_uri).netloc, redirect.headers["Location"])
    raise problem


def _site_at(sites: Sequence[Site], issuer: Issuer, typed: str) -> Site | None:
    """The site that a person means. They may type its id, any of its pages, or any of its pages on the gateway."""
    typed = visible(typed).lower()
    try:
        address = _bare(values.site_url(re.split("[?#]", typed)[0].removeprefix("http://")))
    except ValueError:
        return None
    matches = [
        (len(base), site)
        for site in sites
        for base in (_bare(site.url), _bare(f"{issuer.url}/sites/{site.id}"))
        if address.startswith(base) or address == f"{site.id}/"
    ]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def _bare(url: str) -> str:
    return url.partition("://")[2].removeprefix("www.").lower() + "/"
