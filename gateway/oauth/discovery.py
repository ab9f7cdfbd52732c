"""Metadata of a resource (RFC 9728) and an issuer (RFC 8414). Its URLs come from the config, never from Host."""

from gateway.access.issuers import Issuer
from gateway.common.jsonio import Json
from gateway.config.models import OAuthConfig
from gateway.oauth.clients import AUTH_METHODS
from gateway.wordpress.site import Site

_SCOPES = ["mcp", "mcp:read"]


def resource_metadata(issuer: Issuer, site: Site) -> Json:
    return _resource(issuer, issuer.connector(site), site.name)


def staff_metadata(issuer: Issuer) -> Json:
    return _resource(issuer, issuer.staff_connector, "All my sites")


def _resource(issuer: Issuer, url: str, name: str) -> Json:
    return {
        "resource": url,
        "resource_name": name,
        "authorization_servers": [issuer.url],
        "scopes_supported": _SCOPES,
        "bearer_methods_supported": ["header"],
    }


def server_metadata(issuer: Issuer, config: OAuthConfig) -> Json:
    registration = (
        {"registration_endpoint": issuer.endpoint("register")} if config.allow_unverified_clients else {}
    )
    return {
        "issuer": issuer.url,
        "authorization_endpoint": issuer.endpoint("authorize"),
        "token_endpoint": issuer.endpoint("token"),
        "revocation_endpoint": issuer.endpoint("revoke"),
        **registration,
        "scopes_supported": _SCOPES,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }
