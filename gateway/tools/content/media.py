"""Uploading to the media library."""

import asyncio
import base64
import re
import unicodedata

from gateway.changes.planning import Plan
from gateway.changes.service import Ask, Changes
from gateway.changes.upload_links import LARGEST, UploadLinks
from gateway.common import clock
from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text, dig
from gateway.common.network import MIB
from gateway.common.outbound import FetchFailed, PublicFetcher
from gateway.content import file_types
from gateway.content.kind import Step
from gateway.content.kinds.attachments import Attachments
from gateway.gate.caller import Caller
from gateway.gate.tool import text
from gateway.tools.content import replies
from gateway.tools.content.replies import WriteTool
from gateway.tools.content.schemas import ASKING

MAX_DOWNLOAD = 25 * MIB
_FILENAME = re.compile(r'[^/\\";]+\.[A-Za-z0-9]{1,8}')
_NEXT = (
    f"Nothing is uploaded yet. The link takes one file of that type, of up to {LARGEST // MIB} MiB. Give it to the user, "
    "or run: curl -T FILE 'UPLOAD_URL'. Then lit-changes-get with `wait` gives the file's id and link."
)


class Upload(WriteTool):
    name = "lit-media-upload"
    title = "Upload a file"
    description = (
        "Add a file to the media library, where it is public. "
        "Without `data`, `url` or `file`, it gives an upload_url for the user."
    )
    properties = {
        "filename": text("Such as loaf.jpg", 200),
        "alt": text("What a picture shows", 500),
        "data": {"type": "string", "description": "base64"},
        "url": text("", 2000),
        "file": {
            "type": "object",
            "properties": {
                key: {"type": "string"} for key in ("download_url", "file_id", "mime_type", "file_name")
            },
            "required": ["download_url", "file_id"],
        },
    } | ASKING
    required = ("filename",)
    meta = {"openai/fileParams": ["file"]}

    def __init__(self, changes: Changes, fetcher: PublicFetcher, links: UploadLinks) -> None:
        super().__init__(changes)
        self._fetcher = fetcher
        self._links = links

    def checked(self, arguments: object) -> Json:
        """ChatGPT's phone apps name an attachment in a way that nobody can fetch. The link serves then."""
        if isinstance(arguments, dict) and as_text(arguments.get("file")).startswith("chat_upload:"):
            arguments = arguments | {"file": None}
        return super().checked(arguments)

    async def run(self, caller: Caller, arguments: Json) -> Json:
        filename, alt = unicodedata.normalize("NFC", arguments["filename"]), arguments.get("alt")
        if not _FILENAME.fullmatch(filename) or not filename.isprintable():
            raise invalid("filename", "must be a plain name with an extension, such as loaf.jpg")
        if alt is None and file_types.is_picture(filename):
            raise invalid(
                "alt", "is required for a picture", 'Say what it shows, or give "" if it only decorates.'
            )
        content, ask = await self._content(caller, arguments), self.ask(caller, arguments)
        step = await asyncio.to_thread(Attachments(caller.client).upload, filename, alt, content or b"")
        if content is None:
            return await self._link(ask, step)
        outcome = await self.changes.make(ask, Plan([step]))
        reply, file = await self.reply(outcome), replies.written_item(outcome)
        return reply | {"url": file.link} if file else reply

    async def _link(self, ask: Ask, step: Step) -> Json:
        if not isinstance(self.changes, Changes):
            hint = "Get an upload link with lit-media-upload first, and use the file's id in the steps."
            raise invalid("data", "a step needs data or url", hint)
        change, link = await self._links.make(ask, step)
        return {
            "upload_url": link,
            "change": change.id,
            "expires": clock.iso(change.expires_at or 0),
            "hint": _NEXT,
        }

    async def _content(self, caller: Caller, arguments: Json) -> bytes | None:
        """None if the call names no file."""
        sources = {key: arguments.get(key) for key in ("data", "url")} | {
            "file": dig(arguments, "file", "download_url")
        }
        if not (given := {key: value for key, value in sources.items() if value}):
            return None
        if len(given) > 1:
            raise invalid("data", "only one of data, url and file can be given")
        ((key, value),) = given.items()
        try:
            if key == "data":
                content = await asyncio.to_thread(_decoded, value)
            else:
                seconds = caller.site.config.timeout / 2
                content = (
                    await self._fetcher.get(value, limit=MAX_DOWNLOAD, seconds=seconds, redirects=3)
                ).body
        except FetchFailed as failure:
            hint = f"Correct it, or leave `{key}` out to get an upload link for the user."
            raise invalid(key, f"could not be fetched: {failure}", hint) from None
        if not content:
            raise invalid(key, "is an empty file")
        return content


def _decoded(data: str) -> bytes:
    encoded = re.sub(r"^data:[\w/+.-]*;base64,", "", data)
    try:
        return base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise invalid("data", "is not valid base64") from None
