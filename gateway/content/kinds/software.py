"""Plugins and themes, whose one value is their version. `changes/updating.py` writes it."""

from collections.abc import Sequence

from gateway.common.errors import Conflict, Forbidden, GatewayError, NotFound, invalid
from gateway.common.guarded import UPDATE_SOFTWARE
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.common.translation import _
from gateway.content import names
from gateway.content.fields import Field
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind, Query, Scanned, Step, Written
from gateway.content.value_types import Type
from gateway.wordpress import updates
from gateway.wordpress.client import SiteClient

TOOL = "lit-updates-apply"
VERSION = "version"
_NOT_LOOKING = Message(
    "The gateway may not look at this site's public pages, so it could not check the result."
)


class _Version(Type):
    name = "version"


class Software(Kind):
    rule = UPDATE_SOFTWARE
    own_tools = (TOOL,)
    fields = (Field(VERSION, _Version(), _("Version"), place=(), closed=()),)
    needs_companion = True

    @classmethod
    async def offered(cls, client: SiteClient) -> "Sequence[Kind]":
        return [cls(client)] if await updates.is_offered(client) else []

    def items_in(self, listing: updates.Listing) -> dict[ItemId, Item]:
        found = (self._item(each, listing) for each in listing.items if each.type == self.name)
        return {item.id: item for item in found}

    async def read(self, item_id: ItemId) -> Item:
        return self.named(item_id, await updates.listing(self.client.rest))

    def named(self, item_id: ItemId, listing: updates.Listing) -> Item:
        if (item := self.items_in(listing).get(item_id)) is None:
            missing = Message("{item} is not installed.", item=names.of_item(self.name, item_id, ""))
            raise NotFound(missing, "Its id is its folder, as lit-updates-list gives it.")
        return item

    async def read_many(self, ids: Sequence[ItemId]) -> dict[ItemId, Item]:
        every = self.items_in(await updates.listing(self.client.rest))
        return {each: every[each] for each in ids if each in every}

    async def scan(self) -> Scanned:
        """They hold no text for find."""
        return Scanned([])

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        every = self.items_in(await updates.listing(self.client.rest)).values()
        rows = [self.row(each) for each in every if query.words.casefold() in each.title.casefold()]
        return rows[offset : offset + limit], len(rows)

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        raise self._only_by_its_tool()

    async def write(self, current: Item, values: Json) -> Written:
        raise self._only_by_its_tool()

    async def check(self, step: Step) -> list[str]:
        if step.current is None:
            raise self._only_by_its_tool()
        item, wanted = step.current.label, step.values[VERSION]
        software: updates.Software = step.current.facts["software"]
        days = step.current.facts["keep_days"]
        if not self.client.site.config.check_public_page:
            raise updates.refusal(item, _NOT_LOOKING)
        if obstacle := software.obstacle or (step.undoes is None and software.offer_obstacle):
            raise updates.refusal(item, updates.why(obstacle))
        if step.undoes is None and software.available != wanted:
            raise _not_offered(item, wanted, software.available)
        if step.undoes is not None and wanted not in software.kept:
            gone = Message(
                "The site no longer has the files of version {version} of {item}. It keeps them for {days} days.",
                version=wanted,
                item=item,
                days=days,
            )
            raise Forbidden(
                gone, "Tell the user. That version has to be installed by hand, or from a backup."
            )
        warnings: list[str] = [
            Message(
                "What a plugin or theme changes in the database stays, even if its earlier files are put back. "
                "The site keeps those for {days} days.",
                days=days,
            )
        ]
        if software.is_automatic:
            warnings.append(
                Message(
                    "WordPress updates {item} automatically, and may do that again after it was taken back.",
                    item=item,
                )
            )
        return warnings

    def _item(self, software: updates.Software, listing: updates.Listing) -> Item:
        # The store reads an id of digits back as a number.
        item_id = int(software.id) if software.id.isascii() and software.id.isdigit() else software.id
        facts = {"software": software, "keep_days": listing.keep_days}
        return Item(self.name, item_id, software.name, "", {VERSION: software.version}, facts, self.declared)

    def _only_by_its_tool(self) -> GatewayError:
        return invalid("type", f"a {self.name} can only be updated", f"Use {TOOL}.")


class Plugins(Software):
    name = "plugin"
    label = _("Plugin")


class Themes(Software):
    name = "theme"
    label = _("Theme")


def _not_offered(item: str, wanted: str, available: str | None) -> Conflict:
    now = f"It offers {available}." if available else "It offers no update."
    return Conflict(
        Message(
            "The site does not offer version {version} of {item}.", version=printable(wanted, 60), item=item
        ),
        f"{now} Nothing was updated. lit-updates-list shows what there is.",
    )
