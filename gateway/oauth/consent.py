"""/authorize: the consent page, and what the person decides there."""

import contextlib
import secrets
from dataclasses import asdict, replace
from urllib.parse import urlsplit

from aiohttp import web
from authlib.oauth2 import OAuth2Error
from multidict import MultiDict

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.sign_in import SignIn, SignInRefused, password_name
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.redirects import is_loopback_uri
from gateway.common.text import digest, printable
from gateway.config import values
from gateway.oauth import approval, clients, codes, cookies
from gateway.oauth.attempt import KEPT_PARAMETERS, LIFETIME, Attempt
from gateway.oauth.clients import Client
from gateway.oauth.documents import BadDocument, Documents, is_document_url
from gateway.oauth.problems import Problem, denial
from gateway.oauth.protocol import InvalidTarget
from gateway.store import anonymous
from gateway.store.store import Store
from gateway.web.requests import parse_parameters, read_form
from gateway.web.responses import page, see_other
from gateway.wordpress.rest import Login
from gateway.wordpress.site import Site


class Consent:
    def __init__(self, store: Store, fleet: Fleet, documents: Documents, sign_in: SignIn) -> None:
        self._store = store
        self._fleet = fleet
        self._documents = documents
        self._sign_in = sign_in

    async def show(self, request: web.BaseRequest, issuer: Issuer) -> web.Response:
        query = parse_parameters(request.rel_url.raw_query_string)
        client = await self._client(query.get("client_id", ""), query.get("redirect_uri", ""))
        try:
            redirect_uri, scope = codes.validate(issuer, client, query)
            site = self._site_for(issuer, query, redirect_uri)
        except OAuth2Error as error:
            return _refuse(issuer, client, error)
        kept = {name: query[name] for name in KEPT_PARAMETERS if name in query}
        expires_at = clock.now() + LIFETIME
        attempt = Attempt(
            kept, client.id, client.name, client.verified, redirect_uri, scope == "mcp:read", expires_at
        )
        browser = await cookies.browser_of(request, self._store.keyring, issuer) or cookies.new_browser()
        response = self._form(issuer, browser, attempt, site)
        await cookies.remember(request, response, self._store.keyring, issuer, browser)
        return response

    async def decide(self, request: web.BaseRequest, issuer: Issuer) -> web.Response:
        form = await read_form(request)
        browser = await cookies.browser_of(request, self._store.keyring, issuer)
        if browser is None or request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
            raise Problem("expired")
        attempt = Attempt.unseal(form.get("request", ""), self._store.keyring, issuer, browser)
        if attempt is None or attempt.expired:
            raise Problem("expired")
        if form.get("decision") == "deny":
            return denial(issuer, attempt)
        if not attempt.site_id:  # Choosing a site is not yet consent to it.
            site = self._site_at(issuer, form.get("site", ""))
            return self._form(issuer, browser, attempt, site, None if site else Problem("unknown_site"))
        site = self._fleet.serving(attempt.site_id, attempt.site_url)
        if site is None:
            raise Problem("unknown_site")
        access = form.get("access", "read" if attempt.read_only else "full")
        if form.get("decision") != "approve" or access not in ("full", "read"):
            raise Problem("bad_request", site=site)
        attempt = replace(attempt, read_only=access == "read" or site.config.read_only)
        try:
            if "password" in form:
                return await self._with_pasted(issuer, attempt, site, form)
            return await self._to_wordpress(issuer, browser, attempt, site)
        except (SignInRefused, GatewayError) as error:
            return self._form(issuer, browser, attempt, site, Problem.of(error, site))

    async def _to_wordpress(self, issuer: Issuer, browser: str, attempt: Attempt, site: Site) -> web.Response:
        wordpress_url, screen = await approval.locate(self._fleet, site)
        name, state = password_name(attempt.client_name), secrets.token_urlsafe(32)
        attempt = replace(
            attempt, wordpress_url=wordpress_url, password_name=name, expires_at=clock.now() + LIFETIME
        )
        await self._store.write(
            anonymous.add_sign_in, digest(state), digest(browser), issuer.url, asdict(attempt)
        )
        return see_other(approval.approval_url(screen, name, issuer.endpoint("callback"), state))

    async def _with_pasted(
        self, issuer: Issuer, attempt: Attempt, site: Site, form: MultiDict[str]
    ) -> web.Response:
        login = Login(form.get("login", "").strip(), form["password"].strip())
        grant = await self._sign_in.with_pasted(site, login, attempt.grant_request(issuer, site))
        return await self._store.write(codes.issue, issuer, attempt, grant)

    def _form(
        self,
        issuer: Issuer,
        browser: str,
        attempt: Attempt,
        site: Site | None,
        problem: Problem | None = None,
    ) -> web.Response:
        if site:
            attempt = replace(attempt, site_id=site.id, site_url=site.url)
        return page(
            "consent.html" if site else "choose.html",
            (site.config if site else self._fleet.config.defaults).language,
            problem.status if problem else 200,
            attempt=attempt,
            sealed=attempt.seal(self._store.keyring, issuer, browser),
            action=issuer.path("authorize"),
            site=site,
            problem=problem,
            return_host=urlsplit(attempt.redirect_uri).netloc,
            is_loopback=is_loopback_uri(attempt.redirect_uri),
            # A live site refuses to send a password to an http address.
            offer_paste=bool(
                problem or (site and site.url.startswith("https:") and issuer.url.startswith("http:"))
            ),
        )

    async def _client(self, client_id: str, redirect_uri: str) -> Client:
        config = self._fleet.config.oauth
        if client := clients.preregistered(config, client_id):
            return client
        if client := clients.built_in(client_id):
            if redirect_uri and not client.check_redirect_uri(redirect_uri):
                with contextlib.suppress(BadDocument):  # The vendor may have added one since.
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

    def _site_for(self, issuer: Issuer, query: MultiDict[str], redirect_uri: str) -> Site | None:
        sites = self._fleet.served_by(issuer)
        resources = query.getall("resource", [])
        if not resources:
            return sites[0] if len(sites) == 1 else None
        named = {issuer.canonical(resource) for resource in resources}
        if site := next((site for site in sites if named == {issuer.connector(site)}), None):
            return site
        raise InvalidTarget(
            "resource is not a connector of this issuer.", redirect_uri=redirect_uri, state=query.get("state")
        )

    def _site_at(self, issuer: Issuer, typed: str) -> Site | None:
        spellings = {typed.strip().lower(), issuer.canonical(typed.strip())}
        with contextlib.suppress(ValueError):
            address = values.site_url(typed.strip().removeprefix("http://"))
            spellings.add(_bare(address))
        sites = self._fleet.served_by(issuer)
        return next(
            (site for site in sites if spellings & {site.id, issuer.connector(site), _bare(site.url)}), None
        )


def _bare(url: str) -> str:
    return url.partition("://")[2].removeprefix("www.")


def _refuse(issuer: Issuer, client: Client, error: OAuth2Error) -> web.Response:
    problem = Problem("bad_request", detail=printable(f"{error.error}: {error.description or ''}"))
    if not error.redirect_uri:
        raise problem
    redirect = codes.error_redirect(issuer, error)
    if client.verified or not error.redirect_uri.startswith("https://"):
        return redirect
    # Anyone can register any https address, so redirecting unasked would be an open redirect (RFC 9700, 4.11.2).
    problem.back = (urlsplit(error.redirect_uri).netloc, redirect.headers["Location"])
    raise problem
