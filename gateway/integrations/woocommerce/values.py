"""The types of the values that products, variations, sales and coupons share."""

import html
import re
from dataclasses import dataclass
from typing import Any

from gateway.sdk import (
    Collection,
    Date,
    Given,
    Mark,
    Money,
    Reference,
    SiteClient,
    as_text,
    dig,
    get_if_allowed,
    planned,
    printable,
)

RULE = "lit/edit-prices"
UPDATE_ABILITY = "woocommerce/product-update"  # Whoever denies it does not want products edited.
PRODUCTS = "wc/v3/products"
_CURRENCY = "wc/v3/data/currencies/current"
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Price(Money):
    async def currency(self, client: SiteClient) -> list[str]:
        # It is cached, because a change of many prices asks once for each price.
        currency = await client.cached("woocommerce currency", lambda fresh: fresh.rest.get(_CURRENCY))
        return [html.unescape(as_text(dig(currency, key))) for key in ("code", "symbol")]


@dataclass(frozen=True)
class Moment(Date):
    """Empty for none. A day alone counts whole, as it does for the person who says "until Sunday"."""

    is_end: bool

    def read(self, stored: Any) -> str:
        return as_text(stored)

    async def parse(self, value: Any, given: Given) -> str:
        if value in (None, ""):
            return ""
        typed = as_text(value).strip()
        time = " 23:59:59" if self.is_end else " 00:00:00"
        return await super().parse(typed + time if _DAY.fullmatch(typed) else typed, given)

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return []


@dataclass(frozen=True)
class Product(Reference):
    route: str = "wp/v2/product"

    async def parse(self, value: Any, given: Given) -> Any:
        """WooCommerce takes any number, and a coupon for a product that is not there never applies."""
        number = await super().parse(value, given)
        if not planned.item(number, "product") and not (
            number and await get_if_allowed(given.client.rest, f"{PRODUCTS}/{number}", {"_fields": "id"})
        ):
            raise given.invalid(f"{number} is no product", "Take its id from lit-content-search.")
        return number


@dataclass(frozen=True)
class Category(Reference):
    """Given by its id, name or slug."""

    route: str = "wp/v2/product_cat"

    async def parse(self, value: Any, given: Given) -> Any:
        if new := planned.item(value, "term:product_cat"):
            return new.id
        listed = await Collection(given.client.rest, self.route, {"_fields": "id,name,slug"}).all()
        terms, wanted = listed.required("the product categories"), str(value).strip().casefold()
        named = [each for each in terms if html.unescape(as_text(each.get("name"))).casefold() == wanted]
        others = [each for each in terms if wanted in (str(each["id"]), each.get("slug"))]
        found = (others if type(value) is int else named or others) if wanted else []
        if len(found) == 1:
            return found[0]["id"]
        offered = ", ".join(
            f"{html.unescape(as_text(each.get('name')))} ({each['id']})" for each in found or terms
        )
        problem = "names several product categories" if found else "is no product category"
        raise given.invalid(problem, f"Give the id of one of: {printable(offered, 1500)}")
