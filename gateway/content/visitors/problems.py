"""What is wrong with a page that a visitor gets."""

from enum import StrEnum
from typing import NamedTuple

from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.content.public_page import LONGEST, MOST_REDIRECTS, Page
from gateway.markup.web_page import WebPage
from gateway.wordpress import php

_HARMLESS = ("Warning", "Notice", "Deprecated")  # PHP goes on after these.


class Sort(StrEnum):
    BROKEN_LINK = "broken_link"
    BROKEN_IMAGE = "broken_image"
    PHP_ERROR = "php_error"
    MIXED_CONTENT = "mixed_content"


class Problem(NamedTuple):
    kind: Sort
    url: str
    found_on: str
    detail: str = ""

    def as_json(self) -> Json:
        return {name: printable(value, 300) for name, value in self._asdict().items() if value}


def fatal_error(page: Page, parsed: WebPage, longest: int = LONGEST) -> str | None:
    """WordPress also shows its error page to refuse, or for maintenance, and then has another status."""
    status, message = page.reply.status, parsed.php_error
    if message and not message.startswith(_HARMLESS) and status in (200, 500):
        return printable(php.scrub(message), 300)
    if status == 500:
        return Message("The site answered with status {status}.", status=status)
    is_html = "html" in page.reply.headers.get("Content-Type", "")
    is_whole = status == 200 and is_html and len(page.reply.body) < longest
    if is_whole and (parsed.is_cut_off or not parsed.markup.strip()):
        return Message("The page breaks off before its end, as it does after a fatal error in PHP.")
    return None


def of_page(page: Page, parsed: WebPage, found_on: str, longest: int = LONGEST) -> list[Problem]:
    """Those that take no further request."""
    url, found = str(page.url), []
    notice = parsed.php_error if page.reply.status == 200 else None
    if error := fatal_error(page, parsed, longest) or (notice and php.scrub(notice)):
        found.append(Problem(Sort.PHP_ERROR, url, found_on, error))
    if page.url.scheme == "https":
        loaded = (each.url for each in parsed.addresses if each.is_loaded)
        insecure = dict.fromkeys(each for each in loaded if each.lower().startswith("http://"))
        found += (Problem(Sort.MIXED_CONTENT, each, url) for each in insecure)
    return found


def why_broken(page: Page, is_picture: bool) -> str | None:
    """What is closed to visitors or to robots is not broken."""
    if len(page.redirects) > MOST_REDIRECTS:
        return "It redirects without end."
    if page.reply.status in (400, 404, 410) or (page.reply.status == 500 and is_picture):
        return f"Status {page.reply.status}."
    return (
        "It gives a web page, not a picture."
        if is_picture and page.reply.status == 200 and page.is_web_page
        else None
    )
