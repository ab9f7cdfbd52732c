"""What a person is told when a sign-in cannot go on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from aiohttp import web
from authlib.oauth2.rfc6749 import AccessDeniedError

from gateway.access.issuers import Issuer
from gateway.access.password_deleter import DeletionOutcome
from gateway.access.sign_in import SignInRefused
from gateway.common.errors import GatewayError
from gateway.common.messages import Message, in_language
from gateway.common.translation import _, translated
from gateway.oauth import codes
from gateway.oauth.attempt import Attempt
from gateway.oauth.problem_texts import TEXTS
from gateway.store.database import StoreUnavailable
from gateway.store.grants import SITE
from gateway.web.responses import page, see_other
from gateway.wordpress.failures import CAUSES, SiteError
from gateway.wordpress.site import Site


@dataclass
class Problem(Exception):
    key: str  # In problem_texts.
    status: int = 400
    detail: str = ""  # Unless it is a Message, it is shown on English pages only.
    values: dict[str, str] = field(default_factory=dict)
    site: Site | None = None
    back: tuple[str, str] | None = None  # A label and a link that tells the client.
    again: str = ""
    cause: str = ""  # A site's failure or an OAuth error, by its code.
    password: DeletionOutcome | None = None  # What became of the one that WordPress put in the URL.
    retry_after: int = 0

    @classmethod
    def of(cls, error: SignInRefused | GatewayError, site: Site) -> "Problem":
        if isinstance(error, StoreUnavailable):
            return cls("store_failed", 503, site=site, retry_after=5)
        if isinstance(error, GatewayError):
            cause = error.cause if isinstance(error, SiteError) else ""
            return cls("site_failed", 502, error.message, site=site, cause=cause)
        roles = error.user.roles if error.user else []
        return cls.of_role(error.reason, site, roles, site.config.allowed_roles)

    @classmethod
    def of_role(cls, key: str, site: Site, roles: Iterable[str], allowed: Iterable[str]) -> "Problem":
        held = ", ".join(roles) or translated(_("none"), site.config.language)
        return cls(
            key, 403, values={"site": site.name, "roles": held, "allowed": ", ".join(allowed)}, site=site
        )

    @property
    def text(self) -> Message:
        return Message(TEXTS[self.key], **self.values)

    def explanation(self, language: str) -> str:
        return explained(self.detail, self.cause, language)

    def with_ways_on(self, issuer: Issuer, attempt: Attempt, site: Site | None) -> "Problem":
        # The site chooses the language, but not for staff, whose pages follow the browser.
        self.site = (self.site or site) if attempt.kind == SITE else None
        if attempt.redirect_uri and self.key in ("connected", "declined"):
            return self  # The client has had its answer.
        self.again = attempt.start
        if attempt.redirect_uri:
            # An unverified app could call itself anything, so the link names where it leads.
            label = attempt.client_name if attempt.verified else urlsplit(attempt.redirect_uri).netloc
            self.back = (label, denial(issuer, attempt).headers["Location"])
        return self

    def response(self, language: str) -> web.Response:
        language = self.site.config.language if self.site else language
        return self.with_headers(page("problem.html", language, self.status, problem=self))

    def with_headers(self, response: web.Response) -> web.Response:
        if self.retry_after:
            response.headers["Retry-After"] = str(self.retry_after)
        return response


def explained(detail: str, cause: str, language: str) -> str:
    """A detail that has no translation gives way to the general words for its cause."""
    if language == "en" or isinstance(detail, Message):
        return str(in_language(detail, language))
    return translated(CAUSES[cause][0], language) if cause in CAUSES else cause


def denial(issuer: Issuer, attempt: Attempt) -> web.Response:
    if not attempt.redirect_uri:
        return see_other(attempt.start)
    error = AccessDeniedError(redirect_uri=attempt.redirect_uri, state=attempt.parameters.get("state"))
    return codes.error_redirect(issuer, error)
