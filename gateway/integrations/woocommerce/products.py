"""A product's prices and stock, and its variations'. WooCommerce answers 200 to values that it ignores or mangles."""

import contextlib
import html
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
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
    Mark,
    Markup,
    Message,
    Money,
    Post,
    PostFields,
    RestRefused,
    SiteClient,
    Step,
    Text,
    _,
    as_text,
    day,
    dicts_in,
    dig,
    gather_limited,
    get_if_allowed,
    invalid,
    joined,
    marks,
    markup_filter,
    money,
    names,
    reworded,
    shortened,
    texts_in,
    trash,
    within,
)

SHOP = "shop."  # Then the field, or `variations.<id>.` and the field.
_PRODUCTS = "wc/v3/products"
_MOST_NAMED = 20
_CURRENCY = "wc/v3/data/currencies/current"
_PRICES = ("regular_price", "sale_price")
_STOCK = ("manage_stock", "stock_quantity", "stock_status")
_STATUSES = {"instock": _("In stock"), "outofstock": _("Out of stock"), "onbackorder": _("On backorder")}


class Price(Money):
    async def currency(self, client: SiteClient) -> list[str]:
        # A change of many prices asks for each of them.
        currency = await client.cached("woocommerce currency", lambda fresh: fresh.rest.get(_CURRENCY))
        return [html.unescape(as_text(dig(currency, key))) for key in ("code", "symbol")]


class _Availability(Choice):
    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        """A product's element has it as a class."""
        return list(marks.of_text(as_text(value)))


# As a product or variation has them in WooCommerce's own routes. `_field` puts one into a post.
_VALUES = Fields.of(
    [
        Field("regular_price", Price(), _("Price"), changes_too=_PRICES),
        Field("sale_price", Price(), _("Sale price")),
        Field("manage_stock", Flag(), _("Stock is counted"), changes_too=_STOCK),
        Field(
            "stock_quantity", Integer(may_be_none=True), _("Quantity in stock"), changes_too=["stock_status"]
        ),
        Field("stock_status", _Availability(_STATUSES), _("Availability")),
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

    async def copied(self, source: Item, values: Json, given: Json) -> Json:
        if dig(source.facts, SHOP, "type") != "simple":
            problem = (
                "is no simple product, or WooCommerce does not tell this account, and its copy would be one"
            )
            raise invalid("copy_of", problem, "Create it with its values, or duplicate it in wp-admin.")
        return values

    async def check(self, step: Step) -> list[str]:
        if step.current and not trash.is_restored_whole(step.current):
            await self._check_trash(step, step.current)
        texts = [
            value
            for key, value in within(step.values, SHOP).items()
            if isinstance(_VALUES[_name(key)].type, Text)
        ]
        if lost := await markup_filter.would_lose(self.client, {"content": "\n".join(texts)}):
            markup = shortened(joined(lost[:_MOST_NAMED], ", "), 300)
            raise invalid(
                "fields", Message("WooCommerce would strip markup from this text: {markup}", markup=markup)
            )
        warnings: list[str] = []
        results = _by_product(step.result)
        for prefix, asked in _by_product(step.values).items():
            if step.undoes is None:
                product = step.current.facts[prefix] if step.current else {}
                _check_stock(prefix, asked, results[prefix], product)
                warnings += await self._check_prices(step, prefix, asked, results[prefix], product)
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

    async def _check_prices(
        self, step: Step, prefix: str, asked: Json, result: Json, product: Json
    ) -> list[str]:
        if not asked.keys() & set(_PRICES):
            return []
        regular, sale = (Money.amount(result.get(name)) for name in _PRICES)
        name = _named(step, prefix, product)
        if sale is None:
            unsold = Message("{name} has no price now, so it cannot be bought.", name=name)
            return [unsold] if regular is None else []
        if regular is not None and sale < regular:
            return _sale_warnings(name, await self._money(sale), asked, product)
        if "sale_price" in asked:
            price = await self._money(regular) if regular else reworded("none", Message("not set"))
            problem = Message("must be below the regular price, {price}", price=price)
            raise invalid(_argument(prefix, "sale_price", product), problem)
        return [
            Message(
                "{name} loses its sale price of {sale}, which is no longer below the regular price.",
                name=name,
                sale=await self._money(sale),
            )
        ]

    async def _money(self, amount: Decimal) -> Message:
        try:
            return money(amount, (await Price().currency(self.client))[0][:10])
        except RestRefused:
            return money(amount, "")

    async def _check_trash(self, step: Step, item: Item) -> None:
        """WooCommerce brings these back only on a restore in wp-admin."""
        product = item.facts.get(SHOP)
        if trash.enters(step) and product is None:
            raise trash.refusal_to_enter(
                item, Message("WooCommerce does not tell this account what would go with it")
            )
        if product is None:
            return
        is_filterable = any(each.get("id") for each in dicts_in(product.get("attributes")))
        is_variable = product.get("type") == "variable"
        left = Message("entries in the shop's filters") if is_filterable else None
        left = Message("variations") if is_variable else left
        if left and trash.enters(step):
            raise trash.refusal_to_enter(item, trash.loss_of(left))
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
        is_copied=name not in (*_STOCK, "sale_price"),  # Without its dates, a sale would never end.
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


def _check_stock(prefix: str, asked: Json, result: Json, product: Json) -> None:
    if asked.get("stock_quantity") is not None and not result.get("manage_stock"):
        problem = Message("is ignored while stock is not managed")
        hint = "Send manage_stock: true with it, or set stock_status."
        raise invalid(_argument(prefix, "stock_quantity", product), problem, hint)
    if "stock_status" in asked and result.get("manage_stock"):
        problem = Message("follows the quantity while stock is managed")
        raise invalid(_argument(prefix, "stock_status", product), problem, "Set stock_quantity.")


def _sale_warnings(name: str, sale: str, asked: Json, product: Json) -> list[str]:
    start, end = (_day_of(product.get(key)) for key in ("date_on_sale_from", "date_on_sale_to"))
    if start or end:
        start, end = start or Message("now"), end or Message("further notice")
        return [
            Message(
                "{name} sells at its sale price of {sale} only from {start} until {end}.",
                name=name,
                sale=sale,
                start=start,
                end=end,
            )
        ]
    if "sale_price" not in asked:
        return [Message("{name} is on sale, so customers still pay {sale}.", name=name, sale=sale)]
    return []


def _day_of(value: Any) -> Message | None:
    try:
        return day(date.fromisoformat(as_text(value)[:10]))
    except ValueError:
        return None


def _named(step: Step, prefix: str, product: Json) -> Message:
    """A change can hold many products, so people are told which."""
    label = names.of_item("product", None, step.title)
    if prefix == SHOP:
        return reworded("The product", label)
    return reworded(
        f"Variation {_id(prefix)}",
        Message("{product} ({options})", product=label, options=_options(product)[:200]),
    )


def _id(prefix: str) -> int:
    return int(prefix.split(".")[2])


def _argument(prefix: str, name: str, product: Json) -> Message:
    field = _field(name) if prefix == SHOP else _field(name, _id(prefix), _options(product))
    return names.of_argument(field)
