"""The adapter's three meta-tools, as the gateway lists them. It answers them itself, to apply policy."""

from gateway.common.jsonio import Json
from gateway.gate.catalog import DISCOVER, EXECUTE, INFO

_NAME = {"type": "string", "description": "The ability's full name, such as shop/list-orders"}
_PARAMETERS = {"type": "object", "description": "The ability's input", "additionalProperties": True}
_TOOLS: dict[str, tuple[str, str, Json]] = {
    DISCOVER: ("Discover abilities", "List every ability that this connection may use on the site.", {}),
    INFO: (
        "Get ability info",
        "Describe one ability: its input, output and annotations.",
        {"ability_name": _NAME},
    ),
    EXECUTE: (
        "Execute ability",
        "Run an ability by name. Where an ability is listed as a tool of its own, prefer that tool.",
        {"ability_name": _NAME, "parameters": _PARAMETERS},
    ),
}


def definition(name: str, read_only: bool) -> Json:
    title, description, properties = _TOOLS[name]
    is_read = read_only or name != EXECUTE
    required = {"required": list(properties)} if properties else {}
    return {
        "name": name,
        "title": title,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, **required},
        "annotations": {
            "title": title,
            "readOnlyHint": is_read,
            "destructiveHint": not is_read,
            "idempotentHint": is_read,
        },
    }
