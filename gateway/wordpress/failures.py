"""Why a site did not answer as it should, and whether the request may have had its effect."""

import contextlib
import re
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError, HttpProcessingError
from multidict import MultiMapping

from gateway.common import clock, integrations
from gateway.common.errors import GatewayError
from gateway.common.jsonio import as_text, dig
from gateway.common.messages import Message, reworded
from gateway.common.text import printable

E = TypeVar("E", bound=GatewayError)
# cause: (what happened, what the operator can do). The causes are the doctor's stable codes.
CAUSES: dict[str, tuple[str, str]] = {
    "dns": (Message("The site's host name does not resolve."), "Check `url` and the domain's DNS records."),
    "tls": (
        Message("The TLS handshake with the site failed."),
        "Renew its certificate, or set `ca_bundle` for a private CA.",
    ),
    "unreachable": (
        Message("The site refuses connections."),
        "Check that its server runs and admits the gateway's address.",
    ),
    "timeout": (Message("The site did not answer in time."), "Check the site's load, or raise `timeout`."),
    "reset": (
        Message("The site closed the connection before it had answered."),
        "Look in the site's server log.",
    ),
    "malformed": (
        Message("The site's reply is not valid HTTP, or its headers are past the limit."),
        "Look for a plugin or proxy that damages replies, or sends over 512 headers or one over 64 KiB.",
    ),
    "busy": (
        Message("Too many calls are waiting for this site."),
        "Check the site's load, or raise `max_concurrency`.",
    ),
    "paused": (
        Message("The site keeps failing, so calls to it are paused briefly."),
        "Run `lit-gateway doctor`.",
    ),
    "retired": (Message("The site was taken off the gateway."), "Check `enabled` and `url` in the config."),
    "redirect": (
        Message("The site redirects to another address."),
        "Set `url` to the address that it redirects to.",
    ),
    "firewall": (
        Message("A firewall or bot protection in front of the site blocked the request."),
        "Allow the gateway's address there, or send the firewall's pass with `headers`.",
    ),
    "http_authentication": (
        Message("The site is behind HTTP Basic authentication, which turns application passwords away."),
        "Lift it for the gateway's address. A request has only one Authorization header, and WordPress needs it.",
    ),
    "application_passwords_off": (
        Message(
            "Application passwords are turned off, by a security plugin or because WordPress does not "
            "know that it is served over https."
        ),
        "Behind a proxy, make WordPress honour X-Forwarded-Proto.",
    ),
    "maintenance": (
        Message("The site is in maintenance mode."),
        "Wait for the update, or delete its .maintenance file.",
    ),
    "php_error": (
        Message("The site's PHP code stopped with a fatal error."),
        "Look in the site's PHP error log.",
    ),
    "database": (
        Message("WordPress cannot connect to its database."),
        "Check the site's database server, and the login to it in wp-config.php.",
    ),
    "aborted": (
        Message("WordPress gave up on the request, as it does when it or a plugin meets a fatal error."),
        "Open the site in a browser to read the reason, or look in its PHP error log.",
    ),
    "server_error": (Message("The site's server reported an error."), "Look in the site's server log."),
    "empty_reply": (
        Message("The site sent an empty reply."),
        "A plugin probably calls exit; look in the PHP error log.",
    ),
    "not_wordpress": (
        Message("The site answered with something other than WordPress's REST API."),
        "Check `url`, and that no plugin or cache replaces REST replies.",
    ),
    "bad_reply": (Message("The site's reply is not valid."), "Look for a plugin that changes REST replies."),
    "too_large": (Message("The site's reply is larger than the limit of 32 MiB."), "Ask for less at a time."),
    "cached_identity": (
        Message("A page cache answered the question of who the user is."),
        "Exclude REST requests and requests with an Authorization header from the site's cache.",
    ),
    "users_route_blocked": (
        Message("The site does not let users read their own account over REST."),
        "Allow /wp/v2/users/me for logged-in users in the site's security plugin.",
    ),
    "adapter_missing": (
        Message("The site has no MCP server at the configured endpoint."),
        "Install and activate the mcp-adapter plugin (WordPress 6.9 or later), or correct `endpoint`.",
    ),
    "session_lost": (
        Message("The site does not keep the gateway's MCP session."),
        "PHP warnings printed before the reply drop its headers: turn display_errors off.",
    ),
}
# Without its database WordPress speaks English, or the language that it was downloaded in.
_NO_DATABASE = re.compile(rb"Error establishing a database connection|Aufbau einer Datenbankverbindung")
_PHP_FATAL = re.compile(rb"(Fatal|Parse) error(</b>)?: |faq-troubleshooting|There has been a critical error")
NOT_NOW = (429, 503)
_PASSING = ("dns", "tls", "unreachable", "timeout", "reset", "busy", "paused", "retired")
_PASSING_REPLIES = ("maintenance", "database", "server_error")
_MAY_HAVE_RUN = "The call may have run. Check on the site whether it did before you repeat it."


