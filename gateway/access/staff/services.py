"""The staff's services, built together."""

from gateway.access.fleet import Fleet
from gateway.access.grants import Grants
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.roles import RoleGate
from gateway.access.staff.account_manager import AccountManager
from gateway.access.staff.admission import Admission
from gateway.access.staff.connections import Connections
from gateway.access.staff.enrolment import Enrolments
from gateway.access.staff.inventory import Inventories
from gateway.access.staff.roster import Roster
from gateway.access.staff.site_grants import SiteGrants
from gateway.access.staff.trouble import Troubles
from gateway.access.tokens import Tokens
from gateway.store.store import Store


class Staff:
    def __init__(
        self,
        store: Store,
        fleet: Fleet,
        tokens: Tokens,
        active_grants: Grants,
        roles: RoleGate,
        deleter: PasswordDeleter,
    ) -> None:
        self.admission = Admission(store, fleet, deleter)
        self.connections = Connections(store, fleet, tokens, active_grants, roles)
        self.enrolments = Enrolments(store, fleet, active_grants, roles, deleter)
        self.account_manager = AccountManager(store, fleet, self.connections, self.enrolments, deleter)
        self.site_grants = SiteGrants(
            store, fleet, active_grants, self.connections, self.enrolments, self.account_manager, deleter
        )
        self.inventories = Inventories(store, self.enrolments)
        self.troubles = Troubles(store, fleet, self.enrolments)
        self.roster = Roster(store, fleet, tokens, self.account_manager, deleter)
        active_grants.resolve_members = self.site_grants.resolve

    async def close(self) -> None:
        for each in (self.account_manager, self.connections, self.inventories):
            await each.close()
