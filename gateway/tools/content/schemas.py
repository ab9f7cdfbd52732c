"""The arguments that several content tools take."""

from gateway.common.jsonio import Json
from gateway.content.item import ItemId
from gateway.content.site_kinds import Address
from gateway.gate.tool import text

LONGEST_CONTENT = 4_000_000

TYPE = text("page, post or one of search's `types`", 80)
ID: Json = {"type": ["integer", "string"], "minimum": 1, "minLength": 1, "maxLength": 200}
REV = text("As last read", 64, minLength=1)
URL = text("", 2000, minLength=1)
CHANGE = text("", 64)
ITEMS = {
    "type": "array",
    "description": "Only these",
    "minItems": 1,
    "maxItems": 5000,
    "items": {
        "type": "object",
        "properties": {"type": {"type": "string"}, "id": ID},
        "required": ["type", "id"],
    },
}
REASON = {"reason": text("", 500)}
ASKING = REASON | {"propose": {"type": "boolean", "description": "Only show the diff"}}


def id_of(given: ItemId) -> ItemId:
    return int(given) if isinstance(given, str) and given.isascii() and given.isdigit() else given


def addresses(arguments: Json) -> list[Address] | None:
    return (
        [(each["type"], id_of(each["id"])) for each in arguments["items"]] if "items" in arguments else None
    )
