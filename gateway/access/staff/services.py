"""The staff's services, built together."""

from gateway.access.fleet import Fleet
from gateway.access.grants import Grants
from gateway.access.revoker import PasswordRevoker
from gateway.access.roles import RoleGate
from gateway.access.staff.acting import Acting
from gateway.access.staff.admission import Admission
from gateway.access.staff.connections import Connections
from gateway.access.staff.enrolment import Enrolments
from gateway.access.staff.inventory import Inventories
from gateway.access.staff.roster import Roster
from gateway.access.staff.upkeep import Upkeep
from gateway.access.tokens import Tokens
from gateway.store.store import Store


class Staff:
    def __init__(
        self,
        store: Store,
        fleet: Fleet,
        tokens: Tokens,
        live: Grants,
        roles: RoleGate,
        revoker: PasswordRevoker,
    ) -> None:
        self.admission = Admission(store, fleet, live, revoker)
        self.connections = Connections(store, fleet, tokens, live, roles)
        self.enrolments = Enrolments(store, fleet, live, roles, revoker)
        self.upkeep = Upkeep(store, fleet, self.connections, self.enrolments, revoker)
        self.acting = Acting(store, fleet, live, self.connections, self.enrolments, self.upkeep, revoker)
        self.inventories = Inventories(store, self.enrolments)
        self.roster = Roster(store, fleet, tokens, self.upkeep, revoker)
        live.resolve_members = self.acting.resolve

    async def close(self) -> None:
        for each in (self.upkeep, self.connections, self.inventories):
            await each.close()
