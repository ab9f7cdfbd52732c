"""The OAuth routes of any issuer: methods, CORS and the rate limit per address."""

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.common.rates import Rate, Windows
from gateway.oauth import registration
from gateway.oauth.callback import Callback
from gateway.oauth.consent import Consent
from gateway.oauth.problems import Problem
from gateway.oauth.protocol import oauth_error
from gateway.oauth.token_endpoint import TokenEndpoint
from gateway.store.store import Store
from gateway.web import cors
from gateway.web.requests import BadRequest, rate_key

METHODS = {
    "authorize": ("GET", "POST"),
    "callback": ("GET",),
    "token": ("POST", "OPTIONS"),
    "register": ("POST", "OPTIONS"),
    "revoke": ("POST", "OPTIONS"),
}
# Hosted clients share addresses, and a refused callback would strand a password. Only failures count here.
_FREE_ON_SUCCESS = ("token", "callback")
# The gateway must be no tool for guessing passwords, nor be banned by a site for another's guesses.
_REFUSED_SIGN_INS = Rate(10, 60, "10 refused sign-ins a minute")


def _is_page(name: str) -> bool:
    return name in ("authorize", "callback")


class OAuthEndpoints:
    def __init__(
        self, store: Store, fleet: Fleet, consent: Consent, callback: Callback, token: TokenEndpoint
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._consent = consent
        self._callback = callback
        self._token = token
        self._requests = Windows()
        self._refusals = Windows()

    async def handle(self, request: web.BaseRequest, issuer: Issuer, name: str) -> web.Response:
        if request.method not in METHODS[name]:
            return web.Response(status=405, headers={"Allow": ", ".join(METHODS[name])})
        response = (
            cors.preflight(request)
            if request.method == "OPTIONS"
            else await self._within_limits(request, issuer, name)
        )
        if not _is_page(name):
            response.headers.update(cors.allow("*"))
        return response

    async def _within_limits(self, request: web.BaseRequest, issuer: Issuer, name: str) -> web.Response:
        config = self._fleet.config
        address, rate = rate_key(request, config.trusted_proxies), config.oauth.rate_limit
        if _is_page(name) and self._refusals.is_used_up(address, _REFUSED_SIGN_INS):
            return self._too_many(issuer, name, _REFUSED_SIGN_INS, _REFUSED_SIGN_INS.seconds)
        if name not in _FREE_ON_SUCCESS and (wait := self._requests.hit(address, rate)):
            return self._too_many(issuer, name, rate, wait)
        response = await self._run(request, issuer, name)
        if _is_page(name) and response.status == 403:
            self._refusals.hit(address, _REFUSED_SIGN_INS)
        if (
            name in _FREE_ON_SUCCESS
            and response.status >= 400
            and (wait := self._requests.hit(address, rate))
        ):
            return self._too_many(issuer, name, rate, wait)
        return response

    async def _run(self, request: web.BaseRequest, issuer: Issuer, name: str) -> web.Response:
        try:
            if name == "register":
                return await registration.register(request, self._fleet.config.oauth, self._store)
            if name == "callback":
                return await self._callback.handle(request, issuer)
            if name == "authorize":
                return await (self._consent.show if request.method == "GET" else self._consent.decide)(
                    request, issuer
                )
            return await self._token.handle(request, issuer, revoke=name == "revoke")
        except BadRequest as error:
            return Problem("bad_request", error.status, error.message).response(self._language(issuer))
        except Problem as problem:
            return problem.response(self._language(issuer))

    def _too_many(self, issuer: Issuer, name: str, rate: Rate, wait: int) -> web.Response:
        limit = f"The limit is {rate.text} per address."
        if _is_page(name):
            response = Problem("rate_limited", 429, limit).response(self._language(issuer))
        else:
            response = oauth_error("slow_down", limit, 429)
        response.headers["Retry-After"] = str(wait)
        return response

    def _language(self, issuer: Issuer) -> str:
        config = self._fleet.config
        return config.sites.get(issuer.site_id or "", config.defaults).language
