"""What a sign-in is for, and the grant that comes of it."""

from dataclasses import dataclass

from gateway.common import clock
from gateway.common.levels import Level
from gateway.store import grants
from gateway.store.grants import StoredGrant
from gateway.wordpress.site import Site
from gateway.wordpress.users import User


@dataclass(frozen=True)
class GrantRequest:
    issuer: str
    resource: str
    client_id: str
    client_name: str
    level: Level
    admits_reviewers: bool = False  # Also those whose role may not connect a client.
    kind: str = grants.SITE

    def grant(self, grant_id: str, user: User, site: Site | None) -> StoredGrant:
        """Not stored yet, and expired: the caller adds it together with its code or its lifetime."""
        now = clock.now()
        return StoredGrant(
            id=grant_id,
            issuer=self.issuer,
            resource=self.resource,
            site_id=site.id if site else "",
            site_url=site.url if site else "",
            user_id=user.id,
            login=user.login,
            email=user.email,
            roles=user.roles,
            client_id=self.client_id,
            client_name=self.client_name,
            access=str(self.level),
            created_at=now,
            expires_at=now,
            redeemed=False,
            kind=self.kind,
        )
