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
from gateway.web.requests import BadRequest, language_of, rate_key

METHODS = {
    "authorize": ("GET", "POST"),
    "callback": ("GET",),
    "token": ("POST", "OPTIONS"),
    "register": ("POST", "OPTIONS"),
    "revoke": ("POST", "OPTIONS"),
}
# Hosted clients share addresses, and a refused callback would strand a password. Only failures count here.
_FREE_ON_SUCCESS = ("token", "callback")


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
        if name not in _FREE_ON_SUCCESS and (wait := self._requests.hit(address, rate)):
            return self._too_many(request, issuer, name, rate, wait)
        response = await self._run(request, issuer, name)
        # A callback's page says what became of a password, so nothing replaces it.
        if name == "token" and response.status >= 400 and (wait := self._requests.hit(address, rate)):
            return self._too_many(request, issuer, name, rate, wait)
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
            return Problem("bad_request", error.status, error.message).response(
                self._language(request, issuer)
            )
        except Problem as problem:
            return problem.response(self._language(request, issuer))

    def _too_many(
        self, request: web.BaseRequest, issuer: Issuer, name: str, rate: Rate, wait: int
    ) -> web.Response:
        limit = f"The limit is {rate.text} per address."
        if _is_page(name):
            response = Problem("rate_limited", 429, limit).response(self._language(request, issuer))
        else:
            response = oauth_error("slow_down", limit, 429)
        response.headers["Retry-After"] = str(wait)
        return response

    def _language(self, request: web.BaseRequest, issuer: Issuer) -> str:
        """The language of the site that the request is about, or else the browser's."""
        resource = issuer.canonical(request.query.get("resource", ""))
        for site in self._fleet.served_by(issuer):
            if issuer.site_id or issuer.connector(site) == resource:
                return site.config.language
        return language_of(request, self._fleet.usual_language)
