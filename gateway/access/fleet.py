"""The sites that are served now. A reload replaces the config in one step."""

from statistics import mode
from weakref import WeakSet

import aiohttp
from yarl import URL

from gateway.access.issuers import Issuer
from gateway.access.staff import membership
from gateway.common.errors import GatewayError
from gateway.common.levels import Level
from gateway.config import values
from gateway.config.models import Config, SiteConfig
from gateway.wordpress.site import Site


class Fleet:
    def __init__(self, config: Config, http: aiohttp.ClientSession) -> None:
        self._http = http
        self.configured: dict[str, Site] = {}
        self.enabled: dict[str, Site] = {}
        # A call may still hold a site that a reload has replaced since.
        self._ever_enabled: WeakSet[Site] = WeakSet()
        self.apply(config)

    def apply(self, config: Config) -> None:
        configured = {name: self._site_for(name, site) for name, site in config.sites.items()}
        enabled = {name: site for name, site in configured.items() if site.config.enabled}
        for old in self._ever_enabled:
            old.retired |= old.id not in enabled or enabled[old.id].url != old.url
        self._ever_enabled.update(enabled.values())
        self.config = config
        self.configured = configured
        self.enabled = enabled
        self.hub = Issuer(config.public_url)
        self.sidecars = {
            URL(site.url).host_port_subcomponent: (Issuer(str(URL(site.url).origin()), name), site)
            for name, site in configured.items()
            if site.config.sidecar
        }
        # A sidecar's host with or without www. WordPress redirects it; the gateway has no routes there.
        self.www_aliases = {
            host.removeprefix("www.") if host.startswith("www.") else f"www.{host}": site
            for host, (_, site) in self.sidecars.items()
            if host
        }
        self.www_aliases.pop(URL(config.public_url).host_port_subcomponent or "", None)

    def served_by(self, issuer: Issuer) -> list[Site]:
        return [site for site in self.enabled.values() if issuer.site_id in (None, site.id)]

    def serving(self, site_id: str, site_url: str) -> Site | None:
        """The site that a grant or sign-in was made for, unless it was disabled, removed or moved."""
        site = self.enabled.get(site_id)
        return site if site and site.url == site_url else None

    def configured_at(self, site_id: str, site_url: str) -> Site | None:
        """As `serving`, but a disabled site counts too."""
        site = self.configured.get(site_id)
        return site if site and site.url == site_url else None

    def require_configured(self, site_id: str, site_url: str) -> Site:
        """No stored password may go to a site's former address, which may have another owner by now."""
        if (site := self.configured_at(site_id, site_url)) is None:
            raise GatewayError(f"The config no longer has this site at {site_url}.", "")
        return site

    def connectors(self, site: Site) -> list[str]:
        """The one to hand out comes first."""
        own = [Issuer(str(URL(site.url).origin()), site.id).connector(site)] if site.config.sidecar else []
        return [*own, self.hub.connector(site)]

    def review_url(self, site: Site, change_id: str, grant_id: str) -> str:
        """Where a site has chosen `review` for itself, its own reviewers decide members' changes too."""
        if membership.parse_grant_id(grant_id) and site.config.access is not Level.REVIEW:
            return f"{self.hub.url}/staff/changes/{change_id}"
        return f"{self.hub.url}/sites/{site.id}/changes/{change_id}"

    def rollout_url(self, rollout_id: str) -> str:
        return f"{self.hub.url}/staff/rollouts/{rollout_id}"

    def portal(self, site: Site) -> str:
        return f"{self.hub.url}/sites/{site.id}/portal"

    @property
    def usual_language(self) -> str:
        """For a page that is about no site, in a browser that asks for none of ours."""
        return mode(
            [site.config.language for site in self.enabled.values()] or [self.config.defaults.language]
        )

    def owns(self, site: Site, url: str) -> bool:
        """Whether a URL that the site supplied is on its own origins, and not under another site there."""
        try:
            address = values.site_url(url) + "/"
        except ValueError:
            return False

        def depth(candidate: Site) -> int:
            return max(
                (len(base) for base in _addresses(candidate) if address.startswith(base + "/")), default=0
            )

        on_origin = any(URL(base).origin() == URL(address).origin() for base in _addresses(site))
        return on_origin and depth(site) >= max(map(depth, self.configured.values()))

    def is_blocked(self, login: str, email: str) -> bool:
        blocked = self.config.blocked_users
        return bool(blocked) and (login.lower() in blocked or email.lower() in blocked)

    def _site_for(self, name: str, config: SiteConfig) -> Site:
        site = self.configured.get(name)
        if site is None or _identity(site.config) != _identity(config):
            return Site(name, config, self._http)
        site.configure(config)  # Keeps its sessions and catalogs.
        return site


def _addresses(site: Site) -> list[str]:
    return [site.url, site.config.wordpress_url or site.url]


def _identity(config: SiteConfig) -> tuple[object, ...]:
    return config.url, config.enabled, config.endpoint, config.max_concurrency
