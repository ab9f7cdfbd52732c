"""Uploading to the media library."""

import base64
import mimetypes
import re
import unicodedata

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text, dig
from gateway.common.network import MIB
from gateway.common.outbound import FetchFailed, PublicFetcher
from gateway.tools.base import Integration, Tool, text
from gateway.tools.caller import Caller
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused, decode

MAX_DOWNLOAD = 25 * MIB
_FILENAME = re.compile(r'[^/\\";]+\.[A-Za-z0-9]{1,8}')


class Upload(Tool):
    name = "lit-media-upload"
    title = "Upload a file"
    description = (
        "Add a picture or other file to the media library, from base64 `data` or a public https `url`. "
        "The file is public at once, and this cannot be undone here."
    )
    properties = {
        "filename": text("A name with its extension, such as loaf.jpg", 200),
        "alt": text("What the picture shows, for people who cannot see it", 500),
        "data": {"type": "string", "description": "The file, base64-encoded"},
        "url": text("Where to download the file; up to 25 MiB", 2000),
    }
    required = ("filename", "alt")

    def __init__(self, fetcher: PublicFetcher) -> None:
        self._fetcher = fetcher

    async def run(self, caller: Caller, arguments: Json) -> Json:
        filename = arguments["filename"]
        if not _FILENAME.fullmatch(filename) or not filename.isprintable():
            raise invalid("filename", "must be a plain name with an extension, such as loaf.jpg")
        content = await self._content(caller, arguments)
        headers = {
            "Content-Type": mimetypes.guess_type(filename)[0] or "application/octet-stream",
            "Content-Disposition": f'attachment; filename="{_ascii(filename)}"',
        }
        reply = await caller.visit.send(
            "POST", "wp/v2/media", {"alt_text": arguments["alt"]}, content, headers
        )
        if reply.status == 413:
            problem = f"at {len(content) / MIB:.1f} MiB, the file is over the site's upload size limit"
            raise invalid("data" if "data" in arguments else "url", problem, "Use a smaller file.")
        try:
            created = decode(reply, effect=True).value
        except RestRefused as refusal:
            if refusal.status == 403:
                raise
            hint = "The site limits file types and sizes. JPEG, PNG and PDF usually work; SVG does not."
            raise invalid("filename", refusal.message, hint) from None
        if type(dig(created, "id")) is not int:
            raise SiteError("bad_reply", may_have_run=True)
        return {"id": created["id"], "url": as_text(created.get("source_url"))}

    async def _content(self, caller: Caller, arguments: Json) -> bytes:
        if bool(arguments.get("data")) == bool(arguments.get("url")):
            raise invalid("data", "exactly one of data and url is required")
        if url := arguments.get("url"):
            try:
                seconds = caller.site.config.timeout / 2
                return (await self._fetcher.get(url, limit=MAX_DOWNLOAD, seconds=seconds, redirects=3)).body
            except FetchFailed as failure:
                raise invalid("url", f"could not be fetched: {failure}") from None
        encoded = re.sub(r"^data:[\w/+.-]*;base64,", "", arguments["data"])
        try:
            return base64.b64decode("".join(encoded.split()), validate=True)
        except ValueError:
            raise invalid("data", "is not valid base64") from None


def _ascii(filename: str) -> str:
    plain = unicodedata.normalize("NFKD", filename).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]", "-", f"file{plain}" if plain.startswith(".") else plain)


def integration(fetcher: PublicFetcher) -> Integration:
    return Integration([Upload(fetcher)], lambda site: site.content)
