"""The pages that a WooCommerce shop cannot do without."""

import re

from gateway.sdk import (
    Item,
    Message,
    PostFields,
    Purpose,
    dicts_in,
    get_if_allowed,
    public_page,
)

_PAGES = {"shop": "shop", "cart": "cart", "checkout": "checkout", "myaccount": "account", "terms": "terms"}
_PURPOSES = {
    "shop": Message("shop's shop page"),
    "cart": Message("shop's cart page"),
    "checkout": Message("shop's checkout page"),
    "account": Message("shop's account page"),
    "terms": Message("shop's terms page"),
}
_IN_CONTENT = re.compile(r"\[woocommerce_(?:my_)?(cart|checkout|account)\b|wp:woocommerce/(cart|checkout)\s")
_IN_BODY_CLASS = re.compile(rb"<body[^>]*[\"' ]woocommerce-(shop|cart|checkout|account)[\"' ]")


class ShopPages(PostFields):
    post_types = ("page",)
    is_in_meta = True

    async def purpose_of(self, page: Item) -> Purpose | None:
        groups = [
            await get_if_allowed(self.client.rest, f"wc/v3/settings/{group}", {"_fields": "id,value"})
            for group in ("advanced", "products")
        ]
        if None in groups:
            name = await self._as_it_shows(page)
        else:
            chosen = {each.get("id"): str(each.get("value")) for group in groups for each in dicts_in(group)}
            ids = {chosen.get(f"woocommerce_{key}_page_id"): name for key, name in _PAGES.items()}
            name = ids.get(str(page.id))
        hint = "First choose another one in WooCommerce's settings, in wp-admin."
        return Purpose(_PURPOSES[name], hint) if name else None

    async def _as_it_shows(self, page: Item) -> str | None:
        """An editor may unpublish these pages, but may not read the settings that name them."""
        if found := _IN_CONTENT.search(page.state.get("content", "")):
            return found[1] or found[2]
        if page.state["status"] != "publish":
            return None
        marked = _IN_BODY_CLASS.search((await public_page.fetch(self.client, page.link)).reply.body)
        return marked[1].decode() if marked else None
