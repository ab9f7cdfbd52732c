"""What a visitor gets while WordPress does not answer."""

from aiohttp import web

from gateway.web.responses import json_response, page, texts
from gateway.wordpress.site import Site


def response(request: web.BaseRequest, site: Site, status: int) -> web.Response:
    language = site.config.language
    if _wants_json(request):
        message = texts(language)["outage"]["text"]
        reply = json_response(
            {"code": "site_unavailable", "message": message, "data": {"status": status}}, status
        )
    else:
        reply = page("outage.html", language, status, name=site.name)
    reply.headers["Retry-After"] = "30"
    return reply


def _wants_json(request: web.BaseRequest) -> bool:
    is_api = "/wp-json/" in f"{request.path}/" or "rest_route" in request.query or "wc-ajax" in request.query
    return is_api or request.headers.get("Accept", "").startswith("application/json")
