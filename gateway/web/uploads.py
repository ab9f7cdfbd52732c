"""Receiving one file onto the disk, from a form or as a request's whole body."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import IO

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from gateway.common.messages import Message
from gateway.common.network import MIB
from gateway.web.requests import MAX_FORM, BadRequest, allow_body

_CHUNK = 256 * 1024
_IDLE_SECONDS = 60
_FORM = "multipart/form-data"
_EMPTY = Message("No file was chosen, or it is empty.")


def require_receivable(request: web.BaseRequest, limit: int) -> None:
    """By its headers, so that nothing of a refused file is read."""
    is_form, is_plain = (
        request.content_type == _FORM,
        request.headers.get("Content-Encoding", "identity") == "identity",
    )
    if not is_plain or not (is_form or request.method == "PUT"):
        raise BadRequest(
            Message("Send the file as it is: with this form, or with PUT, as curl -T does."), 415
        )
    if (request.content_length or 0) > limit + is_form * MAX_FORM:
        raise BadRequest(too_large(limit), 413)


async def receive(request: web.BaseRequest, file: IO[bytes], limit: int) -> str:
    """Returns the name that a form gave the file. An OSError is the disk's."""
    async with _from_sender():
        await allow_body(request)
        part = await _first_file(request) if request.content_type == _FORM else None
    size = 0
    while not (part or request.content).at_eof():
        async with _from_sender():
            chunk = await (part.read_chunk(_CHUNK) if part else request.content.read(_CHUNK))
        if (size := size + len(chunk)) > limit:
            raise BadRequest(too_large(limit), 413)
        await asyncio.to_thread(file.write, chunk)
    if not size:
        raise BadRequest(_EMPTY)
    return (part.filename or "") if part else ""


def too_large(limit: int) -> Message:
    return Message("The file is too large. It can have up to {size} MiB.", size=limit // MIB)


async def _first_file(request: web.BaseRequest) -> BodyPartReader:
    part = await (await request.multipart()).next()
    if not isinstance(part, BodyPartReader) or not part.filename:
        raise BadRequest(_EMPTY)
    return part


@contextlib.asynccontextmanager
async def _from_sender() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_IDLE_SECONDS):
            yield
    except (OSError, ValueError, RuntimeError, HttpProcessingError, web.RequestPayloadError):
        raise BadRequest(Message("The file did not arrive whole. Try again.")) from None