class SiteError(GatewayError):
    def __init__(self, cause: str, may_have_run: bool = False, detail: str = "") -> None:
        what, fix = CAUSES[cause]
        self.fix = " ".join([*integrations.advice_on(cause), fix])
        hint = _MAY_HAVE_RUN if may_have_run else "The call did not run. Try again later."
        super().__init__(_with_detail(what, cause, detail), f"{hint} For the site's operator: {self.fix}")
        self.cause = cause
        self.may_have_run = may_have_run
        self.is_passing = cause in _PASSING or cause in _PASSING_REPLIES
        self.code = "lit_outcome_unknown" if may_have_run else "lit_site_unavailable"


def _with_detail(what: str, cause: str, detail: str) -> str:
    """Most details are English words for developers. People get those that read the same in any language."""
    if not (detail := printable(detail)):
        return what
    is_for_people = cause == "redirect" or detail.startswith("HTTP ")
    both = Message("{problem} ({detail})", problem=what, detail=detail.partition(", ")[0])
    return reworded(f"{what[:-1]} ({detail}).", both if is_for_people else what)


class LoginRefused(Exception):
    """HTTP 401. A revoked password and a host that drops the header look the same."""


def connection_failure(error: Exception, effect: bool) -> SiteError:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return SiteError("dns")
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return SiteError("tls", detail=getattr(error.certificate_error, "verify_message", ""))
    if isinstance(error, aiohttp.ClientSSLError):
        return SiteError("tls")
    if isinstance(error, aiohttp.ClientConnectorError):
        return SiteError("unreachable")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return SiteError("timeout", detail="while connecting")
    if isinstance(error, aiohttp.ClientResponseError):
        return SiteError("malformed", effect)
    if isinstance(error, HttpProcessingError) or isinstance(error.__cause__, ContentEncodingError):
        return SiteError("malformed", effect)
    return SiteError("timeout" if isinstance(error, TimeoutError) else "reset", effect)


def is_from_rest(headers: MultiMapping[str]) -> bool:
    """WordPress sends this header once its REST server has taken the request."""
    return "X-WP-Total" in headers.get("Access-Control-Expose-Headers", "")


def is_basic_challenge(headers: MultiMapping[str], body: bytes) -> bool:
    """Whether a 401 is the web server's own. Some plugins send the header too, with a REST error."""
    return (
        any(each.lower().startswith("basic") for each in headers.getall("WWW-Authenticate", ()))
        and not is_from_rest(headers)
        and not body.lstrip().startswith(b'{"code"')
    )


def with_wait(error: E, status: int, headers: MultiMapping[str]) -> E:
    """Notes on the error how long the site has asked to be left alone (RFC 9110, 10.2.3)."""
    given = headers.get("Retry-After", "").strip()
    if status == 429 or (status == 503 and given):
        error.is_passing, error.retry_after = True, 0.0
        with contextlib.suppress(ValueError, OverflowError):
            date = parsedate_tz(given)
            error.retry_after = max(mktime_tz(date) - clock.now() if date else int(given[:9]), 0)
    return error


def reply_failure(
    status: int, headers: MultiMapping[str], body: bytes, value: object, effect: bool
) -> SiteError:
    """Classifies a reply that is not the one asked for. None of its text is passed on."""
    return with_wait(_classified(status, headers, body, value, effect), status, headers)


def _classified(
    status: int, headers: MultiMapping[str], body: bytes, value: object, effect: bool
) -> SiteError:
    reached_rest = effect and is_from_rest(headers)
    code, start = as_text(dig(value, "code")), body[:65536]
    died = code == "wp_die" or b'class="wp-die-message"' in start
    if "SG-Captcha" in headers or "CF-Mitigated" in headers:
        return SiteError("firewall", detail=f"HTTP {status}")
    if 300 <= status < 400:
        return SiteError("redirect", reached_rest, headers.get("Location", "").partition("?")[0])
    # Apache's page for an overloaded server speaks of maintenance too, and any 503 may have a Retry-After.
    if status == 503 and (
        b"scheduled maintenance" in start or (died and headers.get("Retry-After") == "600")
    ):
        return SiteError("maintenance", reached_rest)
    if status >= 500 and _NO_DATABASE.search(start):
        return SiteError("database", reached_rest)
    if code == "internal_server_error" or (status == 500 and _PHP_FATAL.search(start)):
        return SiteError("php_error", effect)
    if code == "wp_die" or (died and status == 500):
        return SiteError("aborted", effect)
    if status >= 500:
        named = f", {code}" if re.fullmatch(r"[a-z_]{1,60}", code) else ""
        return SiteError("server_error", effect, f"HTTP {status}{named}")
    if status in (403, 406, 415, 418, 429, 444, 451):
        return SiteError("firewall", reached_rest, f"HTTP {status}")
    if status >= 400:
        return SiteError("not_wordpress", reached_rest, f"HTTP {status}")
    if not body.strip():
        return SiteError("empty_reply", effect)
    return SiteError("not_wordpress" if value is None else "bad_reply", effect)
