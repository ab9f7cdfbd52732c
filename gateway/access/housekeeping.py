"""Ends what has expired and forgets what is past its retention."""

from gateway.common import clock
from gateway.config.models import Config
from gateway.store import anonymous, audit, changes, grants, rollouts, site_checks
from gateway.store.store import Store


async def end_expired_grants(store: Store) -> None:
    for grant_id in await store.read(grants.expired):
        await store.write(grants.end_if_expired, grant_id)


async def forget_old_records(store: Store, config: Config) -> None:
    now = clock.now()
    await store.write(anonymous.sweep)
    while await store.write(changes.forget, now - config.undo_retention, now - config.audit_retention):
        pass
    await store.write(
        grants.forget_refresh_tokens, now - config.oauth.refresh_ttl - config.oauth.refresh_grace
    )
    await store.write(site_checks.forget, now - config.audit_retention)
    await store.write(rollouts.forget, now - config.audit_retention)
    while await store.write(audit.forget, now - config.audit_retention):
        pass
