"""A site's monthly report, for a signed-in person."""

import asyncio

from aiohttp import web
from multidict import MultiDict

from gateway.common.errors import GatewayError
from gateway.oauth.problems import Problem
from gateway.ops import report_files
from gateway.ops.report import Reports, parse_month
from gateway.pages.viewer import Viewer


class ReportPage:
    def __init__(self, reports: Reports) -> None:
        self._reports = reports

    async def show(self, viewer: Viewer, query: MultiDict[str]) -> web.Response:
        if "month" not in query:
            return await viewer.page("portal/report.html", months=self._reports.months())
        try:
            month = parse_month(query["month"])
        except ValueError:
            return viewer.refusal(Problem("bad_form"))
        try:
            report = await self._reports.make(viewer.caller.site, month, viewer.caller)
        except GatewayError as error:
            return viewer.refusal(Problem.of(error, viewer.caller.site))
        return await asyncio.to_thread(report_files.as_response, report, query.get("format"))
