"""/callback: WordPress sends the browser back with a login and a password in the query."""

import contextlib
from dataclasses import dataclass

import structlog
from aiohttp import web
from multidict import MultiDict

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.password_deleter import DeletionOutcome, PasswordDeleter
from gateway.access.sign_in import SignIn, SignInRefused
from gateway.common.errors import GatewayError
from gateway.common.text import digest
from gateway.oauth import approval
from gateway.oauth.approval import ApprovalKey, ApprovalRecord
from gateway.oauth.attempt import Attempt, home_in
from gateway.oauth.cookies import Cookies
from gateway.oauth.guesses import GuessLimit
from gateway.oauth.handover import Handover
from gateway.oauth.problems import Problem, denial
from gateway.store.database import StoreUnavailable
from gateway.store.passwords import StoredPassword
from gateway.store.store import Store
from gateway.telemetry import logs
from gateway.web.requests import parse_parameters
from gateway.wordpress.rest import Login
from gateway.wordpress.site import Site

_REPEATED_ON_RELOAD = ("key", "status", "detail", "values", "cause", "password")
log = structlog.get_logger()


@dataclass(frozen=True)
class _Return:
    request: web.BaseRequest
    issuer: Issuer
    key: ApprovalKey
    attempt: Attempt
    site: Site
    login: Login
    password_hash: str  # Recognizes this password when the page is reloaded.


class Callback:
    def __init__(
        self, store: Store, fleet: Fleet, sign_in: SignIn, deleter: PasswordDeleter, handover: Handover
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._sign_in = sign_in
        self._deleter = deleter
        self._finishers = handover.finishers
        # The callback has its own limit, so that wrong pasted passwords cannot strand an approved one.
        self._guesses = GuessLimit(fleet)

    async def handle(self, request: web.BaseRequest, issuer: Issuer) -> web.Response:
        query = parse_parameters(request.rel_url.raw_query_string)
        untouched = DeletionOutcome.LEFT if "password" in query else None
        record = None
        try:
            try:
                browsers = await Cookies(request, self._store.keyring, issuer).browsers()
                key = ApprovalKey(digest(query.get("state", "")), list(map(digest, browsers)), issuer.url)
                record = await self._store.read(approval.get, key)
                if record is None:
                    raise Problem("expired", password=untouched, again=home_in(query.get("state", "")))
                logs.bind(site=record.attempt.site_id, client=record.attempt.client_name)
                if "password" in query:
                    return await self._approved(request, issuer, key, record, query)
                return await declined(self._store, issuer, key, record)
            except StoreUnavailable:
                raise Problem("store_failed", 503, password=untouched) from None
        except Problem as problem:
            if record:
                problem.with_ways_on(
                    issuer, record.attempt, self._fleet.configured.get(record.attempt.site_id)
                )
            raise

    async def _approved(
        self,
        request: web.BaseRequest,
        issuer: Issuer,
        key: ApprovalKey,
        record: ApprovalRecord,
        query: MultiDict[str],
    ) -> web.Response:
        attempt = record.attempt
        site = self._fleet.configured_at(attempt.site_id, attempt.site_url)
        if site is None:
            raise Problem("unknown_site", password=DeletionOutcome.LEFT)
        logins, secrets = query.getall("user_login", []), query.getall("password")
        from_site = approval.is_from(site, attempt.wordpress_url, query.getall("site_url", []))
        if not from_site or len(logins) != 1 or len(secrets) != 1:
            log.warning("callback_from_another_site", site=site.id)
            raise Problem("wrong_site")
        password_hash = digest(f"{query['state']} {secrets[0]}")
        if earlier := record.returns.get(password_hash):
            raise Problem(password=DeletionOutcome(earlier.pop("password")), **earlier)
        if password_hash in record.returns:
            outcome = await self._store.read(approval.outcome, key)
            raise Problem(outcome, password=None if outcome == "connected" else DeletionOutcome.QUEUED)
        try:
            async with self._guesses.turn(request, site):
                login = Login(logins[0], secrets[0])
                return await self._take(_Return(request, issuer, key, attempt, site, login, password_hash))
        except Problem as problem:
            if problem.key == "rate_limited":
                problem.key, problem.password = "reload_later", DeletionOutcome.LEFT
            raise

    async def _take(self, back: _Return) -> web.Response:
        attempt, site = back.attempt, back.site
        first = self._sign_in.from_url(site, back.login, attempt.password_name)
        try:
            may_finish = await self._store.write(approval.take, back.key, back.password_hash, first)
        except StoreUnavailable:
            raise Problem("store_failed", 503, password=await self._deleter.delete_unstored(first)) from None
        if may_finish is None:
            raise Problem(await self._store.read(approval.outcome, back.key), password=DeletionOutcome.LEFT)
        if not may_finish:
            problem = Problem(await self._store.read(approval.outcome, back.key))
        elif attempt.expired or not site.config.enabled:
            problem = Problem("expired" if attempt.expired else "unknown_site")
        elif isinstance(result := await self._finish(back, first), Problem):
            problem = result
        else:
            return result
        problem.password = problem.password or await self._deleter.discard(first)
        fields = {name: getattr(problem, name) for name in _REPEATED_ON_RELOAD}
        with contextlib.suppress(StoreUnavailable):
            # The client has not been told, so the person may go back and approve again.
            await self._store.write(
                approval.note_problem, back.key, back.password_hash, fields, reopen=may_finish
            )
        raise problem

    async def _finish(self, back: _Return, first: StoredPassword) -> web.Response | Problem:
        request, deletion = back.attempt.grant_request(back.issuer, back.site), None
        try:
            grant = await self._sign_in.with_approved(back.site, back.login, first, request)
            if grant.id != first.id:
                deletion = await self._deleter.discard(first)
            await self._store.write(approval.note_grant, back.key, grant.id)
            return await self._finishers[back.attempt.purpose](back.request, back.issuer, back.attempt, grant)
        except (SignInRefused, GatewayError) as error:
            problem = Problem.of(error, back.site)
            problem.password = deletion
            return problem


async def declined(store: Store, issuer: Issuer, key: ApprovalKey, record: ApprovalRecord) -> web.Response:
    """The person said no, in WordPress or at the provider. Where no client tells them so, a page does."""
    if record.state == "open":
        await store.write(approval.decline, key)
    elif await store.read(approval.outcome, key) == "connected":
        raise Problem("connected")
    if not record.attempt.redirect_uri:
        raise Problem("not_approved", 200)
    return denial(issuer, record.attempt)
