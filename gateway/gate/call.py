"""What a client asks for, and what that turns out to be."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from gateway.common.jsonio import Json
from gateway.gate.caller import Caller
from gateway.policy.decision import Operation


class Request(NamedTuple):
    """A request holds plain JSON only, so that it can be stored and resolved again later."""

    method: Literal["tools/call", "prompts/get", "resources/read"]
    name: str  # For a resource, its URI.
    arguments: Json


@dataclass(slots=True)
class Call(ABC):
    """A request that has been resolved. Policy has yet to judge its operation."""

    name: str  # The same whether it was asked for directly or through a meta-tool.
    label: str
    arguments: Any
    operation: Operation | None  # None for what no policy bars.

    @property
    def plans_changes(self) -> bool:
        return False

    def check(self) -> None:  # noqa: B027
        """Refuses bad arguments where the gateway can tell, so that nobody is asked to approve them."""

    @abstractmethod
    def run(self, caller: Caller) -> Awaitable[Json]:
        """The MCP result."""


Screen = Callable[[Call], None]
