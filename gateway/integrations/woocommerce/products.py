"""A product's prices, stock and attributes, and its variations' values."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gateway.integrations.woocommerce import attributes, offers
from gateway.integrations.woocommerce.attributes import Attributes
from gateway.integrations.woocommerce.offers import END, OFFER, PRICES, START, STOCK, Offer
from gateway.integrations.woocommerce.values import PRODUCTS
from gateway.sdk import (
    EDIT,
    PAGE,
    Collection,
    Field,
    Fields,
    Item,
    Json,
    Markup,
    Message,
    Post,
    PostFields,
    RestRefused,
    Step,
    Text,
    _,
    as_text,
    dicts_in,
    dig,
    gather_limited,
    get_if_allowed,
    invalid,
    names,
    reworded,
    trash,
    within,
)

SHOP = "shop."  # Then the field, or `variations.<id>.` and the field.
ATTRIBUTES = f"{SHOP}attributes"
# As a product or variation has them in WooCommerce's own routes. `_field` puts one into a post.
_VALUES = Fields.of(
    [
        *OFFER.values(),
        Field("description", Markup(), _("Description")),
        Field("purchase_note", Markup(), _("Note after a purchase")),
        Field("button_text", Text(), _("Button")),
        Field("external_url", Text(), _("Link")),
        Field("attributes", Attributes(), _("Attributes")),
        # It is read-only, because stock systems know a product by it.
        Field("sku", Text(), _("Article number"), is_read_only=True),
    ]
)
_READ: Json = EDIT | {"_fields": ",".join(["id,type,variations,images,image", *_VALUES])}


class Products(PostFields):
    post_types = ("product",)

    async def read(self, posts: list[Post]) -> None:
        products: dict[Any, Json] = {}
        for status, is_trash in (("any", False), ("trash", True)):
            ids = [post.id for post in posts if (post.state["status"] == "trash") == is_trash]
            with contextlib.suppress(RestRefused):
                listed = await Collection(self.client.rest, PRODUCTS, _READ | {"status": status}).these(ids)
                products |= {each["id"]: each for each in listed}
        for post in (post for post in posts if post.id not in products):
            post.note_unsearched("only prices and variations, which WooCommerce does not give this account")
        found = [(post, products[post.id]) for post in posts if post.id in products]
        await gather_limited(4, [partial(self._read_product, *each) for each in found])

    async def fields_of_new(self, names: Sequence[str]) -> list[Field]:
        return [_field(name) for name in (*PRICES, *STOCK, "attributes")]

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
        own = within(step.values, SHOP).items()
        await offers.check_texts(
            self.client, [text for key, text in own if isinstance(_VALUES[_name(key)].type, Text)]
        )
        if ATTRIBUTES in step.values:
            _check_attributes(step)
        warnings: list[str] = []
        results = by_part(step.result)
        for prefix, asked in by_part(step.values).items() if step.undoes is None else ():
            part = step.current.facts[prefix] if step.current else {}
            name, argument = label_of(step.title, prefix, part), partial(_argument, prefix, part)
            warnings += await Offer(self.client, name, argument, asked, results[prefix]).check()
        return warnings

    async def write(self, current: Item, values: Json) -> None:
        route, changed = f"{PRODUCTS}/{current.id}", by_part(values)
        own, product = changed.pop(SHOP, {}), current.facts.get(SHOP, {})
        if own.get("attributes"):  # Only a new product gets here without being variable.
            own["type"] = "variable"
        if "attributes" in own:
            own["attributes"] = attributes.for_product(own["attributes"], product.get("attributes"))
        if own:
            await self.client.rest.write("POST", route, own, {"_fields": "id"})
        # The batch answers 200 even where a variation fails, so only reading back shows a failure.
        updates = [{"id": _id(prefix)} | asked for prefix, asked in changed.items()]
        for start in range(0, len(updates), PAGE):
            await self.client.rest.write(
                "POST", f"{route}/variations/batch", {"update": updates[start : start + PAGE]}
            )

    async def _check_trash(self, step: Step, item: Item) -> None:
        """WooCommerce brings variations and filter entries back only on a restore in wp-admin."""
        product = item.facts.get(SHOP)
        if trash.enters(step) and product is None:
            raise trash.refusal_to_enter(
                item, Message("WooCommerce does not tell this account what would go with it")
            )
        if product is None:
            return
        is_filterable = attributes.has_shared(product.get("attributes"))
        is_taken_back = trash.enters(step) and step.undoes is not None and not variations_of(item)
        left = Message("entries in the shop's filters") if is_filterable else None
        left = Message("variations") if product.get("type") == "variable" and not is_taken_back else left
        if left and trash.enters(step):
            raise trash.refusal_to_enter(item, trash.loss_of(left))
        if left and trash.leaves(step):
            raise trash.refusal_to_leave(item, left)

    async def _read_product(self, post: Post, product: Json) -> None:
        await self._add(post, product, None)
        if product.get("type") == "variable":
            variations = Collection(self.client.rest, f"{PRODUCTS}/{product['id']}/variations", _READ)
            listed = (await variations.all()).required(f"the variations of product {product['id']}")
            described = [each for each in listed if each.get("description")]
            await gather_limited(4, [partial(self._read_description, post, each) for each in described])
            for each in listed:
                await self._add(post, each | {"type": "variation"}, each["id"])

    async def _add(self, post: Post, part: Json, variation: int | None) -> None:
        post.facts[_prefix(variation)] = part
        post.note_files(
            each.get("id") for each in dicts_in([part.get("image"), *dicts_in(part.get("images"))])
        )
        values = {name: part[name] for name in _fields_of(part) if name in part}
        values |= {name: as_text(values[name]) for name in values.keys() & {START, END}}
        if values.get("manage_stock") == "parent":
            values["manage_stock"] = False
        for name, value in (values | ({"sku": as_text(part["sku"])} if part.get("sku") else {})).items():
            field = _field(name, variation, _options(part) if variation else "")
            is_past = name == "sale_price" and await offers.has_ended(self.client, part.get(END))
            post.add(offers.as_past(field) if is_past else field, value)
        is_variable, listed = part.get("type") == "variable", Attributes().read(part.get("attributes"))
        if is_variable or (listed and not variation):
            # A new option of an attribute that the whole shop shares becomes a public term.
            is_shared = attributes.has_shared(part.get("attributes"))
            post.add(
                replace(_field("attributes"), is_read_only=not is_variable, reaches_others=is_shared), listed
            )

    async def _read_description(self, post: Post, variation: Json) -> None:
        """The list of variations gives it rendered, and only the route for products gives it as stored."""
        query = EDIT | {"_fields": "id,description"}
        stored = dig(
            await get_if_allowed(self.client.rest, f"{PRODUCTS}/{variation['id']}", query), "description"
        )
        if isinstance(stored, str):
            variation["description"] = stored
        else:
            del variation["description"]
            post.note_unsearched(
                "only the descriptions of variations, which WooCommerce does not give as stored"
            )


def variations_of(product: Item) -> dict[int, attributes.Options]:
    """By id, the option of each attribute. A variation that takes any option lacks that attribute."""
    parts = (part for key, part in product.facts.items() if key.startswith(f"{SHOP}variations."))
    return {part["id"]: attributes.of_reply(part.get("attributes")) for part in parts}


def by_part(values: Json) -> dict[str, Json]:
    """The values grouped by the prefix of the product itself, and of each variation."""
    parts: dict[str, Json] = defaultdict(dict)
    for key, value in values.items():
        if key.startswith(SHOP):
            prefix, _, name = key.rpartition(".")
            parts[f"{prefix}."][name] = value
    return parts


def label_of(title: str, prefix: str, part: Json) -> Message:
    """What a warning calls a product or a variation. It has the title, as a change can hold many."""
    label = names.of_item("product", None, title)
    if prefix == SHOP:
        return reworded(f"The product “{title[:100]}”", label)
    return reworded(
        f"Variation {_id(prefix)} of “{title[:100]}”",
        Message("{product} ({options})", product=label, options=_options(part)[:200]),
    )


def _field(name: str, variation: int | None = None, of: str = "") -> Field:
    return replace(
        offers.prefixed(_VALUES[name], _prefix(variation)),
        of=of,
        place=(),
        argument=("fields", "variations", variation, name) if variation else ("fields", name),
    )


def _prefix(variation: int | None) -> str:
    return f"{SHOP}variations.{variation}." if variation else SHOP


def _fields_of(product: Json) -> tuple[str, ...]:
    """The fields that this type of product takes. WooCommerce derives or ignores the others."""
    return {
        "variable": ("manage_stock", "stock_quantity", "purchase_note"),
        "variation": (*PRICES, *STOCK, "description"),
        "grouped": (),
        "external": (*PRICES, "button_text", "external_url"),
    }.get(as_text(product.get("type")), (*PRICES, *STOCK, "purchase_note"))


def _check_attributes(step: Step) -> None:
    argument, wanted = _argument(SHOP, {}, "attributes"), attributes.of_lines(step.values[ATTRIBUTES])
    if step.current is None:
        own = by_part(step.values)[SHOP]
        if wanted and (name := next((each for each in (*PRICES, "stock_status") if own.get(each)), None)):
            problem = Message("belongs to each variation of a product that has attributes")
            raise invalid(
                _argument(SHOP, {}, name), problem, "Give it when you create each product_variation."
            )
        return
    held, variations = attributes.of_lines(step.before[ATTRIBUTES]), variations_of(step.current)
    # Undo could not bring back an attribute's settings, and existing variations would take any option of a new one.
    if step.undoes is None and (held.keys() - wanted.keys() or (variations and wanted.keys() - held.keys())):
        problem = Message("must keep its attributes, of which only the options can be changed here")
        raise invalid(argument, problem, f"Name all of these, or use wp-admin: {', '.join(held)[:500]}")
    used = ((name, each) for one in variations.values() for name, some in one.items() for each in some)
    for name, option in used:
        if option in held.get(name, ()) and option not in wanted.get(name, ()):
            problem = Message("must keep “{option}”, which a variation has", option=option[:100])
            raise invalid(
                argument, problem, "To stop selling it, set that product_variation's status to private."
            )


def _options(variation: Json) -> str:
    return attributes.as_name(Attributes().read(variation.get("attributes")))


def _name(key: str) -> str:
    return key.rpartition(".")[2]


def _id(prefix: str) -> int:
    return int(prefix.split(".")[2])


def _argument(prefix: str, part: Json, name: str) -> Message:
    field = _field(name) if prefix == SHOP else _field(name, _id(prefix), _options(part))
    return names.of_argument(field)
