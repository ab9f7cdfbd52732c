"""What a product or a variation is sold at. WooCommerce answers 200 to values that it ignores or mangles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from gateway.integrations.woocommerce.values import RULE, UPDATE_ABILITY, Moment, Price
from gateway.sdk import (
    Choice,
    Field,
    Fields,
    Flag,
    Integer,
    Json,
    Mark,
    Message,
    Money,
    RestRefused,
    SiteClient,
    _,
    as_text,
    day,
    invalid,
    joined,
    marks,
    markup_filter,
    money,
    reworded,
    shortened,
    site_time,
)

START, END = "date_on_sale_from", "date_on_sale_to"
SALE = ("sale_price", START, END)
PRICES = ("regular_price", *SALE)
STOCK = ("manage_stock", "stock_quantity", "stock_status")
_STATUSES = {"instock": _("In stock"), "outofstock": _("Out of stock"), "onbackorder": _("On backorder")}
_MOST_NAMED = 20


class _Availability(Choice):
    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        """The status itself is looked for, since a product's HTML element has it as a class."""
        return list(marks.of_text(as_text(value)))


class _PastPrice(Price):
    """WooCommerce keeps the price of a sale that has ended, and no page shows it."""

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return []


# By their names in WooCommerce's own routes.
OFFER = Fields.of(
    [
        Field("regular_price", Price(), _("Price"), changes_too=PRICES[:2]),
        Field("sale_price", Price(), _("Sale price")),
        Field(START, Moment(is_end=False), _("Sale from")),
        Field(END, Moment(is_end=True), _("Sale until")),
        Field("manage_stock", Flag(), _("Stock is counted"), changes_too=STOCK),
        Field(
            "stock_quantity", Integer(may_be_none=True), _("Quantity in stock"), changes_too=["stock_status"]
        ),
        Field("stock_status", _Availability(_STATUSES), _("Availability")),
    ]
)


def prefixed(field: Field, prefix: str) -> Field:
    """A field of `OFFER` as one of an item's own, with the rules for prices."""
    return replace(
        field,
        key=prefix + field.key,
        rule=RULE,
        barred_by=UPDATE_ABILITY,
        is_copied=field.key not in (*STOCK, *SALE),
        changes_too=[prefix + each for each in field.changes_too],
    )


async def has_ended(client: SiteClient, end: Any) -> bool:
    """The site's time of day costs a request, so it is asked only for an end in the course of today."""
    if not (moment := as_text(end)):
        return False
    today = (await site_time.today(client)).isoformat()
    if moment.startswith(today) and not moment.endswith("23:59:59"):
        return moment < (await site_time.now(client)).isoformat()
    return moment[:10] < today


def as_past(sale_price: Field) -> Field:
    return replace(sale_price, type=_PastPrice())


async def check_texts(client: SiteClient, texts: list[str]) -> None:
    """Raises if WooCommerce would strip markup from a text, which it does for administrators too."""
    if lost := await markup_filter.would_lose(client, {"content": "\n".join(texts)}):
        markup = shortened(joined(lost[:_MOST_NAMED], ", "), 300)
        raise invalid(
            "fields", Message("WooCommerce would strip markup from this text: {markup}", markup=markup)
        )


@dataclass
class Offer:
    """A write to one product or variation. Values are by their names in `OFFER`."""

    client: SiteClient
    name: Message
    argument: Callable[[str], Message]
    asked: Json
    result: Json

    async def check(self) -> list[str]:
        self._check_stock()
        if not self.asked.keys() & set(PRICES):
            return []
        await self._check_dates()
        return await self._check_prices()

    def _check_stock(self) -> None:
        if self.asked.get("stock_quantity") is not None and not self.result.get("manage_stock"):
            problem = Message("is ignored while stock is not managed")
            hint = "Send manage_stock: true with it, or set stock_status."
            raise invalid(self.argument("stock_quantity"), problem, hint)
        if "stock_status" in self.asked and self.result.get("manage_stock"):
            problem = Message("follows the quantity while stock is managed")
            raise invalid(self.argument("stock_status"), problem, "Set stock_quantity.")

    async def _check_dates(self) -> None:
        if not (named := next((each for each in SALE if self.asked.get(each)), None)):
            return
        start, end = self.result.get(START), self.result.get(END)
        if not self.result.get("sale_price"):
            raise invalid(self.argument(named), Message("has no effect without a sale price"))
        if start and end and end <= start:
            raise invalid(self.argument(END), Message("must be after the start of the sale"))
        if await has_ended(self.client, end):
            problem = Message("has passed on {day}, so nobody would get the sale price", day=_day_of(end))
            raise invalid(self.argument(END), problem, f'Give a later one, or clear: ["fields.{END}"].')

    async def _check_prices(self) -> list[str]:
        regular, sale = (Money.amount(self.result.get(name)) for name in PRICES[:2])
        if sale is None:
            unsold = Message("{name} has no price now, so it cannot be bought.", name=self.name)
            return [unsold] if regular is None else []
        if regular is not None and sale < regular:
            return self._sale_warnings(await self._money(sale))
        if "sale_price" in self.asked:
            price = await self._money(regular) if regular else reworded("none", Message("not set"))
            problem = Message("must be below the regular price, {price}", price=price)
            raise invalid(self.argument("sale_price"), problem)
        return [
            Message(
                "{name} loses its sale price of {sale}, which is no longer below the regular price.",
                name=self.name,
                sale=await self._money(sale),
            )
        ]

    def _sale_warnings(self, sale: str) -> list[str]:
        """Warns of a sale or of its dates, where the call has not given them itself."""
        if any(self.result.get(each) and each not in self.asked for each in (START, END)):
            start, end = (_day_of(self.result.get(each)) for each in (START, END))
            return [
                Message(
                    "{name} sells at its sale price of {sale} only from {start} until {end}.",
                    name=self.name,
                    sale=sale,
                    start=start or Message("now"),
                    end=end or Message("further notice"),
                )
            ]
        if not self.asked.keys() & set(SALE):
            return [Message("{name} is on sale, so customers still pay {sale}.", name=self.name, sale=sale)]
        return []

    async def _money(self, amount: Decimal) -> Message:
        try:
            return money(amount, (await Price().currency(self.client))[0][:10])
        except RestRefused:
            return money(amount, "")


def _day_of(value: Any) -> Message | None:
    try:
        return day(date.fromisoformat(as_text(value)[:10]))
    except ValueError:
        return None
