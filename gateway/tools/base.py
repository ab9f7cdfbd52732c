"""What a tool is written with."""

from gateway.common.jsonio import Json
from gateway.gate.tool import Integration, Tool
from gateway.store.store import Store

__all__ = ["Integration", "StoreTool", "Tool", "text", "whole"]


def text(description: str, longest: int = 1000, **more: object) -> Json:
    return {
        "type": "string",
        "description": description,
        "maxLength": longest,
        "pattern": "^[^\\u0000]*$",
        **more,
    }


def whole(description: str, least: int = 1, most: int = 2**31 - 1) -> Json:
    return {"type": "integer", "description": description, "minimum": least, "maximum": most}


class StoreTool(Tool):
    def __init__(self, store: Store) -> None:
        self.store = store
