"""Every declared field of every item type, as its owner reads it."""

import html
import importlib
import pkgutil
import re

import pytest

import gateway.content
import gateway.integrations
from gateway.changes.change import Change, Edit, Values
from gateway.changes.seen import Readable
from gateway.common import integrations
from gateway.common.translation import translated
from gateway.content.fields import Field
from gateway.content.kinds.posts import Posts
from gateway.content.kinds.terms import Terms
from gateway.content.post_types import PostType, Taxonomy
from gateway.content.site_kinds import CORE
from gateway.integrations.acf import fields as acf
from gateway.integrations.elementor import fields as elementor
from gateway.integrations.pods import fields as pods
from gateway.integrations.woocommerce import products
from gateway.pages.views.alike import grouped
from gateway.pages.views.items import items_of
from gateway.web.responses import _templates

SITE = "https://bakery.example"
CATEGORY = Taxonomy("category", "categories", "wp/v2/categories", True, ("post",), "Categories")
# What is stored for people before and after, and how the new value has to read in English and in German.
SAMPLES = {
    "money": ("30 EUR", "1232.5 EUR", "€1,232.50", "1.232,50 €"),
    "integer": (3, 1200, "1,200", "1.200"),
    "boolean": (False, True, "Yes", "Ja"),
    "date": ("20270321", "20270322", "March 22, 2027", "22. März 2027"),
    "date-time": (
        "2027-03-21T18:00:00",
        "2027-03-22 19:00:00",
        "March 22, 2027, 7:00 PM",
        "22. März 2027, 19:00",
    ),
    "time-zone": ("UTC", "Europe/Vienna", "Vienna (Central European Time)", "Wien (Mitteleuropäische Zeit)"),
    "date-format": ("Y-m-d", "j. F Y", "9. March 2030", "9. März 2030"),
    "id": (0, "Oslo (4711)", "Oslo", "Oslo"),
    "picture": (0, {"image": f"{SITE}/uploads/oslo.png"}, "oslo.png", "oslo.png"),
    "terms": ("Oslo", "Oslo, Rio (new)", "Oslo, Rio (new)", "Oslo, Rio (neu)"),
    "slug": ("oslo", "malm%c3%b6", "malmö", "malmö"),
    "role": ([], ["oslo_rio"], "Oslo rio", "Oslo rio"),
    "template": ("", "templates/oslo_rio.php", "Oslo rio", "Oslo rio"),
    "file": (None, {"name": "oslo.png", "bytes": 2000, "sha256": "4711"}, "oslo.png", "oslo.png"),
    "html": ("<p>Oslo</p>", "<p>Rio&#038;Co</p>", "Rio&Co", "Rio&Co"),
    "menu": ("<p>Oslo</p>", "<p>Rio</p>", "Rio", "Rio"),
    "json": ('[{"settings":{"title":"Oslo"}}]', '[{"settings":{"title":"Rio"}}]', "Rio", "Rio"),
    "colour": ("#000000", "#1a5632", "#1a5632", "#1a5632"),
    "version": ("1.9", "1.10", "1.10", "1.10"),
    "plain": ("Oslo", "Rio", "Rio", "Rio"),
}


def fields_in(value):
    if isinstance(value, Field):
        yield value
    elif isinstance(value, type) and value.__module__.startswith("gateway."):
        yield from fields_in(vars(value).get("fields"))
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from fields_in(each)


def declared():
    """Those that stand in a module or class, and those that are made for a site's own types and items."""
    modules = [
        importlib.import_module(each.name)
        for package in (gateway.content, gateway.integrations)
        for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    found = [value for module in modules for name, value in vars(module).items() if name[:2] != "__"]
    made = [
        Terms(None, CATEGORY).fields,
        Posts(None, PostType("post", "wp/v2/posts", (CATEGORY,), ""))._of_this_type,
        [products._field(name, 4711, "Oslo") for name in products._VALUES],
        [elementor._field(key, True) for key in (elementor._DATA, *elementor._LABELS)],
        # A site names these fields itself, so they borrow a label that has a translation.
        acf._declared({"date": {"description": "`Ymd`"}, "logo": {"type": ["integer", "null"]}}, ""),
        acf._declared({"link": {"items": {"type": "integer"}}, "logo": {"items": {"type": "number"}}}, ""),
        [pods._field("rio_1", {"type": each, "label": "Cost"}, None) for each in pods._SHOWN_AS],
    ]
    return list(dict.fromkeys(fields_in([*found, *made])))


def rendered(item_type, field, before, after, language):
    values = Values({field.key: before}, {field.key: after}, declared={field.key: field.for_pages()})
    edit = Edit(0, "update", item_type, 4711, "Oslo &#038; Rio", f"{SITE}/oslo/", retained=values)
    change = Change("c", "bakery", SITE, "waiting", "lit-content-update", "jo", "Chat", "g", 0, edits=[edit])
    group = grouped(items_of(Readable().see(change, change.edits), SITE, language))
    macros = _templates(language).get_template("changes.html").make_module({"when": str})
    # Each text is a line, without what only screen readers get.
    markup = re.sub(r'<span class="unseen">.*?</span>', "", macros.items(change, group))
    lines = (" ".join(html.unescape(each).split()).strip(":·→ ") for each in re.split("<[^>]*>", markup))
    return [each for each in lines if each]


def check(item_type, field, before, after, english, german):
    shown = {language: rendered(item_type, field, before, after, language) for language in ("en", "de")}
    for language, expected in (("en", english), ("de", german)):
        assert expected in shown[language], (field.key, shown)
        assert not re.search(r"4711|&#|&amp|\w_\w|\w:[a-z]|[{}\[\]]|True|False", " ".join(shown[language])), (
            shown
        )
    # What reads alike in both languages is the site's own, or the catalog says that it is the same word.
    for text in set(shown["en"]) & set(shown["de"]):
        text = text.removesuffix(", Oslo")
        assert re.match(r"(?i)oslo|rio|malmö|utc|[#(\d]", text) or text in SAME_IN_GERMAN, (field.key, text)


SAME_IN_GERMAN = {
    "Plugin",
    "Theme",
    "Version",
    "Administrator",
    "Text",
    "Status",
    "Name",
    "Link",
    "Logo",
    "Spam",
    "Template",
    "Button",
    "Website",
    "Widget",
}


def test_every_field_reads_as_words_in_both_languages():
    fields = declared()
    assert {"status", "event.start_date", "seo.title", "shop.variations.4711.regular_price"} <= {
        each.key for each in fields
    }
    for field in fields:
        about = field.for_pages()
        for value, label in about["choices"].items():
            check("page", field, None if value != "" else "Oslo", value, label, translated(label, "de"))
        if not about["choices"] or about["type"] == "role":
            check("page", field, *SAMPLES[about["type"] or about["form"]])


@pytest.mark.parametrize(
    "item_type",
    [
        *("post", "page", "wp_block", "term:category", "term:post_tag", "ability"),
        *(kind.name for kind in CORE if kind.label),
        *(known.slug for each in integrations.every() for known in each.post_types),
        *(kind.name for each in integrations.every() for kind in each.resources),
    ],
)
def test_every_item_type_has_a_label_in_both_languages(item_type):
    check(item_type, Posts.fields[1], *SAMPLES["html"])
