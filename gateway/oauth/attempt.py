"""A sign-in under way. Until the person approves, it lives in the form alone, so browsing stores nothing."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import orjson

from gateway.access.issuers import Issuer
from gateway.access.sign_in import GrantRequest
from gateway.common import clock
from gateway.common.levels import Level
from gateway.store import grants
from gateway.store.keyring import Keyring, Unsealable
from gateway.wordpress.site import Site

LIFETIME = 1800
CONNECT = "connect"
AUTHORIZE_PARAMETERS = (
    "response_type",
    "client_id",
    "redirect_uri",
    "state",
    "code_challenge",
    "code_challenge_method",
)


@dataclass(frozen=True)
class Attempt:
    parameters: dict[str, str]
    client_id: str
    client_name: str
    verified: bool
    redirect_uri: str  # Empty where no client waits, as in a sign-in to the portal.
    expires_at: float
    access: str = "full"
    purpose: str = CONNECT  # Names the step that finishes it, in `Handover.finishers`.
    start: str = ""  # The path where the person can begin again.
    resource: str = ""  # What the grant is for, if not the site's connector.
    admits_reviewers: bool = False
    kind: str = grants.SITE
    ends_earlier: bool = False
    site_id: str = ""
    site_url: str = ""
    wordpress_url: str = ""
    password_name: str = ""

    @classmethod
    def without_client(cls, client_id: str, client_name: str, start: str, **more: Any) -> "Attempt":
        """A sign-in to the gateway's own pages. Afterwards the browser goes back to the path `start`."""
        return cls({}, client_id, client_name, True, "", clock.now() + LIFETIME, start=start, **more)

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Attempt":
        fields = dict(fields)
        if fields.pop("read_only", False):  # Format 1 knew two levels.
            fields["access"] = "read"
        return cls(**fields)

    @property
    def expired(self) -> bool:
        return clock.now() >= self.expires_at

    @property
    def level(self) -> Level:
        return Level[self.access.upper()]

    def new_state(self) -> str:
        """It names the pages that the sign-in is for, so that a return can lead on when its record has gone."""
        pages = f".portal-{self.site_id}" if self.purpose == grants.PORTAL else ".staff"
        return secrets.token_urlsafe(32) + ("" if self.redirect_uri else pages)

    def grant_request(self, issuer: Issuer, site: Site) -> GrantRequest:
        resource = self.resource or issuer.connector(site)
        return GrantRequest(
            issuer.url,
            resource,
            self.client_id,
            self.client_name,
            self.level,
            self.admits_reviewers,
            self.kind,
        )

    def seal(self, keyring: Keyring, issuer: Issuer, browser: str) -> str:
        """The sealed attempt opens only with the same cookie, which makes it the form's CSRF token too."""
        return keyring.seal(orjson.dumps(asdict(self)).decode(), f"consent {issuer.url} {browser}")

    @classmethod
    def unseal(
        cls, sealed: str, keyring: Keyring, issuer: Issuer, browsers: Iterable[str]
    ) -> "tuple[Attempt, str] | None":
        """The attempt, and the browser name that it was sealed for."""
        for browser in browsers:
            try:
                fields = orjson.loads(keyring.unseal(sealed, f"consent {issuer.url} {browser}"))
            except Unsealable:
                continue
            return cls.from_stored(fields), browser
        return None


def home_in(state: str) -> str:
    """The first of the pages that `Attempt.new_state` named. It is empty for a client's sign-in."""
    if portal := re.search(r"\.portal-([a-z0-9-]+)\Z", state):
        return f"/sites/{portal[1]}/portal"
    return "/staff" if state.endswith(".staff") else ""
