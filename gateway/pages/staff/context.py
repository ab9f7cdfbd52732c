"""What each staff page needs: the signed-in member, their sites, and the frame and language to answer in."""

from dataclasses import dataclass
from datetime import UTC
from functools import partial
from typing import Any

from aiohttp import web

from gateway.access.staff.connections import Connection
from gateway.oauth.problems import Problem
from gateway.pages.context import time_in
from gateway.web.frame import Frame
from gateway.web.responses import page
from gateway.wordpress.site import Site


@dataclass
class StaffPageContext:
    connection: Connection
    sites: list[Site]
    frame: Frame
    language: str

    def page(self, template: str, problem: Problem | None = None, **values: Any) -> web.Response:
        status = problem.status if problem else 200
        when = partial(time_in, UTC, self.language)
        response = page(
            template, self.language, status, frame=self.frame, when=when, problem=problem, **values
        )
        return problem.with_headers(response) if problem else response

    def site(self, site_id: str) -> Site:
        if site := next((site for site in self.sites if site.id == site_id), None):
            return site
        raise Problem("staff_not_found", 404)
