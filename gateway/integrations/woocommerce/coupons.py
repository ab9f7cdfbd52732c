"""Coupons. No page shows one, and a new one can be redeemed at once."""

import html
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from gateway.integrations.woocommerce import offers
from gateway.integrations.woocommerce.values import RULE, Category, Moment, Price, Product
from gateway.sdk import (
    Choice,
    Field,
    Fields,
    Flag,
    Given,
    Integer,
    Item,
    Json,
    ListOf,
    Markup,
    Message,
    Money,
    Query,
    Resource,
    Shown,
    SiteClient,
    Step,
    Type,
    Written,
    _,
    as_text,
    dig,
    invalid,
    site_time,
    status_field,
)

CODE, KIND, AMOUNT, END = "field.code", "field.discount_type", "field.amount", "field.date_expires"
_LEAST, _MOST, _SHIPPING = "field.minimum_amount", "field.maximum_amount", "field.free_shipping"
_KINDS = {
    "percent": _("Percent"),
    "fixed_cart": _("An amount off the cart"),
    "fixed_product": _("An amount off each product"),
}
_STATUS = status_field(("publish", "draft", "trash"))


class _Code(Type):
    """Customers hold it, so find reports a match in it and replace leaves it."""

    def read(self, stored: Any) -> str:
        return html.unescape(as_text(stored))

    async def parse(self, value: Any, given: Given) -> str:
        if not (code := " ".join(as_text(value).lower().split())) or re.search(r"[<>\\]", code):
            raise given.invalid("must be text without < > or \\")
        return code


class _Amount(Price):
    """WooCommerce gives it with two decimals, and one that was never set as 0.00."""

    def read(self, stored: Any) -> str:
        return as_text(stored).removesuffix(".00") if self.amount(stored) else ""

    async def parse(self, value: Any, given: Given) -> str:
        amount = self.amount(await super().parse(value, given)) or Decimal(0)
        if amount * 100 % 1:
            raise given.invalid("can have at most two decimals")
        return self.read(f"{amount:.2f}")


class _Discount(_Amount):
    """A percentage or an amount, by the kind of discount."""

    async def parse(self, value: Any, given: Given) -> str:
        kind = dig(given.arguments, "fields", "discount_type") or (given.item and given.item.value(KIND))
        if kind == "percent" and isinstance(value, str):
            value = await Money().parse(value.strip().removesuffix("%"), given)
        elif "%" in str(value):
            raise given.invalid("is a percentage, which needs the discount_type percent")
        return await super().parse(value, given)

    async def shown(self, client: SiteClient, value: Any) -> Any:
        return value

    def for_pages(self) -> Json:
        return {"type": "integer"}


class _Limit(Integer):
    """WooCommerce gives none as null, and ignores a null that it is sent."""

    def sent(self, value: Any) -> Any:
        return value or 0

    async def parse(self, value: Any, given: Given) -> int | None:
        return await super().parse(value, given) or None


class _Address(Type):
    async def parse(self, value: Any, given: Given) -> str:
        """WooCommerce drops one that it cannot read, and then everybody could use the coupon."""
        if not re.fullmatch(
            r"[a-z0-9*._%+'-]+@[a-z0-9-]+(\.[a-z0-9-]+)+", address := as_text(value).strip().lower()
        ):
            raise given.invalid("must be e-mail addresses, such as jo@example.com or *@example.com")
        return address


