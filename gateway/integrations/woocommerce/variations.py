"""A variation as an item of its own, so that one can be created, turned off and taken back."""

from collections.abc import Sequence
from dataclasses import replace

from gateway.integrations.woocommerce import attributes, offers, products
from gateway.integrations.woocommerce.attributes import Attributes
from gateway.integrations.woocommerce.offers import OFFER, Offer
from gateway.integrations.woocommerce.products import SHOP
from gateway.integrations.woocommerce.values import PRODUCTS, RULE, UPDATE_ABILITY, Product
from gateway.sdk import (
    DELETE,
    EDIT,
    FIELD,
    UNPUBLISHED,
    Field,
    Fields,
    GatewayError,
    Item,
    ItemId,
    Json,
    Markup,
    Message,
    NotFound,
    Query,
    Resource,
    Scanned,
    Shown,
    SiteError,
    Step,
    Written,
    _,
    as_text,
    dicts_in,
    dig,
    invalid,
    names,
    planned,
    reworded,
    status_field,
    within,
)
from gateway.sdk.tools import kind_named

ATTRIBUTES, PRICE = f"{FIELD}attributes", f"{FIELD}regular_price"
_FIXED = ("parent", ATTRIBUTES)  # Orders rely on these, so only a new variation takes them.
_STATUS = replace(status_field(("publish", "private", "trash")), barred_by=UPDATE_ABILITY)


