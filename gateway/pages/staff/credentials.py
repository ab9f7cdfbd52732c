"""A member signs in to one of their sites: to connect an account of their own, or to enrol it."""

from dataclasses import replace

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.staff import account_manager, enrolment
from gateway.access.staff.services import Staff
from gateway.oauth.attempt import Attempt
from gateway.oauth.form import SignInForm
from gateway.oauth.handover import Handover
from gateway.oauth.problems import Problem
from gateway.pages.area import Visit
from gateway.pages.staff.context import StaffPageContext
from gateway.pages.staff.sign_in import HOME
from gateway.store.grants import ACCOUNT, ENROLMENT, StoredGrant
from gateway.store.store import Store
from gateway.web.responses import see_other

_KINDS = {"connect": (ACCOUNT, account_manager.CLIENT_NAME), "enrol": (ENROLMENT, enrolment.CLIENT_NAME)}


class SiteCredentials:
    def __init__(self, store: Store, fleet: Fleet, staff: Staff, handover: Handover) -> None:
        self._store = store
        self._fleet = fleet
        self._staff = staff
        self._handover = handover
        handover.finishers[ACCOUNT] = handover.finishers[ENROLMENT] = self._finish

    async def handle(self, context: StaffPageContext, visit: Visit) -> web.Response:
        """The form has passed the session's forgery check, so the attempt is made anew and never expires."""
        request, fields = visit.request, visit.form
        site, step = context.site(visit.path["site"]), visit.path["step"]
        (kind, client_name), problem = _KINDS[step], None
        here = f"{HOME}/sites/{site.id}/{step}"
        attempt = Attempt.without_client(
            "", client_name, here, purpose=kind, kind=kind, site_id=site.id, site_url=site.url
        )
        form = await SignInForm.new(request, self._store.keyring, self._fleet.hub, attempt)
        form = form.changed(parameters={"connection": context.connection.record.id})
        if fields is not None:
            form = replace(form, fields=fields)
            try:
                return await self._handover.begin(form, site)
            except Problem as error:
                problem = error
        is_done = "done" in request.query and fields is None
        return await form.page(
            "staff/credential.html",
            context.language,
            site,
            problem,
            frame=context.frame,
            step=step,
            is_done=is_done,
        )

    async def _finish(
        self, request: web.BaseRequest, issuer: Issuer, attempt: Attempt, grant: StoredGrant
    ) -> web.Response:
        await self._staff.site_grants.hand_over(attempt.parameters["connection"], replace(grant, resource=""))
        return see_other(f"{attempt.start}?done")
