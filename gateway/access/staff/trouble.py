"""What keeps the staff's accounts from being as the config wants them."""

from dataclasses import dataclass

from gateway.access.fleet import Fleet
from gateway.access.staff.enrolment import Enrolments
from gateway.store import members
from gateway.store.members import MadeAccount
from gateway.store.store import Store


@dataclass(frozen=True)
class Trouble:
    unenrolled: list[str]  # The ids of sites that have to be enrolled again.
    unsettled: list[MadeAccount]  # These still have a role that they should lose or change.


class Troubles:
    def __init__(self, store: Store, fleet: Fleet, enrolments: Enrolments) -> None:
        self._store = store
        self._fleet = fleet
        self._enrolments = enrolments

    async def find(self, site_id: str | None = None) -> Trouble:
        enrolled = await self._enrolments.by_site(site_id)
        refused = {name for name, grant in enrolled.items() if not self._enrolments.works(grant)}
        # A site that has no accounts needs no enrolment.
        missing = await self._store.read(members.sites_with_open_accounts, site_id) - enrolled.keys()
        unenrolled = sorted((refused | missing) & self._fleet.enabled.keys())
        return Trouble(unenrolled, await self._store.read(members.unsettled_accounts, site_id))
