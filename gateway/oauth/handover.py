"""The two ways in which a person hands over a password: WordPress's approval screen, and pasting one."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.sign_in import SignIn, SignInRefused, password_name
from gateway.common.errors import GatewayError
from gateway.common.text import visible
from gateway.oauth import approval
from gateway.oauth.attempt import Attempt
from gateway.oauth.form import SignInForm
from gateway.oauth.guesses import GuessLimit
from gateway.oauth.problems import Problem
from gateway.store.grants import StoredGrant
from gateway.store.store import Store
from gateway.wordpress.rest import Login
from gateway.wordpress.site import Site

# Stores the grant, and sends the browser on.
Finisher = Callable[[web.BaseRequest, Issuer, Attempt, StoredGrant], Awaitable[web.Response]]


class Handover:
    def __init__(self, store: Store, fleet: Fleet, sign_in: SignIn) -> None:
        self._store = store
        self._fleet = fleet
        self._sign_in = sign_in
        self._guesses = GuessLimit(fleet)
        self.finishers: dict[str, Finisher] = {}  # By `Attempt.purpose`.

    async def begin(self, form: SignInForm, site: Site) -> web.Response:
        """Acts on the fields of pages/templates/ways.html. A `Problem` from here belongs on that form."""
        decision = form.fields.get("decision", "approve")
        if decision == "approve":  # The Enter key sends this, and it means whichever part was filled in.
            decision = "paste" if "password" in form.fields or "login" in form.fields else "wordpress"
        if decision == "paste":
            return await self._with_pasted(form, site)
        if decision == "wordpress":
            return await self._to_wordpress(form, site)
        raise Problem("bad_request", site=site)

    async def _to_wordpress(self, form: SignInForm, site: Site) -> web.Response:
        issuer, state = form.issuer, form.attempt.new_state()
        name = password_name(site, form.attempt.grant_request(issuer, site))
        try:
            wordpress_url, screen = await approval.locate(self._fleet, site)
            attempt = replace(form.attempt, wordpress_url=wordpress_url, password_name=name)
            await self._store.write(
                approval.add, state, form.browser, issuer.url, approval.ApprovalRecord(attempt)
            )
        except GatewayError as error:
            raise Problem.of(error, site) from None
        return await form.leave_for(approval.approval_url(screen, name, issuer.endpoint("callback"), state))

    async def _with_pasted(self, form: SignInForm, site: Site) -> web.Response:
        request, issuer, attempt = form.request, form.issuer, form.attempt
        login = Login(visible(form.fields.get("login", "")), visible(form.fields.get("password", "")))
        if not login.name or not login.password:
            raise Problem("paste_incomplete", site=site)
        async with self._guesses.turn(request, site):
            try:
                grant = await self._sign_in.with_pasted(site, login, attempt.grant_request(issuer, site))
                return await self.finishers[attempt.purpose](request, issuer, attempt, grant)
            except (SignInRefused, GatewayError) as error:
                raise Problem.of(error, site) from None
