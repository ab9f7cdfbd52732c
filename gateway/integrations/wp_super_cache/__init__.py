"""WP Super Cache. It refreshes a post that is saved, but not the pages that show a menu, a widget or a setting."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from gateway.sdk import Integration, Json, Message, PageCache, RestRefused, SiteClient

_NAMESPACE = "wp-super-cache/v1"


class SuperCache(PageCache):
    name = "WP Super Cache"
    advice = Message("An administrator can clear it under Settings > WP Super Cache, with Delete Cache.")

    async def clear(self, client: SiteClient, urls: Sequence[str] | None) -> list[str]:
        # It keeps pages in folders by host and path, so an address with a query takes clearing all of them.
        pages = [urlsplit(each) for each in urls or ()]
        is_narrow = pages and not any(each.query for each in pages)
        bodies: list[Json] = (
            [{"url": f"{each.hostname}{each.path}"} for each in pages]
            if is_narrow
            else [{"delete_cache": True}]
        )
        try:
            for body in bodies:
                await client.rest.write("POST", f"{_NAMESPACE}/cache", body)
        except RestRefused as refusal:
            if refusal.status != 403:
                raise
            return []
        return [self.name]


integration = Integration(title="WP Super Cache", namespace=_NAMESPACE, page_caches=[SuperCache()])
