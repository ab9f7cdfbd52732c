"""A product's prices and stock, and its variations'. WooCommerce answers 200 to values that it ignores or mangles."""

import contextlib
import html
import re
from collections import defaultdict
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_list, as_text, dicts_in, dig, texts_in
from gateway.common.tasks import gather_limited
from gateway.content import amounts, markup_filter, paging
from gateway.content.item import Item, within
from gateway.content.kind import UNSEARCHED, Rules, Step
from gateway.content.posts import trash
from gateway.content.posts.post_fields import FieldGroup, Post
from gateway.content.resource import EDIT, PAGE
from gateway.markup.forms import Form
from gateway.wordpress import facts
from gateway.wordpress.rest import RestRefused

SHOP = "shop."  # Then the field, or `variations.<id>.` and the field.
_PRODUCTS = "wc/v3/products"
_PRICES = ("regular_price", "sale_price")
_STOCK = ("manage_stock", "stock_quantity", "stock_status")
_TEXTS = {
    "description": Form.HTML,
    "purchase_note": Form.HTML,
    "button_text": Form.PLAIN,
    "external_url": Form.PLAIN,
}
_STATUSES = ["instock", "outofstock", "onbackorder"]
# Find reports a match in these. Changing one can part a variation from its product, or a product from the stock.
_ONLY_READ = ("sku", "attributes")
_FACTS = "id,type,variations,on_sale,date_on_sale_from,date_on_sale_to"
_READ: Json = EDIT | {"_fields": ",".join((_FACTS, *_PRICES, *_STOCK, *_TEXTS, *_ONLY_READ))}
_WITH_CURRENCY = re.compile(r"\s*([^\d\s.,+-]{0,5})\s*(.*?)\s*([^\d\s.,–-]{0,5})\s*", re.DOTALL)
_LONGEST_AMOUNT = 50


