"""What a page builder adds to WordPress's markup: its shortcodes, its nesting, and which settings are text."""

import functools
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from gateway.common import integrations
from gateway.markup import escapes

if TYPE_CHECKING:
    from gateway.markup.block_tree import Block
    from gateway.markup.images import Image
    from gateway.markup.tree import Tree
    from gateway.markup.values import Role


class Dialect:
    """It is asked about the content of every site, from threads, so it does no I/O and answers only for its own."""

    # Its shortcodes that begin so are modules. They nest as blocks do, and run no code of the writer's.
    module_prefix: str | None = None
    escaping = escapes.SHORTCODE  # Of the settings of its modules.
    escaping_hint = ""
    block_prefix: str | None = None
    page_block: str | None = None  # It holds all other blocks of a page.
    id_lists: Collection[str] = ()  # The settings that list pictures by their ids.

    def role_of(self, keys: list[str], text: str) -> "Role | None":
        """Of a setting in a block or shortcode. `keys` is its path, or a module's name and the setting's."""
        return None

    def role_in_layout(self, keys: list[str], text: str) -> "Role | None":
        """Of a string in the JSON that the builder keeps beside a post's content."""
        return None

    def tree_of(self, data: str) -> "Tree | None":
        """That JSON as a tree, for `outline` and `blocks`."""
        return None

    def with_copies_updated(self, before: str, after: str) -> str:
        """That JSON after an edit, with the values that follow from the edited ones."""
        return after

    def with_picture(self, block: str, before: Any, after: Any, old: "Image", new: "Image") -> Any:
        """Completes a swap in a block's settings or, where `block` is empty, in that JSON."""
        return after

    def fits(self, block: "Block", parent: "Block") -> bool:
        """For one of its own blocks or modules."""
        return True

    def holds_blocks(self, block: "Block") -> bool:
        return False

    def owns(self, name: str) -> bool:
        return name.startswith(tuple(filter(None, (self.module_prefix, self.block_prefix))))


@functools.cache
def every() -> tuple[Dialect, ...]:
    return tuple(each.dialect for each in integrations.every() if each.dialect)


def of_module(shortcode: str) -> Dialect | None:
    return next(
        (each for each in every() if each.module_prefix and shortcode.startswith(each.module_prefix)), None
    )


def of_block(name: str) -> Dialect | None:
    return next((each for each in every() if each.owns(name)), None)
