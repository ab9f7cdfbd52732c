"""One request to the console: what it asks for, and the frame around its answer."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from aiohttp import web

from gateway.web.frame import Frame, Tab
from gateway.web.requests import BadRequest
from gateway.web.responses import page

_TABS = (
    ("Sites", "/"),
    ("Changes", "/changes"),
    ("Activity", "/activity"),
    ("People", "/people"),
    ("Plugins", "/plugins"),
)


@dataclass
class ConsolePageContext:
    path: str
    query: dict[str, str]
    form_token: str

    def text(self, name: str) -> str | None:
        return self.query.get(name, "").strip() or None

    def period(self) -> tuple[float, float | None]:
        """From the start of the day `since` to the end of the day `until`, in UTC."""
        since, until = self._day("since"), self._day("until")
        return since or 0, until + 86400 if until is not None else None

    def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        section = "/" + self.path.split("/")[1].replace("sites", "")
        tabs = [Tab(label, href, href == section) for label, href in _TABS]
        frame = Frame("lit-gateway", tabs, form_token=self.form_token)
        return page(f"console/{template}", status=status, frame=frame, query=self.query, **values)

    def notice(self, message: str, status: int) -> web.Response:
        return self.page("notice.html", status, message=message)

    def _day(self, name: str) -> float | None:
        try:
            typed = self.text(name)
            return datetime.combine(date.fromisoformat(typed), time(), UTC).timestamp() if typed else None
        except ValueError:
            raise BadRequest(f"`{name}` takes a date such as 2026-03-31.") from None
