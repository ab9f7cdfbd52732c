"""What a person chooses at consent, and what their browser remembers of it.

The choice is also part of the address at which the sign-in starts again, so it holds without a cookie.
"""

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlencode

from aiohttp import web
from yarl import URL

from gateway.access.issuers import Issuer
from gateway.common.levels import Level
from gateway.common.text import digest
from gateway.oauth.attempt import AUTHORIZE_PARAMETERS, Attempt
from gateway.oauth.cookies import Cookies
from gateway.store import grants
from gateway.store.grants import StoredGrant
from gateway.store.store import Store

LEVELS = [str(level) for level in reversed(Level)]
_REMEMBERED = 12  # The cookie has room for this many sign-ins, and as many grants.


def start(issuer: Issuer, query: Mapping[str, str], fields: Mapping[str, str]) -> str:
    """Where the request in `query` begins again, with the choice in `fields`."""
    parameters = {
        name: query[name] for name in (*AUTHORIZE_PARAMETERS, "scope", "resource", "site") if name in query
    }
    return f"{issuer.path('authorize')}?{urlencode(parameters | _choice_in(fields))}"


def chosen(issuer: Issuer, attempt: Attempt, fields: Mapping[str, str]) -> Attempt:
    """The attempt as a form or an address changes it."""
    choice = _choice_in(fields)
    return replace(
        attempt,
        access=choice.get("access", attempt.access),
        ends_earlier="end_earlier" in choice,
        start=start(issuer, URL(attempt.start, encoded=True).query, choice),
    )


async def recall(cookies: Cookies, attempt: Attempt) -> dict[str, str]:
    return dict((await cookies.memory()).get("choices", {}).get(_key(attempt), {}))


async def remember(cookies: Cookies, response: web.Response, attempt: Attempt) -> None:
    # The response already sets the cookie when it carries a code, and then the attempt is over.
    if cookies.is_remembering(response):
        return
    others = [
        each for each in (await cookies.memory()).get("choices", {}).items() if each[0] != _key(attempt)
    ]
    own = _key(attempt), _choice_in(URL(attempt.start, encoded=True).query)
    await cookies.remember(response, choices=dict([own, *others][:_REMEMBERED]))


async def remember_grant(cookies: Cookies, response: web.Response, grant: StoredGrant) -> None:
    remembered = [grant.id, *(await cookies.memory()).get("grants", [])]
    await cookies.remember(response, grants=remembered[:_REMEMBERED])


async def earlier_grants(store: Store, cookies: Cookies, attempt: Attempt) -> list[StoredGrant]:
    """The grants that this browser has made for the same client and connector."""
    remembered = (await cookies.memory()).get("grants", [])
    found = await store.read(grants.with_ids, remembered) if remembered else []
    wanted = (attempt.kind, attempt.site_id, attempt.client_id)
    return [each for each in found if each.redeemed and (each.kind, each.site_id, each.client_id) == wanted]


def _choice_in(fields: Mapping[str, str]) -> dict[str, str]:
    level = {"access": fields["access"]} if fields.get("access") in LEVELS else {}
    return level | ({"end_earlier": "1"} if "end_earlier" in fields else {})


def _key(attempt: Attempt) -> str:
    return digest(attempt.parameters["code_challenge"])[:16]
