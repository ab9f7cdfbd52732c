"""A connector URL: Streamable HTTP, with the token checked before anything is parsed."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import orjson
from aiohttp import web
from multidict import MultiMapping

from gateway.access.fleet import Fleet
from gateway.access.grants import Grants, Unauthorized
from gateway.access.issuers import Issuer
from gateway.common import jsonio, spans
from gateway.common.jsonio import Json
from gateway.common.network import MIB
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.gate.gate import Gate
from gateway.gate.service import NewService, Resource, Service, SiteResource
from gateway.mcp import budget, dispatch, envelope, origins, revisions, streaming, tracing
from gateway.mcp.envelope import INVALID_REQUEST, ProtocolError, RequestId, RpcMessage
from gateway.mcp.revisions import MODERN, OLDEST
from gateway.web import cors
from gateway.web.requests import BadRequest, read_body
from gateway.web.responses import json_response
from gateway.web.server import cancel_on_disconnect
from gateway.wordpress.site import Site

MAX_REQUEST = 16 * MIB
MAX_BATCH = 50


class Connector:
    def __init__(self, fleet: Fleet, grants: Grants, gate: Gate) -> None:
        self._fleet = fleet
        self._grants = grants
        self._gate = gate
        self._held: Counter[str] = Counter()  # Bytes of large requests in flight, by site.
        self._resources: dict[str, SiteResource] = {}  # The one last used, by site.
        self._cancellable: dict[tuple[str, str, RequestId], asyncio.Task[Any]] = {}

    def handle(self, request: web.BaseRequest, issuer: Issuer, site: Site) -> Awaitable[web.StreamResponse]:
        resource = self._resources.get(site.id)
        if resource is None or resource.site is not site or resource.issuer is not issuer:
            resource = self._resources[site.id] = SiteResource(self._grants, self._gate, issuer, site)
        return self.serve(request, issuer, resource)

    async def serve(self, request: web.BaseRequest, issuer: Issuer, resource: Resource) -> web.StreamResponse:
        headers = request.headers
        if problem := origins.problem_with(request, issuer, self._fleet.config):
            return _refusal(headers, 403, problem)
        share = budget.Share(self._held, resource.id)
        response: web.StreamResponse
        try:
            if request.method == "OPTIONS":
                response = cors.preflight(request)
            elif (token := _bearer_token(headers)) is None:
                response = _challenge(resource, has_token=False)
            else:
                answer = self._post(request, await resource.authenticate(token), share)
                response = await (tracing.continuing(headers, answer) if spans.recorder else answer)
        except Unauthorized:
            response = _challenge(resource, has_token=True)
        except BadRequest as error:
            response = _refusal(headers, error.status, error.message)
        finally:
            share.give_back()
        if "Origin" in headers:
            response.headers.update(cors.allow(headers["Origin"]))
        return response

    async def _post(
        self, request: web.BaseRequest, new_service: NewService, share: budget.Share
    ) -> web.StreamResponse:
        if request.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        try:
            body = await read_body(request, MAX_REQUEST, share.grow_to)
            if len(body) > budget.SURELY_SMALL:
                share.grow_to(budget.size_once_parsed(body))
            raw = jsonio.loads(body)
            del body  # The call may take long, and its share covers the body only once.
        except jsonio.TooMany as error:
            return _refusal(request.headers, 413, f"{error}.")
        except jsonio.TooDeep as error:
            return _refusal(request.headers, 400, f"{error}.")
        except ValueError:
            return _refusal(request.headers, 400, "The body is not valid JSON.", envelope.PARSE_ERROR)
        # The session id only ties audit entries and cancellations together. It is never a reason to refuse.
        session = printable(request.headers.get("Mcp-Session-Id", ""), 64)
        try:
            if isinstance(raw, list):
                return await self._batch(request.headers, raw, partial(new_service, session))
            message = envelope.parse(raw)
            revision = revisions.revision_of(request.headers, message)
            if revision == MODERN:
                return await self._modern(request, new_service(""), message)
            answer = self._legacy(new_service(session), revision, message)
            if streaming.wants_progress(request, message):
                return await streaming.ProgressStream(request, message).around(answer)
            reply = await answer
        except ProtocolError as error:
            return _error_response(request.headers, error, envelope.readable_id(raw))
        if reply is None:
            return web.Response(status=202)
        opened = {"Mcp-Session-Id": secrets.token_urlsafe(18)} if message.method == "initialize" else None
        return json_response(reply, headers=opened)

    async def _modern(
        self, request: web.BaseRequest, service: Service, message: RpcMessage
    ) -> web.StreamResponse:
        if not message.method:
            raise ProtocolError(INVALID_REQUEST, "This revision has no client responses.", 400)
        if message.id is None:
            return web.Response(status=202)
        if message.method == "subscriptions/listen":
            events = (
                b"data: %s\n\n" % orjson.dumps(event) for event in dispatch.subscription_events(message.id)
            )
            return web.Response(body=b"".join(events), content_type="text/event-stream")
        cancel_on_disconnect(request)
        answer = dispatch.answer(service, MODERN, message)
        if streaming.wants_progress(request, message):
            return await streaming.ProgressStream(request, message).around(answer)
        return json_response(await answer)

    async def _legacy(self, service: Service, revision: str, message: RpcMessage) -> Json | None:
        if message.id is None:
            if message.method == "notifications/cancelled":
                self._cancel(service, message.params.get("requestId"))
            return None
        key, task = (service.grant_id, service.session, message.id), asyncio.current_task()
        if service.session and task:
            self._cancellable[key] = task
        try:
            return await dispatch.answer(service, revision, message)
        except asyncio.CancelledError:
            if not service.session or key in self._cancellable or not task or task.uncancel():
                raise  # The cancellation did not come from the client.
            raise ProtocolError(envelope.REFUSED, "Cancelled. The call may have run.") from None
        finally:
            self._cancellable.pop(key, None)

    def _cancel(self, service: Service, request_id: Any) -> None:
        if type(request_id) in (str, int):
            running = self._cancellable.pop((service.grant_id, service.session, request_id), None)
            if running:
                running.cancel()

    async def _batch(
        self, headers: Mapping[str, str], batch: list[Any], new_service: Callable[[], Service]
    ) -> web.Response:
        if (stated := headers.get("MCP-Protocol-Version", OLDEST)) != OLDEST:
            revisions.require_supported(stated)
            return _refusal(headers, 400, f"Only revision {OLDEST} has batches.")
        if not 0 < len(batch) <= MAX_BATCH:
            return _refusal(headers, 400, f"A batch holds from 1 to the limit of {MAX_BATCH} messages.")
        unauthorized = 0

        async def answer(service: Service, raw: Any) -> Json | None:
            nonlocal unauthorized
            try:
                message = envelope.parse(raw)
                if message.method == "initialize" or revisions.revision_of(headers, message) != OLDEST:
                    raise ProtocolError(INVALID_REQUEST, "This request cannot be part of a batch.")
                return await self._legacy(service, OLDEST, message)
            except Unauthorized:
                unauthorized += 1
                return ProtocolError(envelope.REFUSED, "Sign in again.").reply(envelope.readable_id(raw))
            except ProtocolError as error:
                return error.reply(envelope.readable_id(raw))

        replies = [
            reply
            for reply in await gather_limited(4, [partial(answer, new_service(), raw) for raw in batch])
            if reply
        ]
        if replies and unauthorized == len(replies):
            # A 401 is given only if nothing ran, because the client then sends the whole batch again.
            raise Unauthorized
        return json_response(replies) if replies else web.Response(status=202)


def _bearer_token(headers: MultiMapping[str]) -> str | None:
    credentials = headers.getall("Authorization", ("",))
    scheme, _, token = credentials[0].partition(" ")
    if scheme.lower() != "bearer":  # RFC 9110, 11.1: the scheme has no case.
        return None
    if len(credentials) > 1:
        raise Unauthorized
    return token.strip()


def _refusal(
    headers: Mapping[str, str], status: int, message: str, code: int = INVALID_REQUEST
) -> web.Response:
    return _error_response(headers, ProtocolError(code, message, status), None)


def _error_response(headers: Mapping[str, str], error: ProtocolError, request_id: RequestId) -> web.Response:
    reply = error.reply(request_id)
    if request_id is None and headers.get("MCP-Protocol-Version") == MODERN:
        del reply["id"]  # That revision's JSONRPCErrorResponse has an optional id, which is never null.
    return json_response(reply, error.status, {"Retry-After": "1"} if error.status == 429 else None)


def _challenge(resource: Resource, has_token: bool) -> web.Response:
    error = 'error="invalid_token", ' if has_token else ""
    challenge = f'Bearer {error}resource_metadata="{resource.metadata_url}", scope="mcp"'
    body = {
        "error": "invalid_token" if has_token else "unauthorized",
        "error_description": "Sign in to use this connector.",
    }
    return json_response(body, 401, {"WWW-Authenticate": challenge})
