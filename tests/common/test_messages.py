"""What tools and people read of one message, also after it was stored."""

from datetime import datetime
from decimal import Decimal

import orjson
import pytest

from gateway.common.errors import invalid
from gateway.common.messages import (
    Message,
    as_stored,
    counted,
    day,
    first_of,
    from_stored,
    in_language,
    money,
    shortened,
    with_hint,
)
from gateway.content import names
from gateway.content.fields import Field
from gateway.content.value_types import Money

PAGE = names.of_item("page", 12, "{0.__class__} }")
PRICE = names.of_argument(Field("field.regular_price", Money(), "Price", of="{Size}"))
CASES = [
    (PAGE, "page 12 “{0.__class__} }”", "Page “{0.__class__} }”", "Seite „{0.__class__} }“"),
    (names.of_item("post", 3, "A &#038; B"), "post 3 “A &#038; B”", "Post “A & B”", "Beitrag „A & B“"),
    (names.of_item("term:odd_key", 3, ""), "term:odd_key 3", "Term", "Begriff"),
    (
        invalid(PRICE, Message("does not exist")).message,
        "fields.regular_price: does not exist",
        "Price, {Size}: does not exist",
        "Preis, {Size}: existiert nicht",
    ),
    (
        invalid("replace.0.old", Message("does not exist")).message,
        "replace.0.old: does not exist",
        "does not exist",
        "existiert nicht",
    ),
    (
        with_hint(Message("it is in use"), "Ask lit-x."),
        "it is in use Ask lit-x.",
        "it is in use",
        "der Begriff wird verwendet",
    ),
    (first_of(["a", "b", "c", "d"], 2, "; "), "a; b; and 2 more", "a; b; and 2 more", "a; b; und 2 weitere"),
    (counted("{count} ox", "{count:,} oxen", 1200), "1,200 oxen", "1,200 oxen", "1.200 oxen"),
    (money(Decimal("1200.5"), "EUR"), "1200.5", "€1,200.50", "1.200,50\xa0€"),
    (money(Decimal("0.125"), ""), "0.125", "0.125", "0,125"),
    (
        day(datetime.fromisoformat("2027-03-22 19:00")),
        "2027-03-22 19:00",
        "March 22, 2027, 7:00\u202fPM",
        "22. März 2027, 19:00",
    ),
    (
        shortened(Message("the text {name}", name="a\nb" + "c" * 30), 12),
        "the text a …",
        "the text a bcccccccc…",
        "der Text a bcccccccc…",
    ),
]


@pytest.mark.parametrize(("message", "for_tools", "english", "german"), CASES)
def test_tools_read_keys_and_people_read_words(message, for_tools, english, german):
    stored = from_stored(orjson.loads(orjson.dumps(as_stored(message))))
    for each in (message, stored):
        assert [each, in_language(each, "en"), in_language(each, "de")] == [for_tools, english, german]
