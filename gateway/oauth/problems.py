"""What a person is told when a sign-in cannot go on."""

from dataclasses import dataclass, field
from typing import Any

from aiohttp import web
from authlib.oauth2.rfc6749 import AccessDeniedError

from gateway.access.issuers import Issuer
from gateway.access.sign_in import SignInRefused
from gateway.common.errors import GatewayError
from gateway.oauth import codes
from gateway.oauth.attempt import Attempt
from gateway.web.responses import page, texts
from gateway.wordpress.site import Site


@dataclass
class Problem(Exception):
    key: str  # In web/texts.
    status: int = 400
    detail: str = ""
    values: dict[str, str] = field(default_factory=dict)
    site: Site | None = None
    back: tuple[str, str] | None = None  # A label and a link.
    left_behind: bool = False

    @classmethod
    def of(cls, error: SignInRefused | GatewayError, site: Site) -> "Problem":
        if isinstance(error, GatewayError):
            return cls("site_failed", 502, error.message, site=site)
        roles = (
            ", ".join(error.user.roles if error.user else [])
            or texts(site.config.language)["problem"]["no_role"]
        )
        values = {"site": site.name, "roles": roles, "allowed": ", ".join(site.config.allowed_roles)}
        return cls(error.reason, 403, values=values, site=site)

    def text(self, t: dict[str, Any]) -> str:
        return str(t["problem"][self.key].format(**self.values))

    def with_way_back(self, issuer: Issuer, attempt: Attempt) -> "Problem":
        self.back = (attempt.client_name, denial(issuer, attempt).headers["Location"])
        return self

    def response(self, language: str) -> web.Response:
        return page(
            "problem.html", self.site.config.language if self.site else language, self.status, problem=self
        )


def denial(issuer: Issuer, attempt: Attempt) -> web.Response:
    error = AccessDeniedError(redirect_uri=attempt.redirect_uri, state=attempt.parameters.get("state"))
    return codes.error_redirect(issuer, error)
