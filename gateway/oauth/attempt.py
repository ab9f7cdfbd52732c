"""A sign-in under way. Until the person approves, it lives in the form alone, so browsing stores nothing."""

from dataclasses import asdict, dataclass

import orjson

from gateway.access.issuers import Issuer
from gateway.access.sign_in import GrantRequest
from gateway.common import clock
from gateway.common.levels import Level
from gateway.store.keyring import Keyring, Unsealable
from gateway.wordpress.site import Site

LIFETIME = 1800
KEPT_PARAMETERS = (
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
    redirect_uri: str
    read_only: bool
    expires_at: float
    site_id: str = ""
    site_url: str = ""
    wordpress_url: str = ""
    password_name: str = ""

    @property
    def expired(self) -> bool:
        return clock.now() >= self.expires_at

    def grant_request(self, issuer: Issuer, site: Site) -> GrantRequest:
        return GrantRequest(
            issuer.url,
            issuer.connector(site),
            self.client_id,
            self.client_name,
            Level.READ if self.read_only else Level.FULL,
        )

    def seal(self, keyring: Keyring, issuer: Issuer, browser: str) -> str:
        """Opens only with the same cookie, which makes it the form's CSRF token too."""
        return keyring.seal(orjson.dumps(asdict(self)).decode(), f"consent {issuer.url} {browser}")

    @classmethod
    def unseal(cls, sealed: str, keyring: Keyring, issuer: Issuer, browser: str) -> "Attempt | None":
        try:
            return cls(**orjson.loads(keyring.unseal(sealed, f"consent {issuer.url} {browser}")))
        except Unsealable:
            return None
