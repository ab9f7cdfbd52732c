"""What each of a site's pages needs: who is signed in, and the frame and language to answer in."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import Any

from aiohttp import web
from babel.dates import format_datetime

from gateway.common.errors import GatewayError
from gateway.common.translation import _, translated
from gateway.content import site_time
from gateway.gate.caller import Caller
from gateway.oauth.problems import Problem
from gateway.web.frame import Frame
from gateway.web.responses import page

_TIME = _("d MMM y, HH:mm")  # A pattern of Unicode's CLDR.


@dataclass
class SitePageContext:
    caller: Caller
    frame: Frame
    base: str  # A change is at `{base}/changes/<change>`.
    site_answers: bool = True
    own_language: str = ""  # Pages that span sites have a language of their own.

    @property
    def language(self) -> str:
        return self.own_language or self.caller.site.config.language

    async def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        shared: dict[str, Any] = {
            "frame": self.frame,
            "site": self.caller.site,
            "base": self.base,
            "problem": None,
        }
        when = await self._times()
        # The page is rendered in a thread, because a change can have thousands of items.
        return await asyncio.to_thread(page, template, self.language, status, when=when, **shared | values)

    def refusal(self, problem: Problem) -> web.Response:
        return refusal_page(problem, self.language, self.frame)

    async def _times(self) -> Callable[[float], str]:
        zone: tzinfo = UTC  # Each time names its zone, so it is still right if the site cannot be asked.
        if self.site_answers:
            with contextlib.suppress(GatewayError):
                zone = await site_time.zone(self.caller.client)
        return partial(time_in, zone, self.language)


def refusal_page(problem: Problem, language: str, frame: Frame) -> web.Response:
    return problem.with_headers(
        page("portal/refusal.html", language, problem.status, frame=frame, problem=problem)
    )


def time_in(zone: tzinfo, language: str, moment: float) -> str:
    at = datetime.fromtimestamp(moment, zone)
    return f"{format_datetime(at, translated(_TIME, language), locale=language)} {at.tzname()}"
