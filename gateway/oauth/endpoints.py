"""The OAuth routes of any issuer: methods, CORS and the rate limit per address."""

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.common.rates import Windows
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


class OAuthEndpoints:
    def __init__(
        self, store: Store, fleet: Fleet, consent: Consent, callback: Callback, token: TokenEndpoint
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._consent = consent
        self._callback = callback
        self._token = token
        self._windows = Windows()

    async def handle(self, request: web.BaseRequest, issuer: Issuer, name: str) -> web.Response:
        is_page = "OPTIONS" not in METHODS[name]
        if request.method not in METHODS[name]:
            return web.Response(status=405, headers={"Allow": ", ".join(METHODS[name])})
        if request.method == "OPTIONS":
            response = cors.preflight(request)
        elif name in _FREE_ON_SUCCESS:
            response = await self._run(request, issuer, name)
            if response.status >= 400 and (limited := self._limited(request, issuer, is_page)) is not None:
                response = limited
        else:
            limited = self._limited(request, issuer, is_page)
            response = await self._run(request, issuer, name) if limited is None else limited
        if not is_page:
            response.headers.update(cors.allow("*"))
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

    def _limited(self, request: web.BaseRequest, issuer: Issuer, is_page: bool) -> web.Response | None:
        config = self._fleet.config
        wait = self._windows.hit(rate_key(request, config.trusted_proxies), config.oauth.rate_limit)
        if not wait:
            return None
        limit = f"The limit is {config.oauth.rate_limit.text} per address."
        if is_page:
            response = Problem("rate_limited", 429, limit).response(self._language(issuer))
        else:
            response = oauth_error("slow_down", limit, 429)
        response.headers["Retry-After"] = str(wait)
        return response

    def _language(self, issuer: Issuer) -> str:
        config = self._fleet.config
        return config.sites.get(issuer.site_id or "", config.defaults).language
