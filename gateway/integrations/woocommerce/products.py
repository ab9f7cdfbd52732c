"""A product's prices and stock, and its variations'. WooCommerce answers 200 to values that it ignores or mangles."""

import contextlib
import html
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gateway.sdk import (
    EDIT,
    PAGE,
    Choice,
    Collection,
    Field,
    Fields,
    Flag,
    Integer,
    Item,
    Json,
    Markup,
    Money,
    Post,
    PostFields,
    RestRefused,
    SiteClient,
    Step,
    Text,
    _,
    as_text,
    dicts_in,
    dig,
    gather_limited,
    get_if_allowed,
    invalid,
    markup_filter,
    texts_in,
    trash,
    within,
)

SHOP = "shop."  # Then the field, or `variations.<id>.` and the field.
_PRODUCTS = "wc/v3/products"
_PRICES = ("regular_price", "sale_price")
_STOCK = ("manage_stock", "stock_quantity", "stock_status")
_STATUSES = {"instock": _("In stock"), "outofstock": _("Out of stock"), "onbackorder": _("On backorder")}


class Price(Money):
    async def currency(self, client: SiteClient) -> list[str]:
        currency = await client.rest.get("wc/v3/data/currencies/current")
        return [html.unescape(as_text(dig(currency, key))) for key in ("code", "symbol")]


# As a product or variation has them in WooCommerce's own routes. `_field` puts one into a post.
_VALUES = Fields.of(
    [
        Field("regular_price", Price(), _("Price"), changes_too=_PRICES),
        Field("sale_price", Price(), _("Sale price")),
        Field("manage_stock", Flag(), _("Stock is counted"), changes_too=_STOCK),
        Field(
            "stock_quantity", Integer(may_be_none=True), _("Quantity in stock"), changes_too=["stock_status"]
        ),
        Field("stock_status", Choice(_STATUSES), _("Availability")),
        Field("description", Markup(), _("Description")),
        Field("purchase_note", Markup(), _("Note after a purchase")),
        Field("button_text", Text(), _("Button")),
        Field("external_url", Text(), _("Link")),
        # Changing one of these can part a variation from its product, or a product from the stock.
        Field("sku", Text(), _("Article number"), is_read_only=True),
        Field("attributes", Text(), _("Attributes"), is_read_only=True),
    ]
)
_READ: Json = EDIT | {
    "_fields": ",".join(["id,type,variations,on_sale,date_on_sale_from,date_on_sale_to", *_VALUES])
}


class Products(PostFields):
    post_types = ("product",)

    async def read(self, posts: list[Post]) -> None:
        products: dict[Any, Json] = {}
        for status, is_trash in (("any", False), ("trash", True)):
            ids = [post.id for post in posts if (post.state["status"] == "trash") == is_trash]
            with contextlib.suppress(RestRefused):
                listed = await Collection(self.client.rest, _PRODUCTS, _READ | {"status": status}).these(ids)
                products |= {each["id"]: each for each in listed}
        for post in (post for post in posts if post.id not in products):
            post.note_unsearched("only prices and variations, which WooCommerce does not give this account")
        found = [(post, products[post.id]) for post in posts if post.id in products]
        await gather_limited(4, [partial(self._read_product, *each) for each in found])

    async def fields_of_new(self, names: Sequence[str]) -> list[Field]:
        return [_field(name) for name in (*_PRICES, *_STOCK)]

    async def check(self, step: Step) -> list[str]:
        if step.current:
            await self._check_trash(step, step.current)
        texts = [
            value
            for key, value in within(step.values, SHOP).items()
            if isinstance(_VALUES[_name(key)].type, Text)
        ]
        if lost := await markup_filter.would_lose(self.client, {"content": "\n".join(texts)}):
            raise invalid("fields", f"WooCommerce would strip markup from this text: {', '.join(lost)[:300]}")
        warnings: list[str] = []
        results = _by_product(step.result)
        for prefix, asked in _by_product(step.values).items():
            if step.undoes is None:
                _check_stock(prefix, asked, results[prefix])
                product = step.current.facts[prefix] if step.current else {}
                warnings += _check_prices(prefix, asked, results[prefix], product)
        return warnings

    async def write(self, current: Item, values: Json) -> None:
        route, changed = f"{_PRODUCTS}/{current.id}", _by_product(values)
        if own := changed.pop(SHOP, None):
            await self.client.rest.write("POST", route, own, {"_fields": "id"})
        # It reports a failure for each item, with 200. Reading back shows those.
        updates = [{"id": _id(prefix)} | asked for prefix, asked in changed.items()]
        for start in range(0, len(updates), PAGE):
            await self.client.rest.write(
                "POST", f"{route}/variations/batch", {"update": updates[start : start + PAGE]}
            )

    async def _check_trash(self, step: Step, item: Item) -> None:
        """WooCommerce brings these back only on a restore in wp-admin."""
        product = item.facts.get(SHOP)
        if trash.enters(step) and product is None:
            raise trash.refusal_to_enter(item, "WooCommerce does not tell this account what would go with it")
        if product is None:
            return
        is_filterable = any(each.get("id") for each in dicts_in(product.get("attributes")))
        is_variable = product.get("type") == "variable"
        left = "variations" if is_variable else "entries in the shop's filters" if is_filterable else None
        if left and trash.enters(step):
            raise trash.refusal_to_enter(
                item, f"its {left} would go with it, and undo could not bring them back"
            )
        if left and trash.leaves(step):
            raise trash.refusal_to_leave(item, left)

    async def _read_product(self, post: Post, product: Json) -> None:
        _add(post, product, None)
        if product.get("type") == "variable":
            variations = Collection(self.client.rest, f"{_PRODUCTS}/{product['id']}/variations", _READ)
            listed = (await variations.all()).required(f"the variations of product {product['id']}")
            described = [each for each in listed if each.get("description")]
            await gather_limited(4, [partial(self._read_description, post, each) for each in described])
            for each in listed:
                _add(post, each | {"type": "variation"}, each["id"])

    async def _read_description(self, post: Post, variation: Json) -> None:
        """The list of variations gives it rendered, and only the route for products gives it as stored."""
        query = EDIT | {"_fields": "id,description"}
        stored = dig(
            await get_if_allowed(self.client.rest, f"{_PRODUCTS}/{variation['id']}", query), "description"
        )
        if isinstance(stored, str):
            variation["description"] = stored
        else:
            del variation["description"]
            post.note_unsearched(
                "only the descriptions of variations, which WooCommerce does not give as stored"
            )


