"""Uploading to the media library."""

import asyncio
import base64
import re
import unicodedata

from gateway.changes.planning import Plan
from gateway.changes.service import Changes
from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.common.network import MIB
from gateway.common.outbound import FetchFailed, PublicFetcher
from gateway.content.kinds.attachments import Attachments
from gateway.gate.caller import Caller
from gateway.gate.tool import text
from gateway.tools.content import replies
from gateway.tools.content.replies import WriteTool
from gateway.tools.content.schemas import ASKING

MAX_DOWNLOAD = 25 * MIB
_FILENAME = re.compile(r'[^/\\";]+\.[A-Za-z0-9]{1,8}')


class Upload(WriteTool):
    name = "lit-media-upload"
    title = "Upload a file"
    description = (
        "Add a picture or other file to the media library, from base64 `data` or a public https `url`. "
        "The file is public at once, and this cannot be undone here."
    )
    properties = {
        "filename": text("A name with its extension, such as loaf.jpg", 200),
        "alt": text("What the picture shows, for people who cannot see it", 500),
        "data": {"type": "string", "description": "The file in base64; up to 11 MiB before that"},
        "url": text("Of the file; up to 25 MiB", 2000),
    } | ASKING
    required = ("filename", "alt")

    def __init__(self, changes: Changes, fetcher: PublicFetcher) -> None:
        super().__init__(changes)
        self._fetcher = fetcher

    async def run(self, caller: Caller, arguments: Json) -> Json:
        filename = unicodedata.normalize("NFC", arguments["filename"])
        if not _FILENAME.fullmatch(filename) or not filename.isprintable():
            raise invalid("filename", "must be a plain name with an extension, such as loaf.jpg")
        content = await self._content(caller, arguments)
        step = await asyncio.to_thread(Attachments(caller.client).upload, filename, arguments["alt"], content)
        outcome = await self.changes.make(self.ask(caller, arguments), Plan([step]))
        reply, file = await self.reply(outcome), replies.written_item(outcome)
        return reply | {"url": file.link} if file else reply

    async def _content(self, caller: Caller, arguments: Json) -> bytes:
        if bool(arguments.get("data")) == bool(arguments.get("url")):
            raise invalid("data", "exactly one of data and url is required")
        if url := arguments.get("url"):
            try:
                seconds = caller.site.config.timeout / 2
                return (await self._fetcher.get(url, limit=MAX_DOWNLOAD, seconds=seconds, redirects=3)).body
            except FetchFailed as failure:
                raise invalid("url", f"could not be fetched: {failure}") from None
        return await asyncio.to_thread(_decoded, arguments["data"])


def _decoded(data: str) -> bytes:
    encoded = re.sub(r"^data:[\w/+.-]*;base64,", "", data)
    try:
        return base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise invalid("data", "is not valid base64") from None
