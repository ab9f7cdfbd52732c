"""A report as one HTML file, or as CSV, in the site's language."""

import csv
import io
from collections.abc import Iterator

from aiohttp import web

from gateway.common.spreadsheet import inert
from gateway.common.text import printable
from gateway.ops.report import Report
from gateway.web import labels
from gateway.web.change_brief import BriefItem
from gateway.web.responses import file_response, page, texts

_COLUMNS = (
    "time",
    "title",
    "type",
    "link",
    "state",
    "user",
    "client",
    "approved_by",
    "reason",
    "what",
    "change",
)
_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


def as_html(report: Report) -> str:
    return page("report.html", report.site.config.language, report=report).text or ""


def as_csv(report: Report) -> str:
    """One row per item. The byte order mark makes Excel read it as UTF-8."""
    t, out = texts(report.site.config.language), io.StringIO()
    writer = csv.writer(out)
    writer.writerow(t["report"]["columns"][name] for name in _COLUMNS)
    for entry in report.entries:
        change = entry.change
        for item in entry.items:
            edit = item.edit
            cells = (
                f"{entry.at:%Y-%m-%d %H:%M %Z}",
                edit.title,
                labels.of_type(edit.type, report.site.config.language),
                item.link,
                t["change"]["states"][edit.state],
                *(change.login, change.client, change.decided_by, entry.reason),
                " | ".join(_differences(item, report.site.config.language)),
                change.id,
            )
            writer.writerow(inert(printable(cell, 30_000)) for cell in cells)
    return "\ufeff" + out.getvalue()


def as_response(report: Report, kind: str | None) -> web.Response:
    """`kind` is csv or html for a download, or else the page is shown."""
    if kind not in ("csv", "html"):
        return page("report.html", report.site.config.language, report=report)
    body = as_csv(report) if kind == "csv" else as_html(report)
    return file_response(body.encode(), f"{report.site.id}-{report.month:%Y-%m}.{kind}")


def _differences(item: BriefItem, language: str) -> Iterator[str]:
    t = texts(language)
    words = t["change"]
    if item.edit.action == "create":
        yield f"{words['new']} {item.file}".strip()
    for field in item.fields:
        name = labels.of_field(field.label, field.of, language)
        values = labels.of_choices(field.choices, language)
        for passage in field.words:
            yield f"{name}: " + "".join(_MARKS[kind].format(values.get(text, text)) for kind, text in passage)
        for thing in field.unseen:
            yield f"{words['sorts'][thing.sort]}: {_MARKS[thing.change].format(thing.detail)}"
        if field.is_markup_only:
            yield f"{name}: {t['report']['markup_only']}"
        if field.left_out:
            yield words["and_more"].format(count=field.left_out)
