"""/authorize: the consent page, and what the person decides there."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from aiohttp import web
from authlib.oauth2 import OAuth2Error
from multidict import MultiDict

from gateway.access.issuers import Issuer
from gateway.access.levels import level_of
from gateway.common import clock
from gateway.common.levels import Level
from gateway.common.text import printable, visible
from gateway.config import values
from gateway.oauth import choices, clients, codes
from gateway.oauth.attempt import AUTHORIZE_PARAMETERS, CONNECT, LIFETIME, Attempt
from gateway.oauth.clients import Client
from gateway.oauth.cookies import Cookies
from gateway.oauth.documents import BadDocument, Documents, is_document_url
from gateway.oauth.flow import SignInFlow, SignInServices
from gateway.oauth.form import TYPED_FIELDS, SignInForm
from gateway.oauth.problems import Problem, denial
from gateway.oauth.protocol import InvalidTarget
from gateway.store.grants import StoredGrant
from gateway.web.requests import language_of, parse_parameters, read_form
from gateway.web.responses import page
from gateway.wordpress.site import Site


class Consent(SignInFlow):
    purpose = CONNECT

    def __init__(
        self,
        services: SignInServices,
        documents: Documents,
        ask_staff: Callable[[web.BaseRequest, Attempt], Awaitable[web.Response]],
    ) -> None:
        super().__init__(services)
        self._documents = documents
        self._ask_staff = ask_staff

    async def show(self, request: web.BaseRequest, issuer: Issuer) -> web.Response:
        query = parse_parameters(request.rel_url.raw_query_string, TYPED_FIELDS)
        return await self._ask(request, issuer, query)

    async def decide(self, request: web.BaseRequest, issuer: Issuer) -> web.Response:
        fields = await read_form(request, TYPED_FIELDS)
        if "request" not in fields and "client_id" in fields:  # RFC 6749, 3.1
            return await self._ask(request, issuer, fields)
        return await self._decide(request, issuer, fields)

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
        return await self._show(request, issuer, attempt)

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

    def _site_of(self, request: web.BaseRequest, attempt: Attempt) -> Site:
        if site := self._fleet.serving(attempt.site_id, attempt.site_url):
            return site
        raise Problem("unknown_site")

    async def _page(self, form: SignInForm, problem: Problem | None) -> web.Response:
        site = self._site_of(form.request, form.attempt)
        config, widest = site.config, _widest(site)
        return await self._consent_page(
            form,
            "consent.html",
            config.language,
            site,
            problem,
            action=form.attempt.start,
            portal=self._fleet.portal(site),
            levels=[str(level) for level in reversed(Level) if level <= widest],
            chosen=str(min(form.attempt.level, widest)),
            narrower={
                role: str(level)
                for role in config.allowed_roles
                if (level := level_of(config, [role])) != widest
            },
        )

    async def _begin(self, form: SignInForm) -> web.Response:
        site = self._site_of(form.request, form.attempt)
        return await self._handover.begin(
            form.changed(access=str(min(form.attempt.level, _widest(site)))), site
        )

    async def _finish(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        return await self._connect(request, issuer, attempt, grant)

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
