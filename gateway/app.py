"""Builds the object graph, and starts and stops it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import structlog

from gateway.access import housekeeping
from gateway.access.fleet import Fleet
from gateway.access.grants import SYNC_SECONDS, Grants
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.people import People
from gateway.access.relocation import Relocation
from gateway.access.revocation import Revocation
from gateway.access.roles import RoleGate
from gateway.access.script_tokens import ScriptTokens
from gateway.access.sign_in import SignIn
from gateway.access.staff import account_manager
from gateway.access.staff.services import Staff
from gateway.access.tokens import Tokens
from gateway.changes import jobs, rollouts
from gateway.changes.service import Changes
from gateway.changes.upload_links import UploadLinks
from gateway.common.outbound import PublicFetcher
from gateway.common.tasks import repeat
from gateway.config.models import Config
from gateway.config.watching import ConfigWatcher
from gateway.gate.askers import Askers
from gateway.gate.claims import Claims
from gateway.gate.gate import Gate
from gateway.gate.review import Review
from gateway.gate.toolbox import Toolbox
from gateway.gate.writes import Writes
from gateway.mcp.connector import Connector
from gateway.oauth.callback import Callback
from gateway.oauth.consent import Consent
from gateway.oauth.documents import Documents
from gateway.oauth.endpoints import OAuthEndpoints
from gateway.oauth.flow import SignInServices
from gateway.oauth.handover import Handover
from gateway.oauth.token_endpoint import TokenEndpoint
from gateway.ops.health import Health
from gateway.ops.site_metrics import SiteMetrics
from gateway.ops.trail import Activity
from gateway.pages.changes import ChangePages
from gateway.pages.console.actions import Actions
from gateway.pages.console.changes import ChangePages as ConsoleChanges
from gateway.pages.console.guard import Guard
from gateway.pages.console.pages import FIRST_TEMPLATES
from gateway.pages.console.pages import Pages as ConsolePages
from gateway.pages.console.plugins import PluginPages
from gateway.pages.console.routes import Console
from gateway.pages.notices import Notices
from gateway.pages.portal import Portal
from gateway.pages.portal_sign_in import PortalSignIn
from gateway.pages.report import ReportPage
from gateway.pages.staff.change import StaffChange
from gateway.pages.staff.credentials import SiteCredentials
from gateway.pages.staff.lists import StaffLists
from gateway.pages.staff.rollout import RolloutPage
from gateway.pages.staff.routes import StaffPages
from gateway.pages.staff.sign_in import StaffSignIn
from gateway.pages.upload import UploadPage
from gateway.pages.views.report import Reports
from gateway.router import Router
from gateway.sidecar.proxy import Proxy
from gateway.store.database import StoreUnavailable
from gateway.store.store import Store
from gateway.telemetry.audit import FLUSH_SECONDS, AuditTrail
from gateway.telemetry.metrics import Metrics
from gateway.tools.groups import all_groups
from gateway.tools.staff.connector import StaffConnector
from gateway.web import responses
from gateway.web.routes import Routes
from gateway.web.server import Listener
from gateway.wordpress.sessions import UserSessions
from gateway.wordpress.transport import new_session

log = structlog.get_logger()


class Gateway:
    def __init__(self, config: Config, fetcher: PublicFetcher | None = None) -> None:
        fetcher = fetcher or PublicFetcher()
        store = self.store = Store(config)
        self._http = new_session()
        fleet = self.fleet = Fleet(config, self._http)
        metrics = Metrics()
        self.audit = AuditTrail(store, metrics)
        self.tokens = Tokens(store)
        self.grants = Grants(store, fleet, self.tokens)
        self.deleter = PasswordDeleter(store, fleet)
        self.revocation = Revocation(store, self.deleter)
        self.sign_in = SignIn(store, fleet, self.deleter, metrics)
        self.script_tokens = ScriptTokens(store, fleet, self.sign_in, self.tokens)
        self._roles = RoleGate(store, fleet, self.audit)
        self.staff = Staff(store, fleet, self.tokens, self.grants, self._roles, self.deleter)
        self.relocation = Relocation(store, self.revocation, self.staff.account_manager)
        self._sessions = UserSessions()
        self._proxy = Proxy(fleet, metrics)
        self._health = Health(fleet)
        askers = Askers(lambda: self.gate, self.grants, self._roles, fleet, self.audit)
        self.changes = Changes(store, fleet, askers)
        self.rollouts = rollouts.Rollouts(store, fleet)
        writes = Writes(self.changes, self.audit)
        self.claims = Claims(store, self._sessions)
        self._upload_links = UploadLinks(self.changes, fleet, askers)
        toolbox = Toolbox(all_groups(store, fetcher, self.changes, self._upload_links), self.claims)
        self.gate: Gate = Gate(self._roles, toolbox, writes, self._sessions, self.audit, metrics)
        self.review = Review(self.changes, askers, self._roles, self.audit)
        self._notices = Notices(store, fleet)
        self.reports = Reports(store, self.changes.history, fleet)
        self._activity, self.people = Activity(store), People(store, fleet)
        self._plugins = PluginPages(fleet, self.staff.inventories)
        self._router = self._public_routes(toolbox, fetcher)
        self._console_pages, self._console = self._admin_routes(metrics)
        self._watcher: ConfigWatcher | None = None
        self._tls = config.tls.new_context() if config.tls else None

    async def __aenter__(self) -> "Gateway":
        return self

    async def __aexit__(self, *_: object) -> None:
        for background in (
            self._plugins,
            self.changes.jobs,
            self._notices,
            self.staff,
            self.deleter,
            self._roles,
            self._health,
            self._activity,
        ):
            await background.close()
        await self._sessions.close_idle(0)
        with contextlib.suppress(StoreUnavailable):
            await self.audit.flush()
        await self._proxy.close()
        await self._http.close()
        await self.store.close()

    @contextlib.asynccontextmanager
    async def serving(self, config_path: Path | None = None) -> AsyncIterator[None]:
        """On leaving, calls that are running may finish."""
        config = self.fleet.config
        # The watcher is made before the store opens, so that it notices an edit made during a long migration.
        if config_path:
            self._watcher = ConfigWatcher(config_path, config, self.fleet.apply)
            self._console_pages.watcher = self._watcher
        async with contextlib.AsyncExitStack() as stack:
            try:
                await self._open_store()
            except StoreUnavailable:
                if not self.fleet.sidecars:
                    raise
                log.error("starting_without_store", reason="the sidecars' sites stay up meanwhile")
            for name, seconds, job in self._jobs():
                stack.push_async_callback(_cancel, asyncio.create_task(repeat(name, seconds, job)))
            if config.admin_listen:
                responses.compile_ahead(*FIRST_TEMPLATES)
            for address, handler in (
                (config.admin_listen, self._console.handle),
                (config.listen, self._router.handle),
            ):
                if address:
                    listener = Listener(handler)
                    stack.push_async_callback(self._drain, listener)
                    await listener.start(address, self._tls if address == config.listen else None)
            yield

    async def reload(self) -> None:
        if self._watcher:
            await self._watcher.reload()
        if self._tls and (files := self.fleet.config.tls):
            try:
                # A spare context comes first, because a failed load can leave half a pair behind.
                files.new_context()
                files.load_into(self._tls)
            except OSError:
                log.error("certificate_rejected", kept="the previous certificate")

    def _public_routes(self, toolbox: Toolbox, fetcher: PublicFetcher) -> Router:
        store, fleet, staff, gate = self.store, self.fleet, self.staff, self.gate
        grants, revocation, history = self.grants, self.revocation, self.changes.history
        handover = Handover(store, fleet, self.sign_in)
        services = SignInServices(store, fleet, handover, revocation, grants)
        staff_sign_in = StaffSignIn(services, staff)
        oauth = OAuthEndpoints(
            store,
            fleet,
            Consent(services, Documents(store, fetcher), staff_sign_in.ask),
            Callback(store, fleet, self.sign_in, self.deleter, handover),
            TokenEndpoint(store, fleet, self.tokens, grants, self._roles, self.deleter),
        )
        change_pages, report_page = ChangePages(self.changes, self.review, gate), ReportPage(self.reports)
        portal = Portal(
            PortalSignIn(services), revocation, fleet, grants, self._roles, gate, change_pages, report_page
        )
        staff_pages = StaffPages(
            fleet,
            staff,
            history,
            revocation,
            staff_sign_in,
            self.rollouts,
            StaffLists(fleet, staff, history, self._health, revocation, self.rollouts),
            StaffChange(staff.site_grants, self._roles, gate, history, change_pages, report_page),
            RolloutPage(self.rollouts, staff.site_grants, self._roles, gate, history, self.audit),
            SiteCredentials(store, fleet, staff, handover),
        )
        connector = Connector(fleet, grants, gate)
        staff_connector = StaffConnector(
            fleet, staff, gate, toolbox, self.audit, self.rollouts, lambda site: self._health.of(site).state
        )
        upload_page = UploadPage(self._upload_links, fleet, self.changes.waiting)
        pages = Routes(portal.routes(), upload_page.routes(), staff_pages.routes())
        return Router(store, fleet, connector, oauth, self._proxy, staff_connector, pages)

    def _admin_routes(self, metrics: Metrics) -> tuple[ConsolePages, Console]:
        fleet, changes = self.fleet, ConsoleChanges(self.changes, self.reports)
        pages = ConsolePages(
            fleet,
            self._health,
            self._activity,
            self.people,
            self.revocation,
            changes,
            self._plugins,
            self.claims,
            self.staff.troubles,
            self.store,
        )
        actions = Actions(fleet, self._health, self.people, self.revocation, self.claims)
        return pages, Console(Guard(fleet), pages, actions, SiteMetrics(metrics, fleet, self.changes.history))

    async def _open_store(self) -> None:
        await self.store.open()
        await self.deleter.start_due(failed_too=True)

    async def _drain(self, listener: Listener) -> None:
        seconds = 5 + max((site.config.timeout for site in self.fleet.configured.values()), default=0)
        await listener.stop(self.changes.jobs.stop(seconds))

    def _jobs(self) -> list[tuple[str, float, Callable[[], Awaitable[object]]]]:
        async def follow_store() -> None:
            if not self.store.is_open:
                await self._open_store()
            await self.grants.sync()

        async def end_grants() -> None:
            await housekeeping.end_expired_grants(self.store)
            await self.deleter.start_due()

        async def tidy() -> None:
            await self._sessions.close_idle()
            await housekeeping.forget_old_records(self.store, self.fleet.config)

        regular: list[tuple[str, float, Callable[[], Awaitable[object]]]] = [
            ("revocations", SYNC_SECONDS, follow_store),
            ("audit", FLUSH_SECONDS, self.audit.flush),
            ("claims", SYNC_SECONDS, self.claims.sync),
            ("expiry", 2, end_grants),
            ("changes", jobs.POLL_SECONDS, self.changes.jobs.run_due),
            ("rollouts", rollouts.POLL_SECONDS, self.rollouts.run_due),
            ("looks", 1, self.changes.jobs.watcher.run_due),
            ("notices", 1, self._notices.send_due),
            ("accounts", account_manager.CHECK_SECONDS, self.staff.account_manager.start_due),
            ("retention", 300, tidy),
        ]
        return [*regular, ("config", 0.5, self._watcher.poll)] if self._watcher else regular


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
