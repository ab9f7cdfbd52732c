"""A report as one HTML file, or as CSV, in the site's language."""

import base64
import csv
import io
import mimetypes
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from aiohttp import web
from babel import dates

from gateway.changes.change import Change, Edit
from gateway.common.jsonio import as_text
from gateway.common.messages import in_language
from gateway.common.spreadsheet import inert
from gateway.common.text import printable
from gateway.common.translation import _, translated
from gateway.content.visitors.inspection import Health
from gateway.pages.views.items import ItemView
from gateway.pages.views.report import CAVEATS, Report
from gateway.web import labels
from gateway.web.responses import file_response, page

_COLUMNS = (
    *(_("Time"), _("Title"), _("Type"), _("Link"), _("State"), _("Person"), _("Assistant")),
    *(_("Approved by"), _("Reason"), _("What changed"), _("Change")),
)


def as_html(report: Report) -> str:
    return _page(report).text or ""


def as_csv(report: Report) -> str:
    """One row per item, also for those that were undone. The byte order mark makes Excel read it as UTF-8."""
    language, out = report.site.config.language, io.StringIO()
    writer = csv.writer(out)
    writer.writerow(translated(name, language) for name in _COLUMNS)

    def write(change: Change, at: datetime, edit: Edit, link: str, reason: str, what: list[str]) -> None:
        cells = (
            f"{at:%Y-%m-%d %H:%M %Z}",
            labels.of_item(edit, language),
            labels.of_type(edit.type, language, edit.type_label),
            link,
            labels.of_state(edit.state, language),
            *(change.login, change.client, change.decided_by, reason),
            " | ".join(what),
            change.id,
        )
        writer.writerow(inert(printable(cell, 30_000)) for cell in cells)

    for entry in report.entries:
        change = entry.change
        for item in entry.items:
            what = [*_unseen(change, language), *_differences(item, bool(change.undoes), language)]
            write(change, entry.at, item.edit, item.link, entry.reason, what)
    for change, at, edit, trial in report.failed_updates:
        what = [f"{trial.old} → {trial.new}", translated(_("This update was taken back"), language)]
        what += (in_language(each.as_message(), language) for each in trial.those(Health.BROKEN))
        write(change, at, edit, "", "", what)
    return "\ufeff" + out.getvalue()


def as_response(report: Report, kind: str | None) -> web.Response:
    """`kind` is csv or html for a download, or else the page is shown."""
    if kind not in ("csv", "html"):
        return _page(report)
    body = as_csv(report) if kind == "csv" else as_html(report)
    return file_response(body.encode(), f"{report.site.id}-{report.month:%Y-%m}.{kind}")


def _page(report: Report) -> web.Response:
    language = report.site.config.language
    return page(
        "report.html",
        language,
        images="data:",
        report=report,
        logo=_embedded(report.agency.logo),
        caveats=[translated(text, language) for name, text in CAVEATS.items() if name in report.caveats],
        dated=partial(dates.format_date, locale=language),
    )


def _embedded(picture: Path | None) -> str:
    """The report is one file, which is mailed and must load nothing."""
    if picture is None or not picture.is_file():
        return ""
    kind = mimetypes.guess_type(picture)[0] or "image/webp"
    return f"data:{kind};base64,{base64.b64encode(picture.read_bytes()).decode()}"


def _unseen(change: Change, language: str) -> Iterator[str]:
    if change.unseen_at and (visitors := change.visitors_get):
        yield translated(
            _("Overwritten") if visitors.was_overwritten else _("Not seen by visitors"), language
        )


def _differences(item: ItemView, is_undo: bool, language: str) -> Iterator[str]:
    say = partial(translated, language=language)
    done = {"removed": say(_("Removed")), "added": say(_("Added"))}
    if is_undo:
        yield say(_("It takes back an earlier change."))
    if item.edit.action == "create":
        yield f"{say(_('New'))} {as_text(item.upload.get('name'))}".strip()
    for field in item.fields:
        if whole := field.whole:
            yield f"{field.label}: " + " → ".join(filter(None, (whole.old, whole.new)))
        for passage in field.words:
            old, new = (
                "".join(text for kind, text in passage if kind != other) for other in ("added", "removed")
            )
            if old and new:
                yield f"{field.label}: {old}" + (f" → {new}" if new != old else "")
            else:
                yield f"{field.label} ({done['added' if new else 'removed']}): {old}{new}"
        for thing in field.unseen:
            yield f"{thing.name} ({done[thing.change]}): {thing.detail}"
        if not (field.whole or field.words or field.unseen):
            yield f"{field.label}: {say(_('Only the layout or formatting changed.'))}"
        if field.left_out:
            yield say(_("and %(count)s more")) % {"count": field.left_out}
