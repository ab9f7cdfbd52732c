"""The upload link: a page with a file picker for people, and JSON for `curl -T`."""

import asyncio
import os
import tempfile
from typing import IO

import structlog
from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.changes import upload_links
from gateway.changes.applier import REFUSED_PASSWORD, Outcome
from gateway.changes.change import Change
from gateway.changes.upload_links import LARGEST, LinkClosed, UploadLinks
from gateway.changes.waiting import Waiting
from gateway.common.errors import Busy, Forbidden, GatewayError, RateLimited, ValidationFailed
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.common.network import MIB
from gateway.content import file_types
from gateway.store.database import StoreUnavailable
from gateway.store.states import WRITTEN, State
from gateway.web import uploads
from gateway.web.requests import BadRequest, language_of, wants_page
from gateway.web.responses import json_response, page
from gateway.web.routes import PATH
from gateway.wordpress.failures import LoginRefused

_MOST_IN_MEMORY = 4  # Files, from their arrival until they are stored and sent.
_STATUSES = ((LinkClosed, 410), (Forbidden, 403), (ValidationFailed, 400), (Busy, 409), (RateLimited, 429))
log = structlog.get_logger()


class UploadPage:
    def __init__(self, links: UploadLinks, fleet: Fleet, waiting: Waiting) -> None:
        self._links = links
        self._fleet = fleet
        self._waiting = waiting
        self._in_memory = asyncio.Semaphore(_MOST_IN_MEMORY)

    def routes(self) -> list[web.RouteDef]:
        path = upload_links.PATH + "/{change}"
        return [route(path, self._handle) for route in (web.get, web.post, web.put)]

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        change = await self._links.change_of(request[PATH]["change"], request.query.get("key", ""))
        if change is None:
            return await self._refusal(request, None, LinkClosed(), 404)
        try:
            change = await self._links.require_open(change)
            if request.method in ("GET", "HEAD"):
                return self._page(request, change, 200, filename=upload_links.filename_of(change))
            uploads.require_receivable(request, LARGEST)
            async with self._links.receiving(change):
                outcome = await self._receive(request, change)
            return self._result(request, outcome)
        except StoreUnavailable:
            raise
        except BadRequest as bad:
            refusal = ValidationFailed(bad.message, "The link still takes a file.")
            return await self._refusal(request, change, refusal, bad.status)
        except LoginRefused:
            return await self._refusal(request, change, Forbidden(REFUSED_PASSWORD, "Sign in again."), 403)
        except GatewayError as error:
            status = next((status for sort, status in _STATUSES if isinstance(error, sort)), 502)
            return await self._refusal(request, change, error, status)

    async def _receive(self, request: web.BaseRequest, change: Change) -> Outcome:
        # A container may have no other place to write to, and its /tmp may be memory.
        folder = self._fleet.config.data_dir
        try:
            with tempfile.TemporaryFile(dir=folder if os.access(folder, os.W_OK) else None) as file:
                own_name = await uploads.receive(request, file, LARGEST)
                name = upload_links.filename_of(change)
                if not file_types.fits(name, await asyncio.to_thread(_read, file, file_types.HEAD), own_name):
                    problem = Message(
                        "This link takes a file of type {type}, and this file is of another type.",
                        type=file_types.extension(name).upper(),
                    )
                    raise BadRequest(problem, 415)
                async with self._in_memory:
                    return await self._links.take(change, await asyncio.to_thread(_read, file, LARGEST))
        except OSError as error:
            log.error("upload_not_stored", site=change.site_id, reason=error.strerror)
            raise BadRequest(
                Message("The gateway has no room for the file. Tell whoever runs it."), 507
            ) from None

    def _result(self, request: web.BaseRequest, outcome: Outcome) -> web.Response:
        change, edit = outcome.change, outcome.change.edits[0]
        if change.state is State.FAILED:
            raise outcome.error or LinkClosed(has_its_file=True)
        reply: Json = {"change": change.id, "state": change.state}
        if edit.state in WRITTEN:
            reply |= {"id": edit.id, "url": edit.link}
        if change.state is State.WAITING:
            reply["review_url"] = self._waiting.review_url(change)
        if wants_page(request):
            return self._page(request, change, 200, result=reply)
        return json_response(reply, 200 if edit.state in WRITTEN else 202)

    async def _refusal(
        self, request: web.BaseRequest, change: Change | None, error: GatewayError, status: int
    ) -> web.Response:
        if wants_page(request):
            is_open = change is not None and status != 403 and await self._links.is_open(change)
            filename = upload_links.filename_of(change) if change and is_open else ""
            response = self._page(request, change, status, problem=error.message, filename=filename)
        else:
            response = json_response(error.payload(), status)
        if request.can_read_body:
            response.force_close()
        return response

    def _page(
        self,
        request: web.BaseRequest,
        change: Change | None,
        status: int,
        filename: str = "",
        problem: str = "",
        result: Json | None = None,
    ) -> web.Response:
        site = self._fleet.configured.get(change.site_id) if change else None
        return page(
            "upload.html",
            language_of(request, site.config.language if site else self._fleet.usual_language),
            status,
            script="check-size.js" if filename else "",
            problem=problem,
            result=result,
            site=site,
            filename=filename,
            extension=file_types.extension(filename),
            media_type=file_types.media_type(filename),
            largest=LARGEST,
            mebibytes=LARGEST // MIB,
            too_large=uploads.too_large(LARGEST),
        )


def _read(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    return file.read(size)
