"""What an integration's own tools are written with."""

from gateway.changes.planning import Plan
from gateway.content.arguments import check_emptied, with_cleared
from gateway.content.kind import Kind
from gateway.content.site_kinds import kind_named
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, integer, text
from gateway.tools.content.editing import CLEAR, REPLACE, replaced
from gateway.tools.content.replies import WriteTool, written_item
from gateway.tools.content.schemas import ASKING, LONGEST_CONTENT, REV

__all__ = [
    "ASKING",
    "CLEAR",
    "LONGEST_CONTENT",
    "REPLACE",
    "REV",
    "Caller",
    "Kind",
    "Plan",
    "Tool",
    "WriteTool",
    "check_emptied",
    "integer",
    "kind_named",
    "replaced",
    "text",
    "with_cleared",
    "written_item",
]
