"""Which site a person means by the address that they typed."""

import re
from collections.abc import Sequence

from gateway.access.issuers import Issuer
from gateway.common.text import visible
from gateway.config import values
from gateway.wordpress.site import Site


def site_at(sites: Sequence[Site], issuer: Issuer, typed: str) -> Site | None:
    """Takes a site's id, any page of the site, or any of its pages on the gateway."""
    typed = visible(typed).lower()
    try:
        address = _bare(values.site_url(re.split("[?#]", typed)[0].removeprefix("http://")))
    except ValueError:
        return None
    matches = [
        (len(base), site)
        for site in sites
        for base in (_bare(site.url), _bare(f"{issuer.url}/sites/{site.id}"))
        if address.startswith(base) or address == f"{site.id}/"
    ]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def _bare(url: str) -> str:
    return url.partition("://")[2].removeprefix("www.").lower() + "/"
