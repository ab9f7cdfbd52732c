"""What a page builder's dialect is written with. None of it does I/O."""

from gateway.markup.block_tree import Block, positions
from gateway.markup.builder_data import as_php_writes, parsed
from gateway.markup.copies import is_id
from gateway.markup.dialects import Dialect
from gateway.markup.escapes import TEXT as TEXT_ESCAPING
from gateway.markup.escapes import Escaping
from gateway.markup.images import Image
from gateway.markup.markdown import Markdown
from gateway.markup.reading import lines
from gateway.markup.tokens import VOID_TAGS, TokenType, scan
from gateway.markup.tree import Place, Tree, merged
from gateway.markup.urls import is_picture, stem
from gateway.markup.values import (
    Role,
    builder_strings,
    is_readable,
    is_technical,
    usual_role,
    values,
    without_variant,
)

__all__ = [
    "TEXT_ESCAPING",
    "VOID_TAGS",
    "Block",
    "Dialect",
    "Escaping",
    "Image",
    "Markdown",
    "Place",
    "Role",
    "TokenType",
    "Tree",
    "as_php_writes",
    "builder_strings",
    "is_id",
    "is_picture",
    "is_readable",
    "is_technical",
    "lines",
    "merged",
    "parsed",
    "positions",
    "scan",
    "stem",
    "usual_role",
    "values",
    "without_variant",
]
