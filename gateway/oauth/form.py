"""The form on which a person signs in: for a client, a portal or the staff pages."""

from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import urlsplit

from aiohttp import web
from multidict import MultiDict

from gateway.access.issuers import Issuer
from gateway.common.redirects import is_loopback_uri
from gateway.common.text import visible
from gateway.oauth.attempt import Attempt
from gateway.oauth.cookies import Cookies
from gateway.oauth.problems import Problem
from gateway.store.keyring import Keyring
from gateway.telemetry import logs
from gateway.web.requests import is_cross_site
from gateway.web.responses import page, see_other
from gateway.wordpress.site import Site

TYPED_FIELDS = ("login", "password", "site")


@dataclass(frozen=True)
class SignInForm:
    """An attempt, tied to the browser that it is shown in (RFC 6749, 10.12)."""

    request: web.BaseRequest
    keyring: Keyring
    issuer: Issuer
    attempt: Attempt
    browser: str  # Its name, from a cookie.
    fields: MultiDict[str]  # What the person has sent.

    def __post_init__(self) -> None:
        logs.bind(site=self.attempt.site_id, client=self.attempt.client_name)

    @classmethod
    async def new(cls, request: web.BaseRequest, keyring: Keyring, issuer: Issuer, attempt: Attempt) -> Self:
        browser = await Cookies(request, keyring, issuer).browser()
        return cls(request, keyring, issuer, attempt, browser, MultiDict())

    @classmethod
    async def posted(
        cls, request: web.BaseRequest, keyring: Keyring, issuer: Issuer, fields: MultiDict[str], purpose: str
    ) -> Self | None:
        """None unless this browser was given the form, and for this purpose."""
        browsers = [] if is_cross_site(request) else await Cookies(request, keyring, issuer).browsers()
        opened = Attempt.unseal(fields.get("request", ""), keyring, issuer, browsers)
        if opened is None or opened[0].purpose != purpose:
            return None
        return cls(request, keyring, issuer, *opened, fields)

    @property
    def cookies(self) -> Cookies:
        return Cookies(self.request, self.keyring, self.issuer)

    def changed(self, **of_attempt: Any) -> Self:
        return replace(self, attempt=replace(self.attempt, **of_attempt))

    async def leave_for(self, url: str) -> web.Response:
        response = see_other(url)
        # Without this cookie the return is refused, and an approved password is stranded.
        await self.cookies.name_browser(response, self.browser)
        return response

    async def page(
        self, template: str, language: str, site: Site | None, problem: Problem | None, **values: Any
    ) -> web.Response:
        # A live site refuses to send a password to an http address.
        must_paste = site is not None and site.url.startswith("https:") and not self.issuer.is_secure
        response = page(
            template,
            language,
            problem.status if problem else 200,
            attempt=self.attempt,
            sealed=self.attempt.seal(self.keyring, self.issuer, self.browser),
            site=site,
            problem=problem,
            login=visible(self.fields.get("login", "")),
            offer_paste=must_paste or problem is not None,
            return_host=urlsplit(self.attempt.redirect_uri).netloc,
            is_loopback=is_loopback_uri(self.attempt.redirect_uri),
            **values,
        )
        await self.cookies.name_browser(response, self.browser)
        return problem.with_headers(response) if problem else response
