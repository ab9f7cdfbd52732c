"""The official Python SDK, signing in with its own OAuth client."""

import contextlib
from dataclasses import dataclass

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from yarl import URL

from tests.support.client import REDIRECT


@dataclass
class Memory:
    tokens: object = None
    client: object = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def walk_through(browser, url, user, password=None):
    """Does what the person does. Returns the URL that the browser is sent back to."""
    consent = await browser.open(URL(url, encoded=True))
    if password:
        return (await browser.submit(consent, decision="approve", login=user, password=password)).location
    to_wordpress = await browser.submit(consent, decision="approve")
    return (await browser.open(await browser.approve_in_wordpress(to_wordpress.location, user))).location


@contextlib.asynccontextmanager
async def sdk_client(
    hub,
    site="bakery",
    user="admin",
    mode="legacy",
    password=None,
    walk=None,
    redirect_uri=REDIRECT,
    memory=None,
):
    returned = {}

    async def open_browser(url):
        back = await (walk(url) if walk else walk_through(hub.browser(), url, user, password))
        returned.update(back.query)

    async def await_callback():
        return AuthorizationCodeResult(**returned)

    metadata = OAuthClientMetadata(client_name="Python SDK", redirect_uris=[redirect_uri])
    auth = OAuthClientProvider(
        hub.connector(site), metadata, memory or Memory(), open_browser, await_callback
    )
    async with (
        httpx2.AsyncClient(auth=auth, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(hub.connector(site), http_client=http), mode=mode) as client,
    ):
        yield client


async def data(client, name, /, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result
    return result.structured_content
