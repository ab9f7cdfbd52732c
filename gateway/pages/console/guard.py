"""Who may use the console: the right Host and the password."""

import base64
import hmac
import secrets

from aiohttp import web
from yarl import URL

from gateway.access.fleet import Fleet
from gateway.common.network import is_loopback, parse_address
from gateway.common.rates import Rate, Windows
from gateway.common.text import digest
from gateway.config.models import Config
from gateway.web.requests import host_name, rate_key

_GUESSES = Rate(10, 60, "10/minute")


class Guard:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._guesses = Windows()
        # Forms need it besides the password, which the browser also sends with another page's posts.
        self.form_token = secrets.token_urlsafe(32)

    def refusal(self, request: web.BaseRequest) -> web.Response | None:
        if not _is_own_host(host_name(request), self._fleet.config):
            return web.Response(status=403, text="Unknown Host.")
        return self._check_password(request)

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


def _is_own_host(name: str, config: Config) -> bool:
    """The Host is checked so that no web page can read the console through DNS rebinding."""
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
