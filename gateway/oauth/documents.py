"""Client ID metadata documents: the client's id is the URL of its description."""

import re
from urllib.parse import unquote

from gateway.common import clock, jsonio
from gateway.common.jsonio import as_dict, as_text, texts_in
from gateway.common.outbound import FetchFailed, PublicFetcher
from gateway.common.redirects import redirect_problem
from gateway.common.tasks import SingleFlight
from gateway.common.text import printable
from gateway.oauth.clients import Client
from gateway.store import anonymous
from gateway.store.anonymous import StoredClient
from gateway.store.store import Store

MAX_METADATA = 64 * 1024
MAX_REDIRECT_URIS = 20
_FETCH_SECONDS = 5
_SHORTEST_CACHE, _DEFAULT_CACHE, _LONGEST_CACHE = 300, 3600, 86400


class BadDocument(Exception):
    pass


def is_document_url(client_id: str) -> bool:
    return client_id.startswith("https://")


class Documents:
    def __init__(self, store: Store, fetcher: PublicFetcher) -> None:
        self._store = store
        self._fetcher = fetcher
        self._single_flight = SingleFlight()

    async def client(self, url: str) -> Client:
        segments = unquote(url.partition("?")[0]).split("/")[3:]
        if redirect_problem(url) or not any(segments) or {".", ".."} & set(segments):
            raise BadDocument("A client_id URL needs a path, and no dot segments, credentials or fragment.")
        stored = await self._store.read(anonymous.get_client, url)
        if stored is None or (stored.fresh_until or 0) <= clock.now():
            try:
                stored = await self._single_flight.join(url, lambda: self._fetch(url))
            except FetchFailed as failure:
                if stored is None:  # Where there is a last good copy, it stands in.
                    raise BadDocument(f"Its metadata document could not be fetched: {failure}.") from None
        return Client.from_stored(stored)

    async def _fetch(self, url: str) -> StoredClient:
        fetched = await self._fetcher.get(url, limit=MAX_METADATA, seconds=_FETCH_SECONDS)
        try:
            document = as_dict(jsonio.loads(fetched.body))
        except ValueError:
            raise FetchFailed("its server did not answer with JSON") from None
        lifetime = _lifetime(fetched.headers.get("Cache-Control", ""))
        client = StoredClient(url, *_validated(url, document), fresh_until=clock.now() + lifetime)
        await self._store.write(anonymous.save_client, client)
        return client


def _validated(url: str, document: jsonio.Json) -> tuple[str, list[str]]:
    if document.get("client_id") != url:
        raise BadDocument("Its metadata document names another client_id.")
    methods = [document.get("token_endpoint_auth_method", "none")]
    methods += texts_in(document.get("token_endpoint_auth_methods_supported"))
    if "none" not in methods or "client_secret" in document:
        raise BadDocument(
            "Its metadata document must allow the token endpoint auth method none, and hold no secret."
        )
    name = printable(as_text(document.get("client_name")), 80).strip()
    uris = [uri for uri in texts_in(document.get("redirect_uris")) if not redirect_problem(uri)]
    if not name or not uris:
        raise BadDocument("Its metadata document needs a client_name and usable redirect_uris.")
    return name, uris[:MAX_REDIRECT_URIS]


def _lifetime(cache_control: str) -> int:
    if re.search(r"no-store|no-cache", cache_control):
        return _SHORTEST_CACHE
    stated = re.search(r"max-age=([0-9]{1,9})", cache_control)
    return min(max(int(stated[1]), _SHORTEST_CACHE), _LONGEST_CACHE) if stated else _DEFAULT_CACHE
