"""/callback: WordPress sends the browser back with a login and a password in the query."""

import structlog
from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.sign_in import SignIn, SignInRefused
from gateway.common.errors import GatewayError
from gateway.common.text import digest
from gateway.oauth import approval, codes, cookies
from gateway.oauth.attempt import Attempt
from gateway.oauth.problems import Problem, denial
from gateway.store import anonymous
from gateway.store.store import Store
from gateway.web.requests import parse_parameters
from gateway.wordpress.rest import Login

log = structlog.get_logger()


class Callback:
    def __init__(self, store: Store, fleet: Fleet, sign_in: SignIn) -> None:
        self._store = store
        self._fleet = fleet
        self._sign_in = sign_in

    async def handle(self, request: web.BaseRequest, issuer: Issuer) -> web.Response:
        query = parse_parameters(request.rel_url.raw_query_string)
        browser = await cookies.browser_of(request, self._store.keyring, issuer)
        state_hash = digest(query.get("state", ""))
        details = await self._store.write(
            anonymous.take_sign_in, state_hash, digest(browser or ""), issuer.url
        )
        if not details:
            raise Problem("expired", left_behind="password" in query)
        attempt = Attempt(**details)
        if "password" not in query:
            return denial(issuer, attempt)
        site = self._fleet.configured.get(attempt.site_id)
        if site is None or site.url != attempt.site_url:
            raise Problem("unknown_site", left_behind=True)
        logins, secrets = query.getall("user_login", []), query.getall("password")
        from_site = approval.is_from(site, attempt.wordpress_url, query.getall("site_url", []))
        if not from_site or len(logins) != 1 or len(secrets) != 1:
            log.warning("callback_from_another_site", site=site.id)
            raise Problem("wrong_site", site=site)
        login = Login(logins[0], secrets[0])
        if attempt.expired or not site.config.enabled:
            await self._sign_in.refuse_approved(site, login, attempt.password_name)
            raise Problem("expired" if attempt.expired else "unknown_site", site=site)
        try:
            grant = await self._sign_in.with_approved(
                site, login, attempt.password_name, attempt.grant_request(issuer, site)
            )
        except (SignInRefused, GatewayError) as error:
            problem = Problem.of(error, site).with_way_back(issuer, attempt)
            problem.left_behind = problem.key == "credentials"
            raise problem from None
        return await self._store.write(codes.issue, issuer, attempt, grant)
