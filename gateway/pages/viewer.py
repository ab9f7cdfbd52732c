"""A signed-in person who looks at one site's pages."""

from dataclasses import dataclass
from typing import Any

from aiohttp import web

from gateway.gate.caller import Caller
from gateway.oauth.problems import Problem
from gateway.web.frame import Frame
from gateway.web.responses import page


@dataclass
class Viewer:
    caller: Caller
    frame: Frame
    base: str  # A change is at `{base}/changes/<change>`.
    site_answers: bool = True

    @property
    def language(self) -> str:
        return self.caller.site.config.language

    async def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        shared: dict[str, Any] = {
            "frame": self.frame,
            "site": self.caller.site,
            "base": self.base,
            "problem": None,
        }
        return page(template, self.language, status, when=await self._times(), **shared | values)

    def refusal(self, problem: Problem) -> web.Response:
        return problem.with_headers(
            page("portal/refusal.html", self.language, problem.status, frame=self.frame, problem=problem)
        )

    async def _times(self) -> Any:
        from gateway.common import clock

        return clock.iso
