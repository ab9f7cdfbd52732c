"""JSON and page responses, with their security headers."""

import base64
import functools
import hashlib
import mimetypes
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import orjson
from aiohttp import web
from multidict import CIMultiDict

from gateway.common import clock, wording
from gateway.common.messages import in_language
from gateway.common.translation import catalog
from gateway.web import labels

_TEMPLATES = Path(__file__).parents[1] / "pages" / "templates"
_PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",  # Addresses hold codes and passwords (RFC 9700, 4.2).
    "X-Content-Type-Options": "nosniff",
}
_JSON_HEADERS = CIMultiDict({"Content-Type": "application/json", "Cache-Control": "no-store"})


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    response = web.Response(body=orjson.dumps(value), status=status, headers=_JSON_HEADERS)
    if headers:
        response.headers.update(headers)
    return response


def page(
    template: str, language: str = "en", status: int = 200, script: str = "", images: str = "", **values: Any
) -> web.Response:
    """`script` names a file in pages/templates that only adds comfort. `images` lists CSP sources for pictures."""
    style, style_source = _inline("style.css")
    code, code_source = _inline(script) if script else ("", "")
    body = _templates(language).get_template(template).render(style=style, script=code, **values)
    allowed = {
        "style-src": style_source,
        "script-src": code_source,
        "img-src": images,
        "connect-src": script and "'self'",
    }
    # form-action is left out: Chromium applies it to every redirect after a form, which breaks the Approve button.
    policy = "".join(f"{name} {sources}; " for name, sources in allowed.items() if sources)
    headers = _PRIVATE | {
        "Content-Security-Policy": f"default-src 'none'; {policy}frame-ancestors 'none'; base-uri 'none'",
        "X-Frame-Options": "DENY",  # RFC 6749, 10.13
    }
    return web.Response(text=body, status=status, content_type="text/html", headers=headers)


def compile_ahead(*templates: str) -> None:
    """In English. Otherwise their first view pays for it."""
    for name in templates:
        _templates("en").get_template(name)


@functools.cache
def _templates(language: str) -> jinja2.Environment:
    """Each language has its own environment, so that imported macros translate without the page's context."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["ext.i18n.trimmed"] = True
    templates.install_gettext_translations(catalog(language), newstyle=True)  # type: ignore[attr-defined]
    templates.filters |= {
        "iso": clock.iso,
        "counted": wording.count,
        "ago": lambda moment: wording.ago(clock.now() - moment),
        "day_and_time": wording.day_and_time,
        "in_language": lambda text: in_language(text, language),
    }
    templates.globals |= {"labels": labels, "language": language}
    return templates


@functools.cache
def _inline(name: str) -> tuple[str, str]:
    """A file's text, and the CSP source that admits it."""
    text = (_TEMPLATES / name).read_text()
    return text, f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def file_response(data: bytes, name: str) -> web.Response:
    """Somebody else's file, which must never run on our origin. All but plain pictures are downloads."""
    kind = mimetypes.guess_type(name)[0] or ""
    is_picture = kind in ("image/png", "image/jpeg", "image/gif", "image/webp", "image/avif")
    headers = _PRIVATE | {
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Content-Disposition": f"{'inline' if is_picture else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}",
    }
    return web.Response(
        body=data, content_type=kind if is_picture else "application/octet-stream", headers=headers
    )


def see_other(location: str) -> web.Response:
    """The status is 303, because a 307 would repeat the form's POST at the client (RFC 9700, 4.12)."""
    return web.Response(status=303, headers={"Location": location, **_PRIVATE})