class Variations(Resource):
    name = "product_variation"
    label = _("Variation")
    route = PRODUCTS  # It gives a variation too, and is the only one to give its description as stored.
    rule = RULE
    capability = "edit_products"
    is_paged = False
    can_create = True
    fields = (
        _STATUS,
        Field("parent", Product(), _("Product"), place="parent_id"),
        offers.prefixed(Field("attributes", Attributes(), _("Attributes")), FIELD),
        Field(
            "content",
            Markup(),
            _("Description"),
            place="description",
            aliases=["fields.description"],
            barred_by=UPDATE_ABILITY,
        ),
        *(offers.prefixed(each, FIELD) for each in OFFER.values()),
    )
    facts = ("type",)

    async def parse(self, replies: list[Json]) -> list[Item]:
        items = []
        for reply in replies:
            if reply.get("type") != "variation":
                raise NotFound(
                    Message("The shop has no such variation."),
                    "Its product's `fields.variations` lists them.",
                )
            item = self.item_of(reply | {"manage_stock": reply.get("manage_stock") is True})
            query = EDIT | {"_fields": "name,status,permalink"}
            product = await self.client.rest.get(f"{PRODUCTS}/{item.state['parent']}", query)
            items.append(
                replace(
                    item,
                    title=f"{as_text(dig(product, 'name'))} ({item.title})",
                    link=as_text(dig(product, "permalink")),
                    facts=item.facts | {"is_offered": dig(product, "status") == "publish"},
                    fields=Fields.of(
                        replace(each, is_read_only=each.key in _FIXED) for each in item.fields.values()
                    ),
                )
            )
        return items

    def title_of(self, state: Json) -> str:
        return attributes.as_name(as_text(state.get(ATTRIBUTES)))

    async def scan(self) -> Scanned:
        """It gives none, because find reads a variation's texts with its product."""
        return Scanned([])

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        self.unlisted = "A product's `fields.variations` lists its variations."
        return [], 0

    def shown(self, item: Item) -> Shown | None:
        is_offered = item.facts["is_offered"] and item.state["status"] == "publish"
        return Shown(inside=[item.link], told_by=[ATTRIBUTES, PRICE]) if is_offered else None

    async def fields_of_new(self, names: Sequence[str]) -> Fields:
        return Fields.of(each for each in self.fields if each is not _STATUS)

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        """An option that the product does not have yet is added to it first."""
        (step,) = await super().plan(current, given)
        if current:
            return [step]
        # WooCommerce does not offer a variation without a price.
        if missing := next((key for key in (*_FIXED, PRICE) if not step.values.get(key)), None):
            raise invalid(self.argument_name(missing), "is required")
        product = await self._product(step.values["parent"])
        offered = _offered(product)
        chosen = self._chosen(product, offered, attributes.of_lines(step.values[ATTRIBUTES]))
        step.values[ATTRIBUTES] = attributes.as_lines(chosen)
        widened = offered | {
            name: list(dict.fromkeys([*offered.get(name, ()), *chosen[name]])) for name in chosen
        }
        if widened == offered:
            return [step]
        kind = await kind_named(self.client, "product")
        first = Step(kind, product, {products.ATTRIBUTES: attributes.as_lines(widened)}, follows=True)
        return [first, replace(step, follows=True)]

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        await offers.check_texts(self.client, [as_text(step.values.get("content"))])
        if step.current is None or (step.before["status"] == "trash" and "status" in step.values):
            await self._check_options(step)
        if step.undoes is not None:
            return []
        name = reworded("The variation", names.of_item(self.name, None, step.title, self.label))
        asked, result = (within(each, FIELD) for each in (step.values, step.result))
        return await Offer(
            self.client, name, lambda each: self.argument_name(FIELD + each), asked, result
        ).check()

    async def is_public(self, step: Step) -> bool:
        """A product that the same change creates is a draft, or is judged for being published."""
        parent = step.result["parent"]
        return (
            not planned.is_placeholder(parent)
            and (await self._product(parent)).state["status"] not in UNPUBLISHED
        )

    async def write(self, current: Item, values: Json) -> Written:
        route = f"{PRODUCTS}/{current.state['parent']}/variations/{current.id}"
        is_trashed = values.get("status") == "trash"
        if others := {key: value for key, value in values.items() if key != "status" or not is_trashed}:
            await self.client.rest.write("POST", route, self.body(current, others), {"_fields": "id"})
        if is_trashed:
            await self.client.rest.write("POST", route, None, DELETE)
        return Written()

    async def create(self, values: Json, data: bytes) -> Item:
        product = await self._product(values["parent"])
        options = attributes.for_variation(values[ATTRIBUTES], dig(product.facts, SHOP, "attributes"))
        body = self.body(None, values) | {"attributes": options}
        reply = await self.client.rest.write(
            "POST", f"{PRODUCTS}/{product.id}/variations", body, {"_fields": "id"}
        )
        try:
            return await self.read(dig(reply, "id"))
        except GatewayError:
            raise SiteError("bad_reply", True, "the new variation could not be read") from None

    async def newest_id(self) -> int | None:
        """No id is needed: a creation whose reply was lost is found by its options, which are unique."""
        return 0

    async def created_since(self, newest_id: int, values: Json) -> list[Item]:
        return [
            await self.read(each)
            for each in _with_same_options(await self._product(values["parent"]), values)
        ]

    async def _product(self, product_id: ItemId) -> Item:
        if product := planned.item(product_id, "product"):
            return product
        kind = await kind_named(self.client, "product")
        return await kind.read(product_id)

    def _chosen(
        self, product: Item, offered: attributes.Options, typed: attributes.Options
    ) -> attributes.Options:
        """The typed options, in the product's own spelling and order."""
        is_new = planned.is_placeholder(product.id)
        if not is_new and dig(product.facts, SHOP, "type") != "variable":
            hint = "Create a product with `fields.attributes`, or change this one's type in wp-admin."
            raise invalid("parent", "is no variable product", hint)
        fixed = {
            attributes.name_of(each)
            for each in dicts_in(dig(product.facts, SHOP, "attributes"))
            if not each.get("variation")
        }
        typed = {attributes.spelled(name, offered): some for name, some in typed.items()}
        varying = [name for name in offered if name not in fixed] or [
            name for name in typed if name not in fixed
        ]
        if typed.keys() != set(varying) or any(len(some) != 1 for some in typed.values()):
            raise invalid(
                self.argument_name(ATTRIBUTES), f"needs one option for each of: {', '.join(varying)[:500]}"
            )
        return {name: [attributes.spelled(typed[name][0], offered.get(name, ()))] for name in varying}

    async def _check_options(self, step: Step) -> None:
        """Customers could not choose a variation that fails this."""
        product = await self._product(step.result["parent"])
        offered = _offered(product)
        for name, some in attributes.of_lines(step.result[ATTRIBUTES]).items():
            if not set(some) <= set(offered.get(name, ())):
                problem = Message(
                    "{item} no longer offers “{option}”", item=product.label, option=some[0][:100]
                )
                raise invalid(self.argument_name(ATTRIBUTES), problem, "Create the variation anew.")
        if same := _with_same_options(product, step.result):
            problem = Message("{item} has such a variation already", item=product.label)
            raise invalid(self.argument_name(ATTRIBUTES), problem, f"Update product_variation {same[0]}.")


def _offered(product: Item) -> attributes.Options:
    return attributes.of_lines(as_text(product.value(products.ATTRIBUTES)))


def _with_same_options(product: Item, values: Json) -> list[int]:
    wanted = attributes.of_lines(values[ATTRIBUTES])
    return [number for number, options in products.variations_of(product).items() if options == wanted]