class Coupons(Resource):
    name = "shop_coupon"
    label = _("Coupon")
    route = "wc/v3/coupons"
    rule = RULE
    capability = "edit_shop_coupons"
    can_create = True
    searches_itself = True
    everything = {"status": "any"}
    fields = (
        _STATUS,
        Field(CODE, _Code(), _("Coupon code"), aliases=["title"]),
        Field("content", Markup(), _("Description"), place="description", aliases=["fields.description"]),
        Field(KIND, Choice(_KINDS), _("Kind of discount")),
        Field(AMOUNT, _Discount(), _("Size of the discount")),
        Field(END, Moment(is_end=True), _("Valid until")),
        Field(_SHIPPING, Flag(), _("Free shipping")),
        Field(_LEAST, _Amount(), _("Smallest order")),
        Field(_MOST, _Amount(), _("Largest order")),
        Field("field.individual_use", Flag(), _("Not with other coupons")),
        Field("field.exclude_sale_items", Flag(), _("Not for products on sale")),
        Field("field.product_ids", ListOf(Product()), _("Only for these products")),
        Field("field.excluded_product_ids", ListOf(Product()), _("Not for these products")),
        Field("field.product_categories", ListOf(Category()), _("Only for these categories")),
        Field("field.excluded_product_categories", ListOf(Category()), _("Not for these categories")),
        Field("field.email_restrictions", ListOf(_Address()), _("Only for these e-mail addresses")),
        Field("field.usage_limit", _Limit(0, may_be_none=True), _("Uses in all")),
        Field("field.usage_limit_per_user", _Limit(0, may_be_none=True), _("Uses by each customer")),
    )
    facts = ("usage_count",)

    def title_of(self, state: Json) -> str:
        return as_text(state.get(CODE))

    def search_query(self, query: Query) -> Json:
        return super().search_query(query) | {"status": query.status}

    def row(self, item: Item) -> Json:
        return super().row(item) | {
            key.removeprefix("field."): item.value(key) for key in (KIND, AMOUNT, END)
        }

    async def describe(self, item: Item) -> Json:
        return await super().describe(item) | {"title": item.title, "usage_count": item.facts["usage_count"]}

    def shown(self, item: Item) -> Shown | None:
        return None

    async def fields_of_new(self, names: Sequence[str]) -> Fields:
        return Fields.of(each for each in self.fields if each is not _STATUS)

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        (step,) = await super().plan(current, given)
        # Without its kind, WooCommerce would take 10 for an amount, where ten percent may be meant.
        for key in () if current else (CODE, KIND) if step.values.get(AMOUNT) else (CODE,):
            if key not in step.values:
                raise invalid(self.argument_name(key), "is required")
        return [step]

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        await offers.check_texts(self.client, [as_text(step.values.get("content"))])
        if step.values.keys() & {CODE, "status"} and step.result.get("status", "publish") == "publish":
            await self._check_code(step)
        if step.undoes is None:
            await self._check_values(step.values, step.result)
        if step.values.get(_SHIPPING):
            return [
                Message(
                    "Shipping is free only where a shipping zone has free shipping that asks for a coupon."
                )
            ]
        return []

    async def write(self, current: Item, values: Json) -> Written:
        """The reply to a move to the trash is dropped, since it has the coupon as it was before."""
        written = await super().write(current, values)
        return Written() if values.get("status") == "trash" else written

    async def created_since(self, newest_id: int, values: Json) -> list[Item]:
        return [each for each in await self._with_code(values[CODE]) if int(each.id) > newest_id]

    async def _check_code(self, step: Step) -> None:
        for other in await self._with_code(step.result[CODE]):
            if step.current is None or other.id != step.current.id:
                problem = Message("{item} has this code already", item=other.label)
                raise invalid(self.argument_name(CODE), problem, "Update that one, or choose another code.")

    async def _check_values(self, asked: Json, result: Json) -> None:
        amount, least, most = (Money.amount(result.get(key)) or 0 for key in (AMOUNT, _LEAST, _MOST))
        if asked.keys() & {CODE, AMOUNT, KIND} and result.get(KIND) == "percent" and amount > 100:
            raise invalid(self.argument_name(AMOUNT), Message("cannot be more than 100 percent"))
        if "status" not in result and not amount and not result.get(_SHIPPING):
            raise invalid(self.argument_name(AMOUNT), "is required, unless the coupon gives free shipping")
        if asked.keys() & {_LEAST, _MOST} and most and least > most:
            raise invalid(self.argument_name(_MOST), Message("must not be below the smallest order"))
        if asked.get(END) and asked[END] < (await site_time.now(self.client)).isoformat():
            hint = "To end a coupon now, set its status to draft."
            raise invalid(self.argument_name(END), Message("has passed already"), hint)

    async def _with_code(self, code: str) -> list[Item]:
        """The coupons with this code that can be redeemed."""
        replies, _total = await self.listed({"code": code, "status": "publish"} | await self.reply_query())
        return [each for each in await self.parse(replies) if each.title == code]
