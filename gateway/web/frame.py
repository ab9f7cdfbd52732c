"""The header that the portal, the staff pages and the console share. See pages/templates/frame.html."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Tab(NamedTuple):
    label: str
    href: str
    current: bool = False
    badge: int = 0


@dataclass(frozen=True)
class Frame:
    name: str
    tabs: Sequence[Tab] = ()
    user: str = ""
    sign_out: str = ""  # Where the sign-out form posts to.
    form_token: str = ""