def _add(post: Post, part: Json, variation: int | None) -> None:
    post.facts[_prefix(variation)] = part
    values = {name: part[name] for name in _fields_of(part) if name in part}
    if values.get("manage_stock") == "parent":
        values["manage_stock"] = False
    only_read = {"sku": as_text(part.get("sku")), "attributes": "" if variation else _options(part)}
    options = ", ".join(
        f"{each.get('name')}: {each.get('option')}" for each in dicts_in(part.get("attributes"))
    )
    for name, value in (values | {name: text for name, text in only_read.items() if text}).items():
        post.add(_field(name, variation, options if variation else ""), value)


def _field(name: str, variation: int | None = None, of: str = "") -> Field:
    prefix = _prefix(variation)
    return replace(
        _VALUES[name],
        key=prefix + name,
        of=of,
        place=(),
        argument=("fields", "variations", variation, name) if variation else ("fields", name),
        rule="lit/edit-prices",
        barred_by="woocommerce/product-update",
        changes_too=[prefix + each for each in _VALUES[name].changes_too],
    )


def _prefix(variation: int | None) -> str:
    return f"{SHOP}variations.{variation}." if variation else SHOP


def _fields_of(product: Json) -> tuple[str, ...]:
    """The others are derived from variations or children, or ignored."""
    return {
        "variable": ("manage_stock", "stock_quantity", "purchase_note"),
        "variation": (*_PRICES, *_STOCK, "description"),
        "grouped": (),
        "external": (*_PRICES, "button_text", "external_url"),
    }.get(as_text(product.get("type")), (*_PRICES, *_STOCK, "purchase_note"))


def _options(product: Json) -> str:
    return "; ".join(
        f"{each.get('name')}: {each.get('option') or ', '.join(texts_in(each.get('options')))}"
        for each in dicts_in(product.get("attributes"))
    )


def _name(key: str) -> str:
    return key.rpartition(".")[2]


def _by_product(values: Json) -> dict[str, Json]:
    products: dict[str, Json] = defaultdict(dict)
    for key, value in values.items():
        if key.startswith(SHOP):
            prefix, _, name = key.rpartition(".")
            products[f"{prefix}."][name] = value
    return products


def _check_stock(prefix: str, asked: Json, result: Json) -> None:
    if asked.get("stock_quantity") is not None and not result.get("manage_stock"):
        hint = "Send manage_stock: true with it, or set stock_status."
        raise invalid(_argument(f"{prefix}stock_quantity"), "is ignored while stock is not managed", hint)
    if "stock_status" in asked and result.get("manage_stock"):
        hint = "Set stock_quantity."
        raise invalid(_argument(f"{prefix}stock_status"), "follows the quantity while stock is managed", hint)


def _check_prices(prefix: str, asked: Json, result: Json, product: Json) -> list[str]:
    regular, sale = (Money.amount(result.get(name)) for name in _PRICES)
    name = "The product" if prefix == SHOP else f"Variation {_id(prefix)}"
    if not asked.keys() & set(_PRICES):
        return []
    if sale is not None and (regular is None or sale >= regular):
        if "sale_price" in asked:
            raise invalid(
                _argument(f"{prefix}sale_price"), f"must be below the regular price, {regular or 'none'}"
            )
        return [f"{name} loses its sale price of {sale}, which is no longer below the regular price."]
    if regular is None:
        return [f"{name} has no price now, so it cannot be bought."]
    start, end = (as_text(product.get(key))[:10] for key in ("date_on_sale_from", "date_on_sale_to"))
    if sale is not None and (start or end):
        return [
            f"{name} sells at its sale price of {sale} only from {start or 'now'} until {end or 'further notice'}."
        ]
    if sale is not None and "sale_price" not in asked:
        return [f"{name} is on sale, so customers still pay {sale}."]
    return []


def _id(prefix: str) -> int:
    return int(prefix.split(".")[2])


def _argument(key: str) -> str:
    return f"fields.{key.removeprefix(SHOP)}"
