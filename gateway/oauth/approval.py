"""The trip to a site's authorize-application.php, and which site a returning password is from."""

from yarl import URL

from gateway.access.fleet import Fleet
from gateway.common import integrations
from gateway.common.translation import translated
from gateway.config import values
from gateway.oauth.problems import Problem
from gateway.wordpress import facts
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.rest import RestClient, RestRefused
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within
from gateway.wordpress.users import APP_ID

_SCREEN = "/wp-admin/authorize-application.php"
_INDEX_SECONDS = 15


async def locate(fleet: Fleet, site: Site) -> tuple[str, URL]:
    """The site's WordPress address and its approval screen. Both are the site's word, so both are checked."""
    try:
        async with within(_INDEX_SECONDS):
            index = await facts.read_index(RestClient(site, None))
    except (LoginRefused, RestRefused):  # REST is for logged-in users only.
        address = site.config.wordpress_url or site.url
        return address, URL(address + _SCREEN, encoded=True)
    if not index.approval_url:
        advice = (
            translated(each, site.config.language)
            for each in integrations.advice_on("application_passwords_off")
        )
        raise Problem("passwords_off", 502, values={"advice": " ".join(advice)}, site=site)
    screen = index.approval_url.partition("?")[0]
    if not fleet.owns(site, screen):
        raise Problem("other_address", 502, site=site)
    # A WordPress address that is not this site's is not accepted at the callback either.
    address = values.site_url(index.wordpress_url) if fleet.owns(site, index.wordpress_url) else site.url
    return address, URL(screen)


def approval_url(screen: URL, password_name: str, callback: str, state: str) -> str:
    # WordPress has no state parameter, and appends to success_url as a string.
    return str(
        screen.with_query(app_name=password_name, app_id=APP_ID, success_url=f"{callback}?state={state}")
    )


def is_from(site: Site, wordpress_url: str, claimed: list[str]) -> bool:
    """A hostile site could bounce the browser to another site's approval screen, to be handed that password."""
    try:
        return len(claimed) == 1 and values.site_url(claimed[0]) in (
            site.url,
            site.config.wordpress_url,
            wordpress_url,
        )
    except ValueError:
        return False
