"""Whether an operation may run, has to wait for a person, or is refused."""

from dataclasses import dataclass
from enum import Enum, auto

from gateway.common import guarded
from gateway.common.errors import Forbidden
from gateway.common.levels import Level
from gateway.common.messages import Message, marked, reworded
from gateway.policy.rules import Policy


class Effect(Enum):
    READ = auto()
    HIDDEN = auto()  # A write that no visitor can see, such as one to a draft.
    PUBLIC = auto()  # Any other write, and any whose effect is not known.


class Verdict(Enum):
    RUN = auto()
    WAIT = auto()


@dataclass(frozen=True, slots=True)
class Operation:
    names: tuple[str, ...]  # The spellings of one tool or ability.
    effect: Effect
    needs: tuple[str, ...] = ()  # Further rules that must each admit it.
    barred_by: tuple[str, ...] = ()  # Names whose denial bars it too, though they need not be allowed.
    may_be: tuple["Operation", ...] = ()  # What else the site may take it for. None of these may be refused.
    is_own: bool = True  # False where a site chose the names.

    @property
    def spellings(self) -> tuple[str, ...]:
        """Only of the gateway's own tools is it known that the first hyphen ends the namespace."""
        name = self.names[0]
        return (*self.names, name.replace("-", "/", 1)) if self.is_own and "/" not in name else self.names

    @property
    def guards(self) -> list[str]:
        """Those of its rules that are guarded."""
        own = [name for name in self.needs if name in guarded.REASONS]
        return own + [name for other in self.may_be for name in other.guards]


def attended(who: Policy, operation: Operation) -> list[str]:
    """The guarded rules for which it has to wait at any level."""
    return [name for name in operation.guards if name not in who.unattended]


def decide(who: Policy, operation: Operation) -> Verdict:
    """Raises Forbidden."""
    if not who.allows(*operation.spellings):
        raise _barred(operation.names[0])
    for name in operation.needs:
        if not who.allows(name):
            raise _barred(name)
    for name in operation.barred_by:
        if who.denies(name):
            raise _barred(name)
    for other in operation.may_be:
        decide(who, other)
    if operation.effect is Effect.READ:
        return Verdict.RUN
    if who.level is Level.FULL:
        return Verdict.WAIT if attended(who, operation) else Verdict.RUN
    name = operation.names[0]
    if who.level is Level.READ:
        raise Forbidden(
            reworded(
                f"This connection is read-only, and {name} may change the site.",
                Message("This connection may only read, and this may change the site."),
            ),
            who.remedy,
        )
    if who.level is Level.DRAFTS and (guards := operation.guards):
        raise Forbidden(
            reworded(
                f"This connection may only work on drafts, and this needs the guarded rule {guards[0]}.",
                Message(
                    "This connection may only work on drafts. {why}", why=marked(guarded.REASONS[guards[0]])
                ),
            ),
            who.remedy,
        )
    if operation.effect is Effect.HIDDEN and not operation.guards:
        return Verdict.WAIT if who.drafts_wait else Verdict.RUN
    if who.level is Level.DRAFTS:
        raise Forbidden(
            reworded(
                f"This connection may only work on drafts, and visitors could see what {name} does.",
                Message("This connection may only work on drafts, and visitors could see this."),
            ),
            who.remedy,
        )
    return Verdict.WAIT


def is_offered(who: Policy, operation: Operation) -> bool:
    """Lists show exactly what a call would not be refused."""
    try:
        decide(who, operation)
    except Forbidden:
        return False
    return True


def _barred(name: str) -> Forbidden:
    return Forbidden(
        reworded(
            f"The gateway's policy for this site bars {name}.",
            Message("The gateway's rules for this site do not allow this."),
        ),
        "Tell the user; do not retry.",
    )
