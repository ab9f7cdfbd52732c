"""The record of one update's trial, which its change keeps as evidence."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum

from gateway.common.jsonio import Json
from gateway.common.messages import as_stored, from_stored
from gateway.content.visitors.inspection import Finding, Health


class Verdict(StrEnum):
    OPEN = "open"
    WELL = "well"
    BROKEN = "broken"


@dataclass
class Trial:
    old: str
    new: str
    attempts: int = 0
    verdict: Verdict = Verdict.OPEN
    # WordPress's names of the plugins and themes that were active beforehand.
    active: list[str] = field(default_factory=list)
    not_working: list[str] = field(default_factory=list)  # The places that were broken beforehand.
    findings: list[Finding] = field(default_factory=list)
    error: str = ""  # The fatal error that PHP met.

    @classmethod
    def from_stored(cls, stored: Json) -> "Trial":
        findings = [
            Finding(from_stored(place), Health(state), from_stored(detail))
            for place, state, detail in stored["findings"]
        ]
        return replace(cls(**stored), verdict=Verdict(stored["verdict"]), findings=findings)

    def as_stored(self) -> Json:
        findings = [list(map(as_stored, each)) for each in self.findings]
        return asdict(self) | {"findings": findings}

    def those(self, state: Health) -> list[Finding]:
        return [each for each in self.findings if each.state == state]
