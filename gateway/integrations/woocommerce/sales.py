"""A percentage off many products, as one change. It is no item: each product gets a sale price and its dates."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from gateway.integrations.woocommerce import products
from gateway.integrations.woocommerce.offers import END, OFFER, START
from gateway.integrations.woocommerce.values import PRODUCTS, RULE, Category, Product
from gateway.sdk import (
    FIELD,
    Collection,
    Field,
    Flag,
    Given,
    Item,
    ItemId,
    Json,
    ListOf,
    Message,
    Money,
    NotFound,
    Query,
    Resource,
    Scanned,
    Step,
    Type,
    _,
    as_text,
    dig,
    first_of,
    get_if_allowed,
    invalid,
    rights,
    site_time,
    within,
)
from gateway.sdk.tools import kind_named

_DECIMALS = "wc/v3/settings/general/woocommerce_price_num_decimals"
_NO_ITEM = "A sale stands in its products' `fields`, and lit-content-undo takes it back."
_MOST_NAMED = 15


class _Percent(Type):
    name = "integer"

    async def parse(self, value: Any, given: Given) -> str:
        number = await Money().parse(
            value.strip().removesuffix("%") if isinstance(value, str) else value, given
        )
        # Less than 1 is refused, because 0.1 may be meant as a tenth.
        if not 1 <= (Money.amount(number) or 0) < 100:
            raise given.invalid("must be at least 1 and below 100")
        return number


class Sales(Resource):
    name = "shop_sale"
    label = _("Sale")
    route = PRODUCTS
    rule = RULE
    capability = "edit_others_products"
    is_paged = False
    can_create = True
    fields = (
        Field(f"{FIELD}percent", _Percent(), _("Percent")),
        Field(f"{FIELD}categories", ListOf(Category()), _("Categories")),
        Field(f"{FIELD}products", ListOf(Product()), _("Products")),
        *(Field(FIELD + each, OFFER[each].type, OFFER[each].label) for each in (START, END)),
        Field(f"{FIELD}replace_sales", Flag(), _("In place of other sales")),
    )

    async def read(self, item_id: ItemId) -> Item:
        raise NotFound(f"A {self.name} can only be created.", _NO_ITEM)

    async def scan(self) -> Scanned:
        return Scanned([])

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        self.unlisted = _NO_ITEM
        return [], 0

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        await rights.require(self.client, self.capability, Message("change prices"))
        (asked,) = await super().plan(None, {key: value for key, value in given.items() if key != "title"})
        sale, now = within(asked.values, FIELD), (await site_time.now(self.client)).isoformat()
        if "percent" not in sale or not (sale.get("categories") or sale.get("products")):
            raise invalid("fields", "a sale needs percent, and categories or products")
        if sale.get(END) and sale[END] <= max(now, sale.get(START, "")):
            raise invalid(
                f"fields.{END}", f"must be after the start of the sale. It is {now[:16]} on the site"
            )
        kind = await kind_named(self.client, "product")
        planner = _Planner(sale, now, await self._price_precision())
        ids = await self._ids(sale)
        items = await kind.read_many(ids)
        if missing := [
            str(each) for each in ids if each not in items or products.SHOP not in items[each].facts
        ]:
            raise invalid(
                "fields", f"this account cannot set the prices of the products {', '.join(missing[:20])}"
            )
        steps = [
            Step(kind, items[each], values) for each in ids if (values := planner.values_for(items[each]))
        ]
        if not steps:
            problem = " ".join(["No published product can get this sale.", *planner.warnings])
            raise invalid("fields", problem, "With replace_sales: true, it takes the place of other sales.")
        steps[0].warnings += planner.warnings
        return steps

    async def _ids(self, sale: Json) -> list[ItemId]:
        """The ids of the sale's products. A category includes the categories below it."""
        ids = list(sale.get("products", ()))
        for category in sale.get("categories", ()):
            listed = Collection(
                self.client.rest, PRODUCTS, {"category": category, "status": "publish", "_fields": "id"}
            )
            ids += (
                each["id"] for each in (await listed.all()).required(f"the products of category {category}")
            )
        return list(dict.fromkeys(ids))

    async def _price_precision(self) -> Decimal:
        decimals = as_text(
            dig(await get_if_allowed(self.client.rest, _DECIMALS, {"_fields": "value"}), "value")
        )
        return Decimal(10) ** -(min(int(decimals), 6) if decimals.isdecimal() else 2)


class _Planner:
    def __init__(self, sale: Json, now: str, precision: Decimal) -> None:
        self._sale, self._now, self._precision = sale, now, precision
        self._on_sale: list[str] = []
        self._unpriced: list[str] = []

    def values_for(self, product: Item) -> Json:
        """Dates that an earlier sale has left behind are overwritten, or they would hold for this one."""
        values: Json = {}
        parts = {
            prefix: part for prefix, part in products.by_part(product.state).items() if "sale_price" in part
        }
        for prefix, part in (parts or {products.SHOP: {}}).items():
            name = products.label_of(product.title, prefix, product.facts[prefix])
            regular = Money.amount(part.get("regular_price")) or Decimal(0)
            price = (regular * (100 - Decimal(self._sale["percent"])) / 100).quantize(
                self._precision, ROUND_HALF_UP
            )
            if not 0 < price < regular:
                self._unpriced.append(name)
            elif self._has_other_sale(part):
                self._on_sale.append(name)
            else:
                values |= {f"{prefix}sale_price": str(price)}
                values |= {prefix + each: self._sale.get(each, "") for each in (START, END)}
        return values

    @property
    def warnings(self) -> list[str]:
        warnings: list[str] = []
        if self._on_sale:
            warnings.append(
                Message(
                    "Left out, since another sale is running or planned: {products}.",
                    products=_some(self._on_sale),
                )
            )
        if self._unpriced:
            warnings.append(
                Message(
                    "Left out, since there is no price to lower: {products}.", products=_some(self._unpriced)
                )
            )
        return warnings

    def _has_other_sale(self, part: Json) -> bool:
        """A product holds one sale, so the other would not come back when this one ends."""
        is_over = bool(part.get(END)) and part[END] < self._now
        return bool(part["sale_price"]) and not is_over and not self._sale.get("replace_sales")


def _some(names: Sequence[str]) -> Message:
    return first_of(list(names), _MOST_NAMED, "; ")
