"""What a tool is written with."""

from gateway.common.jsonio import Json
from gateway.gate.tool import LARGEST, NO_NUL, Integration, Tool
from gateway.store.store import Store

__all__ = ["Integration", "StoreTool", "Tool", "text", "whole"]


def text(description: str, longest: int = 1000, **more: object) -> Json:
    return {
        "type": "string",
        "description": description,
        "maxLength": longest,
        "pattern": NO_NUL,
        **more,
    }


def whole(description: str, least: int = 1, most: int = LARGEST) -> Json:
    return {"type": "integer", "description": description, "minimum": least, "maximum": most}


class StoreTool(Tool):
    def __init__(self, store: Store) -> None:
        self.store = store
