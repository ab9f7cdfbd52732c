"""The read-only console and /metrics, on `admin_listen`."""

import base64
import hmac
from collections.abc import Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST
from yarl import URL

from gateway.access.fleet import Fleet
from gateway.common import clock
from gateway.common.jsonio import Json
from gateway.common.network import is_loopback, parse_address
from gateway.common.rates import Rate, Windows
from gateway.common.text import digest
from gateway.config.models import Config
from gateway.ops import site_metrics
from gateway.ops.health import Health
from gateway.store import audit, grants, passwords
from gateway.store.database import StoreUnavailable
from gateway.store.store import Store
from gateway.telemetry.metrics import Metrics
from gateway.web.requests import host_name, rate_key
from gateway.web.responses import page
from gateway.wordpress.site import Site

_GUESSES = Rate(10, 60, "10/minute")


class Console:
    def __init__(self, store: Store, fleet: Fleet, health: Health, metrics: Metrics) -> None:
        self._store = store
        self._fleet = fleet
        self._health = health
        self._metrics = metrics
        self._guesses = Windows()
        self.config_problem: Callable[[], str | None] = lambda: None

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if not _is_own_host(host_name(request), self._fleet.config):
            return web.Response(status=403, text="Unknown Host.")
        if (refusal := self._check_password(request)) is not None:
            return refusal
        if request.method not in ("GET", "HEAD"):
            return web.Response(status=405, headers={"Allow": "GET, HEAD"})
        if request.path == "/metrics":
            body = self._metrics.render(site_metrics.health(self._fleet.enabled.values()))
            return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})
        chosen = self._fleet.configured.get(request.path.removeprefix("/sites/"))
        if chosen is None and request.path != "/":
            return web.Response(status=404, text="Not found.")
        try:
            return await self._page(chosen)
        except StoreUnavailable as error:
            return web.Response(status=503, text=error.message)

    def _check_password(self, request: web.BaseRequest) -> web.Response | None:
        config = self._fleet.config
        if config.admin_password is None:
            return None
        address = rate_key(request, config.trusted_proxies)
        if self._guesses.is_used_up(address, _GUESSES):
            return web.Response(status=429, text=f"The limit is {_GUESSES.text} wrong passwords.")
        if authorization := request.headers.get("Authorization"):
            if hmac.compare_digest(
                digest(_password_in(authorization)), digest(config.admin_password.get_secret_value())
            ):
                return None
            self._guesses.hit(address, _GUESSES)
        return web.Response(
            status=401, headers={"WWW-Authenticate": 'Basic realm="lit-gateway", charset="UTF-8"'}
        )

    async def _page(self, chosen: Site | None) -> web.Response:
        read, site_id = self._store.read, chosen.id if chosen else None
        sites = [chosen] if chosen else list(self._fleet.configured.values())
        await self._health.refresh(sites, site_id or "")
        counts = await read(grants.count_by_site)
        per_hour = await read(audit.calls_per_hour, clock.now() - 86400, site_id)
        rows = [self._row(site, counts.get(site.id, 0)) for site in sites]
        return page(
            "console.html",
            chosen=chosen,
            rows=sorted(rows, key=lambda row: not row["findings"]),
            hours=[per_hour.get(hour, (0, 0)) for hour in range(24)],
            grants=await read(grants.find, site_id) if chosen else [],
            entries=await read(audit.find, 25, site_id),
            undeleted=sum(
                1 for each in await read(passwords.queued) if each.problem and site_id in (None, each.site_id)
            ),
            config_problem=self.config_problem(),
        )

    def _row(self, site: Site, grant_count: int) -> Json:
        findings = self._health.findings(site)
        state = "disabled" if not site.config.enabled else "checking" if findings is None else "healthy"
        connector = self._fleet.connectors(site)[0]
        return {
            "site": site,
            "findings": [each for each in findings or [] if each.is_fault],
            "notes": [each for each in findings or [] if not each.is_fault],
            "state": state,
            "connector": connector,
            "grants": grant_count,
        }


def _is_own_host(name: str, config: Config) -> bool:
    """Without this, any web page could read the console through DNS rebinding."""
    if is_loopback(name):
        return True
    if config.admin_password is None or config.admin_listen is None:
        return False
    return (
        name in (config.admin_listen.host, URL(config.public_url).raw_host)
        or "." not in name
        or bool(parse_address(name))
    )


def _password_in(authorization: str) -> str:
    scheme, _, credentials = authorization.partition(" ")
    try:
        return base64.b64decode(credentials).decode().partition(":")[2] if scheme.lower() == "basic" else ""
    except ValueError:
        return ""
