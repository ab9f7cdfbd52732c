"""Authlib, fitted to aiohttp. Authlib is synchronous, so a server lives for one request and one transaction."""

from collections.abc import Callable, Mapping
from typing import Any

from aiohttp import web
from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import AuthorizationServer, OAuth2Payload, OAuth2Request
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter
from multidict import MultiDict

from gateway.access.issuers import Issuer
from gateway.oauth.clients import Client
from gateway.store.grants import StoredGrant
from gateway.web.responses import json_response, see_other


class InvalidTarget(OAuth2Error):
    error = "invalid_target"


def oauth_error(error: str, description: str, status: int = 400) -> web.Response:
    return json_response({"error": error, "error_description": description}, status)


class _Payload(OAuth2Payload):
    def __init__(self, parameters: MultiDict[str]) -> None:
        self._parameters = parameters

    @property
    def data(self) -> Mapping[str, str]:
        return self._parameters

    @property
    def datalist(self) -> Mapping[str, list[str]]:
        return {name: self._parameters.getall(name) for name in self._parameters}


class Request(OAuth2Request[Client, StoredGrant]):
    def __init__(self, issuer: Issuer, parameters: MultiDict[str], authorization: str | None = None) -> None:
        headers: Any = {"Authorization": authorization} if authorization else {}
        super().__init__("POST", issuer.url, headers=headers)
        self.payload = _Payload(parameters)

    @property
    def form(self) -> Mapping[str, str]:
        return self.payload.data


class Pkce(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]

    def is_code_challenge_required(self, request: OAuth2Request[Any, Any]) -> bool:
        return True  # PKCE is required of all clients, although Authlib would excuse confidential ones.

    def get_authorization_code_challenge_method(self, authorization_code: Any) -> str:
        return "S256"


class _NamedIssuer(IssuerParameter):
    def __init__(self, issuer: Issuer) -> None:
        self._issuer = issuer

    def get_issuer(self) -> str:
        return self._issuer.url


class Server(AuthorizationServer[Client, StoredGrant, web.Response]):
    defer_anonymous_errors = False  # The gateway has no login of its own to put before an error.

    def __init__(self, issuer: Issuer, find_client: Callable[[str], Client | None]) -> None:
        super().__init__()
        self.issuer = issuer
        self._find_client = find_client
        self.register_extension(_NamedIssuer(issuer))

    def query_client(self, client_id: str) -> Client | None:
        return self._find_client(client_id)

    def create_oauth2_request(self, request: Request) -> Request:
        return request

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Authlib's signals have no listeners here."""

    def handle_response(
        self, status: int | None, body: dict[str, Any] | str | None, headers: list[tuple[str, str]]
    ) -> web.Response:
        named = dict(headers)
        if "Location" in named:
            return see_other(named["Location"])
        return json_response(body, status or 200, named)
