"""Which page under /staff a request asks for."""

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.common.rates import Windows
from gateway.oauth.problems import Problem
from gateway.pages.staff.sign_in import HOME, StaffSignIn
from gateway.web.requests import BadRequest, language_of, rate_key


class StaffPages:
    def __init__(self, fleet: Fleet, sign_in: StaffSignIn) -> None:
        self._fleet = fleet
        self._sign_in = sign_in
        self._sign_ins = Windows()

    async def handle(self, request: web.BaseRequest, path: str) -> web.Response | None:
        language = language_of(request, self._fleet.usual_language)
        try:
            return await self._answer(request, path.removeprefix(HOME))
        except BadRequest as error:
            return Problem("bad_form", error.status, error.message).response(language)
        except Problem as problem:
            return problem.response(language)

    async def _answer(self, request: web.BaseRequest, path: str) -> web.Response | None:
        config = self._fleet.config
        if (request.method, path) not in (("POST", "/sign-in"), ("GET", "/callback")):
            return None
        if wait := self._sign_ins.hit(rate_key(request, config.trusted_proxies), config.oauth.rate_limit):
            raise Problem("rate_limited", 429, retry_after=wait)
        return await (self._sign_in.submit if path == "/sign-in" else self._sign_in.back_from_provider)(
            request
        )
