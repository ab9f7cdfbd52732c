"""A person's visit to a site's approval screen, authorize-application.php, and the record of it.

The record stays after the browser has returned, so that Back and reload get true answers. A visit to the
staff's provider has one too.
"""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection
from yarl import URL

from gateway.access.fleet import Fleet
from gateway.common import clock, integrations
from gateway.common.text import digest
from gateway.common.translation import translated
from gateway.config import values
from gateway.oauth.attempt import LIFETIME, Attempt
from gateway.oauth.problems import Problem
from gateway.store import anonymous, grants, passwords
from gateway.store.passwords import StoredPassword
from gateway.wordpress import facts
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.rest import RestClient, RestRefused
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within
from gateway.wordpress.users import APP_ID

_SCREEN = "/wp-admin/authorize-application.php"
_INDEX_SECONDS = 15
MAX_RETURNS = 10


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
    """Whether a returning password is from this site.

    A hostile site could bounce the browser to another site's approval screen, to be handed that password.
    """
    try:
        return len(claimed) == 1 and values.site_url(claimed[0]) in (
            site.url,
            site.config.wordpress_url,
            wordpress_url,
        )
    except ValueError:
        return False


class ApprovalKey(NamedTuple):
    state_hash: str
    browser_hashes: list[str]
    issuer: str


@dataclass
class ApprovalRecord:
    attempt: Attempt
    state: Literal["open", "taken", "declined"] = "open"
    grant_id: str = ""
    # By the hash of each password that came back: the problem that it met, if any.
    returns: dict[str, dict[str, Any]] = field(default_factory=dict)
    asked: dict[str, Any] = field(default_factory=dict)  # What a provider's answer is checked against.


def add(connection: Connection, state: str, browser: str, issuer: str, record: ApprovalRecord) -> None:
    """The attempt's time starts again, since the person now has to log in."""
    record = replace(record, attempt=replace(record.attempt, expires_at=clock.now() + LIFETIME))
    anonymous.add_sign_in(connection, digest(state), digest(browser), issuer, _as_stored(record))


def get(connection: Connection, key: ApprovalKey, lock: bool = False) -> ApprovalRecord | None:
    details = anonymous.get_sign_in(connection, *key, lock=lock)
    if details is None:
        return None
    progress = details.pop("progress", {})
    return ApprovalRecord(Attempt.from_stored(details), **progress)


def take(
    connection: Connection, key: ApprovalKey, password_hash: str, password: StoredPassword
) -> bool | None:
    """Stores the password in the same transaction, so that no crash comes between the two.

    True if it may finish the sign-in, False if it is only to be deleted, and None if it was not stored.
    """
    record = get(connection, key, lock=True)
    if record is None or password_hash in record.returns or len(record.returns) >= MAX_RETURNS:
        return None
    passwords.add(connection, password)
    record.returns[password_hash] = {}
    was_open = record.state == "open"
    if was_open:
        record.state = "taken"
    _save(connection, key, record)
    return was_open


def take_once(connection: Connection, key: ApprovalKey) -> bool:
    """True for a provider's first return only."""
    record = get(connection, key, lock=True)
    if record is None or record.state != "open":
        return False
    _save(connection, key, replace(record, state="taken", asked={}))
    return True


def decline(connection: Connection, key: ApprovalKey) -> None:
    if (record := get(connection, key, lock=True)) and record.state == "open":
        record.state = "declined"
        _save(connection, key, record)


def note_grant(connection: Connection, key: ApprovalKey, grant_id: str) -> None:
    if record := get(connection, key, lock=True):
        record.grant_id = grant_id
        _save(connection, key, record)


def note_problem(
    connection: Connection, key: ApprovalKey, password_hash: str, problem: dict[str, Any], reopen: bool
) -> None:
    if record := get(connection, key, lock=True):
        record.returns[password_hash] = problem
        if reopen:
            record.state = "open"
        _save(connection, key, record)


def outcome(connection: Connection, key: ApprovalKey) -> Literal["connected", "declined", "unfinished"]:
    record = get(connection, key)
    if record and record.state == "declined":
        return "declined"
    grant = grants.get(connection, record.grant_id) if record else None
    return "connected" if grant and grant.redeemed else "unfinished"


def _save(connection: Connection, key: ApprovalKey, record: ApprovalRecord) -> None:
    anonymous.change_sign_in(connection, key.state_hash, _as_stored(record))


def _as_stored(record: ApprovalRecord) -> dict[str, Any]:
    progress = asdict(record)
    attempt: dict[str, Any] = progress.pop("attempt")
    return attempt | {"progress": progress}
