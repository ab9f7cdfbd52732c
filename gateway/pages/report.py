"""A site's monthly report, for a signed-in person."""

import asyncio

from aiohttp import web
from multidict import MultiDict

from gateway.common.errors import GatewayError
from gateway.oauth.problems import Problem
from gateway.pages.context import SitePageContext
from gateway.pages.views import report_files
from gateway.pages.views.report import Reports, parse_month


class ReportPage:
    def __init__(self, reports: Reports) -> None:
        self._reports = reports

    async def show(self, context: SitePageContext, query: MultiDict[str]) -> web.Response:
        if "month" not in query:
            return await context.page("portal/report.html", months=self._reports.months())
        try:
            month = parse_month(query["month"])
        except ValueError:
            return context.refusal(Problem("bad_form"))
        try:
            report = await self._reports.make(context.caller.site, month, context.caller)
        except GatewayError as error:
            return context.refusal(Problem.of(error, context.caller.site))
        return await asyncio.to_thread(report_files.as_response, report, query.get("format"))
