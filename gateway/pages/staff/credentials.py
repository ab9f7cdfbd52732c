"""A member signs in to one of their sites: to connect an account of their own, or to enrol it."""

from dataclasses import replace

from aiohttp import web
from multidict import MultiDict

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.staff import enrolment, upkeep
from gateway.access.staff.services import Staff
from gateway.common import clock
from gateway.common.text import visible
from gateway.oauth import attempt as attempts
from gateway.oauth.attempt import Attempt
from gateway.oauth.cookies import Cookies
from gateway.oauth.passwords import Passwords, offers_paste
from gateway.oauth.problems import Problem
from gateway.pages.staff.sign_in import HOME
from gateway.pages.staff.visitor import Visitor
from gateway.store.grants import ACCOUNT, ENROLMENT, StoredGrant
from gateway.store.store import Store
from gateway.web.responses import see_other
from gateway.wordpress.site import Site

_KINDS = {"connect": (ACCOUNT, upkeep.CLIENT_NAME), "enrol": (ENROLMENT, enrolment.CLIENT_NAME)}


class SiteCredentials:
    def __init__(self, store: Store, fleet: Fleet, staff: Staff, passwords: Passwords) -> None:
        self._store = store
        self._fleet = fleet
        self._staff = staff
        self._passwords = passwords
        passwords.finishers[ACCOUNT] = passwords.finishers[ENROLMENT] = self._finish

    async def handle(
        self, request: web.BaseRequest, visitor: Visitor, site: Site, step: str, form: MultiDict[str] | None
    ) -> web.Response:
        hub, (kind, client_name), problem = self._fleet.hub, _KINDS[step], None
        attempt = Attempt(
            {"connection": visitor.connection.record.id},
            client_id="",
            client_name=client_name,
            verified=True,
            redirect_uri="",
            expires_at=clock.now() + attempts.LIFETIME,
            purpose=kind,
            kind=kind,
            start=f"{HOME}/sites/{site.id}/{step}",
            site_id=site.id,
            site_url=site.url,
        )
        cookies = Cookies(request, self._store.keyring, hub)
        browser = await cookies.browser()
        if form is not None:
            try:
                return await self._passwords.go_on(request, hub, browser, attempt, site, form)
            except Problem as error:
                problem = error
        response = visitor.page(
            "staff/credential.html",
            problem,
            site=site,
            step=step,
            is_done="done" in request.query and form is None,
            attempt=attempt,
            sealed="",
            login=visible(form.get("login", "")) if form else "",
            offer_paste=offers_paste(hub, site, problem),
        )
        await cookies.name_browser(response, browser)
        return response

    async def _finish(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        await self._staff.acting.hand_over(attempt.parameters["connection"], replace(grant, resource=""))
        return see_other(f"{attempt.start}?done")
