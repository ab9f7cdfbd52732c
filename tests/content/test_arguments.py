"""From a tool's arguments to values, without a site."""

from gateway.content.arguments import values_of
from gateway.content.fields import Field, Fields
from gateway.content.value_types import Given, Money, Text, Type


async def test_an_alias_never_takes_the_name_of_a_list_that_holds_other_fields():
    fields = Fields.of(
        [
            Field("shop.12.price", Money(), argument=("fields", "variations", 12, "price")),
            Field(
                "own.variations",
                Type(),
                argument=("fields", "own", "variations"),
                aliases=["fields.variations"],
            ),
        ]
    )
    arguments = {"fields": {"variations": [{"id": 12, "price": "6,50"}], "own": {"variations": "Two"}}}
    values = await values_of(arguments, fields, Given(None, "", None, None, []), "product")
    assert values == {"shop.12.price": "6.50", "own.variations": "Two"}


def test_replace_leaves_internal_and_read_only_texts():
    fields = Fields.of(
        [
            Field("field.note", Text()),
            Field("field.token", Text(), is_internal=True),
            Field("field.number", Text(), is_read_only=True),
        ]
    )
    assert list(fields.texts(dict.fromkeys(fields, "Rye"))) == ["field.note"]
