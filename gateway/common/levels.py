"""How much a connection may do."""

from enum import IntEnum


class Level(IntEnum):
    READ = 0
    DRAFTS = 1
    REVIEW = 2
    FULL = 3

    def __str__(self) -> str:
        return self.name.lower()
