"""Checks the gateway from outside, as a client would find it."""

import asyncio

import aiohttp

from gateway.access.issuers import SERVER_METADATA, Issuer
from gateway.common import jsonio
from gateway.common.jsonio import dig
from gateway.common.network import MIB, TooLarge, read_limited, tls_context
from gateway.config.models import Config
from gateway.ops.doctor import Report
from gateway.wordpress.failures import connection_failure

_TIMEOUT = aiohttp.ClientTimeout(total=10)


async def examine_issuer(config: Config, issuer: Issuer) -> Report:
    report = Report(f"{issuer.site_id} (sidecar)" if issuer.site_id else "public_url")
    try:
        if dig(await _get(config, issuer, SERVER_METADATA), "issuer") == issuer.url:
            return report
        # Only the gateway answers a POST without a grant type like this.
        if dig(await _get(config, issuer, issuer.path("token"), "POST"), "error") == "invalid_request":
            report.add(
                "well_known_intercepted",
                f"{issuer.url} reaches the gateway, but {SERVER_METADATA} does not give its document.",
                "Have the proxy pass /.well-known/ on, and keep only /.well-known/acme-challenge/ for itself.",
            )
            return report
        cause = "Something else answers there."
    except (aiohttp.ClientError, OSError) as error:
        if not await _is_listening(config):
            report.skipped.append(f"{issuer.url}: the gateway is not running on {config.listen}")
            return report
        cause = connection_failure(error, effect=False).message.replace("The site", "It")
    report.add(
        "public_url_unreachable",
        f"{issuer.url} does not reach the gateway. {cause}",
        "Check DNS and the proxy.",
    )
    return report


async def _get(config: Config, issuer: Issuer, path: str, method: str = "GET") -> object:
    tls = tls_context(config.sites.get(issuer.site_id or "", config.defaults).ca_bundle)
    async with (
        aiohttp.ClientSession(timeout=_TIMEOUT) as http,
        http.request(method, issuer.url + path, allow_redirects=False, ssl=tls) as response,
    ):
        try:
            return jsonio.loads(await read_limited(response.content, MIB))
        except (ValueError, TooLarge):
            return None


async def _is_listening(config: Config) -> bool:
    try:
        _, writer = await asyncio.wait_for(
            asyncio.open_connection(config.listen.local_host, config.listen.port), 2
        )
    except OSError:
        return False
    writer.close()
    return True