class WooCommerce(FieldGroup):
    prefixes = (SHOP,)

    async def applies(self) -> bool:
        return self.post_type.slug == "product" and facts.WOOCOMMERCE in await self.client.components()

    async def read(self, posts: list[Post]) -> None:
        products: dict[Any, Json] = {}
        for status, is_trash in (("any", False), ("trash", True)):
            ids = [post.reply["id"] for post in posts if (post.state["status"] == "trash") == is_trash]
            with contextlib.suppress(RestRefused):
                listed = await paging.Collection(
                    self.client.rest, _PRODUCTS, _READ | {"status": status}
                ).these(ids)
                products |= {each["id"]: each for each in listed}
        for post in (post for post in posts if post.reply["id"] not in products):
            post.facts[UNSEARCHED] = (
                "only prices and variations, which WooCommerce does not give this account"
            )
        found = [(post, products[post.reply["id"]]) for post in posts if post.reply["id"] in products]
        await gather_limited(4, [partial(self._read_product, *each) for each in found])

    async def describe(self, item: Item, described: Json) -> None:
        for prefix, values in _by_product(item.state).items():
            if prefix == SHOP:
                described["fields"] |= values
                described.setdefault("field_types", {})["stock_status"] = {
                    "type": "string",
                    "choices": _STATUSES,
                }
            else:
                options = dicts_in(item.facts[prefix].get("attributes"))
                name = ", ".join(f"{each.get('name')}: {each.get('option')}" for each in options)
                described["fields"].setdefault("variations", []).append(
                    {"id": _id(prefix), "name": name} | values
                )

    def texts(self, item: Item) -> dict[str, Form]:
        return {SHOP + key: _TEXTS[name] for key in item.group(SHOP) if (name := _name(key)) in _TEXTS}

    def form(self, key: str) -> Form:
        return _TEXTS.get(_name(key), Form.PLAIN)

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        return (
            key.startswith(SHOP)
            and key.endswith(_PRICES)
            and _decimal(sent) is not None
            and _decimal(sent) == _decimal(stored)
        )

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        fields = arguments["fields"]
        names = (*_PRICES, *_STOCK, *(_TEXTS.keys() & current.group(SHOP).keys() if current else ()))
        wanted = {SHOP + name: fields.pop(name) for name in names if name in fields}
        variations = fields.pop("variations", [])
        if len(dicts_in(variations)) != len(as_list(variations)) or not isinstance(variations, list):
            raise invalid("fields.variations", 'must be a list such as [{"id": 12, "regular_price": "6.50"}]')
        for each in variations:
            prefix = f"{SHOP}variations.{each.get('id')}."
            wanted |= {prefix + name: value for name, value in each.items() if name not in ("id", "name")}
        offered = current.state.keys() if current else {SHOP + name for name in (*_PRICES, *_STOCK)}
        if unknown := [key for key in wanted if key not in offered or _name(key) in _ONLY_READ]:
            hint = (
                "lit-content-get shows what it has. A variable product has its prices in fields.variations."
            )
            raise invalid(_argument(min(unknown))[:80], "is not a value of this product", hint)
        return {key: await self._planned(key, value) for key, value in wanted.items()}

    async def check(self, step: Step) -> list[str]:
        if step.current:
            await self._check_trash(step, step.current)
        texts = [value for key, value in within(step.values, SHOP).items() if _name(key) in _TEXTS]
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

    def rules(self, step: Step) -> Rules:
        return (
            Rules(("lit/edit-prices",), ("woocommerce/product-update",))
            if within(step.values, SHOP)
            else Rules()
        )

    def side_effects(self, values: Json) -> frozenset[str]:
        following = {"regular_price": _PRICES, "manage_stock": _STOCK, "stock_quantity": ("stock_status",)}
        return frozenset(
            prefix + other
            for prefix, asked in _by_product(values).items()
            for name in asked
            for other in following.get(name, ())
        )

    def writes_itself(self, key: str) -> bool:
        return key.startswith(SHOP)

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
        parts = {SHOP: product}
        if product.get("type") == "variable":
            variations = paging.Collection(self.client.rest, f"{_PRODUCTS}/{product['id']}/variations", _READ)
            listed = (await variations.all()).required(f"the variations of product {product['id']}")
            parts |= {f"{SHOP}variations.{each['id']}.": each | {"type": "variation"} for each in listed}
        for prefix, part in parts.items():
            post.facts[prefix] = part
            post.state.update({prefix + name: part.get(name) for name in _fields_of(part) if name in part})
            only_read = {
                "sku": as_text(part.get("sku")),
                "attributes": _options(part) if prefix == SHOP else "",
            }
            post.state.update({prefix + name: text for name, text in only_read.items() if text})
            if part.get("manage_stock") == "parent":
                post.state[f"{prefix}manage_stock"] = False

    async def _planned(self, key: str, value: Any) -> Any:
        name = _name(key)
        if name in _TEXTS and not isinstance(value, str):
            raise invalid(_argument(key), "must be text")
        if name in _PRICES:
            return "" if value in (None, "") else await self._price(_argument(key), value)
        if name == "stock_status" and value not in _STATUSES:
            raise invalid(_argument(key), f"must be one of: {', '.join(_STATUSES)}")
        if name == "manage_stock" and not isinstance(value, bool):
            raise invalid(_argument(key), "must be true or false")
        if name == "stock_quantity" and value is not None:
            if not re.fullmatch(r"-?[0-9]{1,9}", str(value)):
                raise invalid(_argument(key), "must be a whole number")
            return int(value)
        return value

    async def _price(self, argument: str, value: Any) -> str:
        parts = _WITH_CURRENCY.fullmatch(str(value)) if len(str(value)) < _LONGEST_AMOUNT else None
        if type(value) is float and re.fullmatch(r"[0-9]+\.[0-9]{1,6}", str(value)):
            return str(value)
        if not parts or (amount := amounts.read(parts[2])) is None:
            raise invalid(argument, "is not clearly one amount", "Write it as 1234.50, or as a JSON number.")
        if typed := parts[1] + parts[3]:
            currency = await self.client.rest.get("wc/v3/data/currencies/current")
            code, symbol = (html.unescape(as_text(dig(currency, key))) for key in ("code", "symbol"))
            if typed.upper() not in (code, symbol.upper()):
                raise invalid(argument, f"is not in the shop's currency, {code[:10]}", "Ask the user.")
        return amount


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
    regular, sale = (_decimal(result.get(name)) for name in _PRICES)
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


def _decimal(price: Any) -> Decimal | None:
    try:
        number = Decimal(str(price))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _id(prefix: str) -> int:
    return int(prefix.split(".")[2])


def _argument(key: str) -> str:
    return f"fields.{key.removeprefix(SHOP)}"
