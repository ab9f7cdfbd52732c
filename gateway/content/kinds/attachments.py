"""Files in the media library."""

import hashlib
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text
from gateway.common.messages import Message
from gateway.common.network import MIB
from gateway.common.translation import _
from gateway.content import file_types, rights, safe_markup
from gateway.content.fields import Field
from gateway.content.item import EXISTS, FILE, Item
from gateway.content.kind import Query, Shown, Step
from gateway.content.resource import Resource
from gateway.content.standard_fields import CONTENT, TITLE
from gateway.content.value_types import Markup, Text, Type
from gateway.markup import urls
from gateway.wordpress.rest import RestRefused, decode

ALT, CAPTION = "field.alt_text", "field.caption"
_MOST_PICTURES = 10_000


class _Upload(Type):
    name = "file"

    def same(self, sent: Any, stored: Any) -> bool:
        """The site does not give a file's name and checksum back."""
        return True


class Attachments(Resource):
    name = "attachment"
    label = _("File")
    route = "wp/v2/media"
    capability = "upload_files"
    fields = (
        TITLE,
        replace(CONTENT, place="description"),
        Field(ALT, Text(), _("Alternative text")),
        Field(CAPTION, Markup(), _("Caption")),
        Field(FILE, _Upload(), _("File"), place=(), is_read_only=True),
    )
    facts = ("source_url", "mime_type", "_links")
    searches_itself = True

    def item_of(self, reply: Json) -> Item:
        return replace(super().item_of(reply), link=as_text(reply.get("source_url")))

    def rights_to_edit(self) -> list[str]:
        return ["upload_files", "edit_others_posts"]

    async def scope(self) -> Json:
        return {} if await rights.has(self.client, "edit_others_posts") else {"author": self.client.user_id}

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        if not query.without_alt:
            return await super().search(query, offset, limit)
        # WordPress cannot filter by alt text, so all pictures are read.
        asked = await self.scope() | self.search_query(query) | {"media_type": "image"}
        asked |= {"_fields": "id,title,alt_text,source_url,mime_type,modified"}
        listing = await self.all(asked, _MOST_PICTURES)
        if len(listing.replies) > _MOST_PICTURES:
            raise invalid("without_alt", f"takes at most {_MOST_PICTURES} pictures", "Narrow it with query.")
        self.unlisted = listing.gap
        rows = [
            self.row(item)
            for item in await self.parse(listing.newest_first)
            if not item.state.get(ALT, "").strip()
        ]
        return rows[offset : offset + limit], len(rows)

    def row(self, item: Item) -> Json:
        return super().row(item) | {
            "alt_text": item.state.get(ALT, "")[:300],
            "mime_type": item.facts["mime_type"],
        }

    async def describe(self, item: Item) -> Json:
        return await super().describe(item) | {"url": item.link, "mime_type": item.facts["mime_type"]}

    def shown(self, item: Item) -> Shown:
        return Shown([item.link], named_by=PurePosixPath(urls.stem(item.link)).stem)

    def upload(self, filename: str, alt: str | None, data: bytes) -> Step:
        """Without `data`, for a file that is still to come."""
        file: Json = {"name": filename}
        if data:
            file |= {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        if file_types.is_markup(data):  # A stored change is judged by its values, without its file.
            file["is_markup"] = True
        described = {} if alt is None else {ALT: alt}
        return Step(self, None, {"title": PurePosixPath(filename).stem, **described, FILE: file}, data)

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        if current is None:
            raise invalid("type", "a file is not created but uploaded", "Use lit-media-upload.")
        return await super().plan(current, given)

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        if step.current is None and step.undoes is not None:
            return [Message("The file is uploaded anew, and so gets another id and perhaps another address.")]
        if step.current is None or EXISTS in step.values:
            return []
        await safe_markup.check_filter(step, excerpt=CAPTION)
        if ALT in step.values and step.undoes is None:
            return [
                Message(
                    "An image block keeps its own alt text. Where this picture stands in a page, change it there too."
                )
            ]
        return []

    async def create(self, values: Json, data: bytes) -> Item:
        filename = values[FILE]["name"]
        headers = {
            "Content-Type": file_types.media_type(filename),
            # WordPress reads the name as it is sent, and does not know `filename*`.
            "Content-Disposition": f'attachment; filename="{filename}"',
        }
        query = {"alt_text": values.get(ALT, ""), "title": values["title"]}
        reply = await self.client.rest.send("POST", self.route, query, data, headers)
        if reply.status == 413:
            problem = Message(
                "at {size} MiB, the file is over the site's upload size limit", size=f"{len(data) / MIB:.1f}"
            )
            raise invalid("data", problem, "Use a smaller file.")
        try:
            return await self.parse_one(decode(reply, effect=True).value, may_have_run=True)
        except RestRefused as refusal:
            if refusal.status == 403:
                raise
            hint = "The site limits file types and sizes. JPEG, PNG and PDF usually work; SVG does not."
            raise invalid("filename", refusal.message, hint) from None
