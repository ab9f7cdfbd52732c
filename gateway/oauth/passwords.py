"""The two ways in which a person hands over a password: WordPress's approval screen, and pasting one."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace

from aiohttp import web
from multidict import MultiDict

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.sign_in import SignIn, SignInRefused, password_name
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.text import digest, visible
from gateway.oauth import approval
from gateway.oauth.attempt import LIFETIME, Attempt
from gateway.oauth.cookies import Cookies
from gateway.oauth.guesses import GuessLimit
from gateway.oauth.problems import Problem
from gateway.store import anonymous
from gateway.store.grants import StoredGrant
from gateway.store.store import Store
from gateway.web.requests import is_cross_site
from gateway.web.responses import see_other
from gateway.wordpress.rest import Login
from gateway.wordpress.site import Site

TYPED_FIELDS = ("login", "password", "site")
# Stores the grant, and sends the browser on.
Finisher = Callable[[web.BaseRequest, Issuer, Attempt, StoredGrant], Awaitable[web.Response]]


class Passwords:
    def __init__(self, store: Store, fleet: Fleet, sign_in: SignIn) -> None:
        self._store = store
        self._fleet = fleet
        self._sign_in = sign_in
        self._guesses = GuessLimit(fleet)
        self.finishers: dict[str, Finisher] = {}  # By `Attempt.purpose`.

    async def posted_attempt(
        self, request: web.BaseRequest, issuer: Issuer, form: MultiDict[str], purpose: str
    ) -> tuple[Attempt, str] | None:
        """The attempt in the form and its browser's name, if this browser was given that form."""
        keyring = self._store.keyring
        browsers = [] if is_cross_site(request) else await Cookies(request, keyring, issuer).browsers()
        opened = Attempt.unseal(form.get("request", ""), keyring, issuer, browsers)
        return opened if opened and opened[0].purpose == purpose else None

    async def go_on(
        self,
        request: web.BaseRequest,
        issuer: Issuer,
        browser: str,
        attempt: Attempt,
        site: Site,
        form: MultiDict[str],
    ) -> web.Response:
        """Acts on the form of templates/ways.html. A `Problem` from here belongs on that form."""
        decision = form.get("decision", "approve")
        if decision == "approve":  # The Enter key, which means the part that was filled in.
            decision = "paste" if "password" in form or "login" in form else "wordpress"
        if decision == "paste":
            return await self._with_pasted(request, issuer, attempt, site, form)
        if decision == "wordpress":
            return await self._to_wordpress(issuer, browser, attempt, site)
        raise Problem("bad_request", site=site)

    async def _to_wordpress(self, issuer: Issuer, browser: str, attempt: Attempt, site: Site) -> web.Response:
        name = password_name(site, attempt.grant_request(issuer, site))
        state = secrets.token_urlsafe(32)
        try:
            wordpress_url, screen = await approval.locate(self._fleet, site)
            attempt = replace(
                attempt, wordpress_url=wordpress_url, password_name=name, expires_at=clock.now() + LIFETIME
            )
            await self._store.write(
                anonymous.add_sign_in, digest(state), digest(browser), issuer.url, asdict(attempt)
            )
        except GatewayError as error:
            raise Problem.of(error, site) from None
        return see_other(approval.approval_url(screen, name, issuer.endpoint("callback"), state))

    async def _with_pasted(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, site: Site, form: MultiDict[str]
    ) -> web.Response:
        login = Login(visible(form.get("login", "")), visible(form.get("password", "")))
        if not login.name or not login.password:
            raise Problem("paste_incomplete", site=site)
        async with self._guesses.turn(request, site):
            try:
                grant = await self._sign_in.with_pasted(site, login, attempt.grant_request(issuer, site))
                return await self.finishers[attempt.purpose](request, issuer, attempt, grant)
            except (SignInRefused, GatewayError) as error:
                raise Problem.of(error, site) from None


def offers_paste(issuer: Issuer, site: Site, problem: Problem | None) -> bool:
    # A live site refuses to send a password to an http address.
    return problem is not None or (site.url.startswith("https:") and not issuer.is_secure)
