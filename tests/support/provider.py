"""An OpenID provider on loopback that says what a test tells it to, and signing in there."""

import time
from types import SimpleNamespace

import pytest
from aiohttp import web
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet
from yarl import URL

from tests.support.hub import STAFF

KIM = "kim@agency.example"


def new_key(kid):
    return ECKey.generate_key("P-256", {"kid": kid})


@pytest.fixture
async def provider(serve):
    key = new_key("first")
    mock = SimpleNamespace(
        claims={}, userinfo={}, metadata={}, tokens={}, published=key, signs=("ES256", key), down=False
    )

    mock.refusals = {}  # By path: the status, and the OAuth error if it names one.

    async def answer(request):
        if request.path in mock.refusals:
            status, error = mock.refusals[request.path]
            return web.json_response({"error": error} if error else {}, status=status)
        if mock.down:
            return web.Response(status=503)
        if request.path == "/keys":
            return web.json_response(KeySet([mock.published]).as_dict(private=False))
        if request.path == "/userinfo":
            return web.json_response({"sub": mock.claims.get("sub", "1001")} | mock.userinfo)
        if request.path == "/token":
            now = int(time.time())
            claims = {
                "iss": mock.url,
                "aud": "gateway",
                "sub": "1001",
                "iat": now,
                "exp": now + 3600,
                "nonce": mock.nonce,
            }
            claims |= {"email": KIM, "email_verified": True, "hd": "agency.example"} | mock.claims
            algorithm, signer = mock.signs
            id_token = jwt.encode(
                {"alg": algorithm, "kid": signer.kid},
                {k: v for k, v in claims.items() if v is not None},
                signer,
            )
            return web.json_response(
                {"access_token": "a", "refresh_token": "r", "id_token": id_token} | mock.tokens
            )
        endpoints = {
            f"{name}_endpoint": f"{mock.url}/{name}" for name in ("authorization", "token", "userinfo")
        }
        return web.json_response(
            {"issuer": mock.url, "jwks_uri": f"{mock.url}/keys"} | endpoints | mock.metadata
        )

    mock.url = await serve(answer)
    return mock


async def callback_url(hub, provider, flow, **fields):
    asked = (await flow.decide(**fields)).location.query
    assert asked["code_challenge_method"] == "S256"
    provider.nonce = asked["nonce"]
    return URL(f"{hub.url}/staff/callback").with_query(state=asked["state"], code="c")


async def come_back(hub, provider):
    flow = await hub.flow(STAFF)
    return flow, await flow.browser.open(await callback_url(hub, provider, flow))


async def connect(hub, provider):
    flow, back = await come_back(hub, provider)
    assert back.status == 303, back.text
    return await flow.redeem(back.location.query["code"])
