import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.changes.change import Edit
from gateway.changes.seen import Seen, SeenEdit, SeenField
from gateway.common.messages import Message
from gateway.content.menus import tree
from gateway.content.value_types import Picture
from gateway.markup.forms import Form
from gateway.pages.views.alike import grouped
from gateway.pages.views.briefs import briefs
from gateway.pages.views.items import items_of, picture_sources
from gateway.pages.views.notes import notes_of

SITE = "https://bakery.example"
WORDS = st.lists(st.text("ab1:", min_size=1, max_size=5), min_size=1, max_size=4).map(" ".join)


def view(*fields, link=""):
    item = SeenEdit(Edit(0, "update", "page", 1, "Title", link), list(fields), [], False)
    return items_of(Seen(None, [item]), SITE, "en")[0]


@given(WORDS, WORDS)
def test_a_passage_reads_as_the_old_text_and_as_the_new(before, after):
    for passage in view(SeenField("content", before, after, Form.PLAIN)).fields[0].words:
        assert "".join(text for kind, text in passage if kind != "added") == before
        assert "".join(text for kind, text in passage if kind != "removed") == after


def test_only_plain_pictures_on_the_site_are_loaded_and_only_web_links_followed():
    sources = [
        f"{SITE}/a.png",
        f"{SITE}/wp-admin/?x=a.png",
        f"{SITE}.example.org/a.png",
        f"{SITE}@example.org/a.png",
    ]
    markup = "".join(f'<img src="{each}">' for each in sources)
    item = view(SeenField("content", "", markup, Form.HTML), link="javascript:alert(1)")
    assert [each.address for each in item.fields[0].pictures] == sources[:1]
    assert [each.detail for each in item.fields[0].unseen] == sources
    assert (item.link, picture_sources([item])) == ("", f"'self' {SITE}")


def menu(before, after):
    item = SeenEdit(Edit(0, "update", "wp_navigation", 1, "Main", ""), [], [], False)
    item.fields.append(SeenField("content", before, after, Form.HTML))
    return items_of(Seen(None, [item]), SITE, "en")[0].fields[0].menu


def link(label, url, **more):
    return tree.link_markup({"label": label, "url": url, **more}, [])


def test_menu_entries_that_swap_their_addresses_are_marked():
    same = link("Home", "/")
    view = menu(
        same + link("Pay", "/pay") + link("Map", "/map"), same + link("Pay", "/map") + link("Map", "/pay")
    )
    assert [each[:3] for each in view.sides["after"]] == [
        ("Home", "/", False),
        ("Pay", "/map", True),
        ("Map", "/pay", True),
    ]
    assert view.words == view.unseen == []


def test_what_a_menus_entries_do_not_show_is_listed_beside_them():
    more = '<!-- wp:html --><p>Closed <a href="https://other.example/">today</a></p><!-- /wp:html -->'
    view = menu(link("Home", "/"), link("Home", "/") + more)
    assert [each.label for each in view.sides["after"]] == ["Home", "Html"]
    assert "Closed" in str(view.words) and [each.detail for each in view.unseen] == ["https://other.example/"]


def test_a_menu_with_damaged_markup_is_still_shown():
    assert menu('<!-- wp:navigation-link {"label":} /-->', link("Home", "/")) is None


def test_a_report_can_name_a_change_inside_a_submenu():
    before, after = (
        tree.link_markup({"label": "Shop", "url": "/shop"}, [link("Rye", "/rye"), link(label, "/new")])
        for label in ("Spelt", "Wheat")
    )
    edit = Edit(0, "update", "wp_navigation", 1, "Main", "")
    item = SeenEdit(edit, [SeenField("content", before, after, Form.HTML)], [], False)
    (brief,) = briefs(Seen(SimpleNamespace(site_url=SITE), [item]), 5, "en")
    assert brief.fields[0].words == [[("same", "“Spelt” is renamed “Wheat”.")]]


def test_a_menu_whose_entries_only_move_is_called_reordered():
    home, shop = link("Home", "/"), link("Shop", "/shop")
    assert menu(home + shop, shop + home).sentences == ["The entries are reordered."]
    assert menu(home, shop + home).sentences == ["“Shop” is added."]


@pytest.mark.parametrize(
    ("markup", "detail", "risk"),
    [
        ('<a href="https://sh\u043ep.example/">a</a>', "https://xn--shp-ted.example/", "letters other than"),
        ('<a href="https://sh%D0%BEp.example/">a</a>', "https://xn--shp-ted.example/", "letters other than"),
        ('<a href="https://shop.example@x.example">a</a>', "https://shop.example@x.example", "after the @"),
        ('<img src="//x.example/a.png">', "//x.example/a.png", "another website"),
        ("<script>go()</script>", "go()", "a program"),
        ('<a href="mailto:jo@shop.example">a</a>', "mailto:jo@shop.example", ""),
        (f'<img src="{SITE}/a.png">', f"{SITE}/a.png", ""),
    ],
)
def test_a_risk_is_told_in_plain_words(markup, detail, risk):
    things = view(SeenField("content", "", markup, Form.HTML)).fields[0].unseen
    (thing,) = (each for each in things if each.detail == detail)
    assert risk in thing.risk and bool(risk) == bool(thing.risk)


def test_a_builders_copy_of_its_words_is_shown_only_if_it_says_more():
    old, new = (json.dumps([{"settings": {"editor": f"<p>Until {hour}:00</p>"}}]) for hour in (18, 19))
    layout = SeenField("fields._elementor_data", old, new, Form.JSON, "Layout and text")
    for copy, labels in (
        ("Until 19:00", ["Layout and text"]),
        ("Until 19:00 pills", ["Text", "Layout and text"]),
    ):
        assert [
            each.label
            for each in view(layout, SeenField("content", "Until 18:00", copy, Form.HTML, "Text")).fields
        ] == labels


def test_what_differs_from_a_replace_stands_out():
    old = "<p>Open until 18:00{} at 5 Mill Lane.</p>"
    texts = [(old.format(end), old.format(end).replace("18", "19")) for end in ("", ",", "!", " today")]
    before, after = texts[0]
    odd = [after.replace("5", "7"), after + "<script></script>", after.replace("<p>", '<p class="x">')]
    items = [
        view(SeenField("content", *each, Form.HTML)) for each in (*texts, *((before, each) for each in odd))
    ]
    assert grouped(items) == ([(("", "18:00", "19:00"), 4)], items[:4], items[4:])


def test_like_notes_are_folded_and_what_was_not_searched_is_one_line():
    left = [Message("Not replaced in {item}.", item=name) for name in "abc"]
    gaps = [
        "Not searched: nav_menu, wp_widget. It needs a right.",
        "Not searched: wp_navigation. So does this.",
    ]
    assert notes_of([*gaps, *left, "Another."], "de") == (
        [*left[:2], "Another."],
        left[2:],
        "Menü und Widget",
    )


def views_of(*items):
    edits = [
        SeenEdit(Edit(at, "update", "page", at, "Bread"), fields, [], False)
        for at, fields in enumerate(items)
    ]
    return items_of(Seen(None, edits), "https://bakery.example", "en")


async def test_a_picture_field_loads_no_address_of_the_models():
    address = "https://elsewhere.example/a/secret.png"
    for value in (address, {"image": address}):
        shown = await Picture().shown(None, value)
        ((field,),) = (
            each.fields for each in views_of([SeenField("logo", 0, shown, Form.PLAIN, "Logo", "", "picture")])
        )
        assert field.pictures == [] and address in field.whole.new


def test_the_same_words_in_another_field_stand_out():
    body, other = (SeenField(name, "Anna", "Bob", Form.HTML, name) for name in ("content", "fields.owner"))
    group = grouped(views_of([body], [body], [body], [other]))
    assert (len(group.alike), [each.edit.position for each in group.others]) == (3, [3])


def test_markup_in_a_builders_copy_is_not_taken_for_the_layouts_edit():
    layout = SeenField("layout", '[{"a":1}]', '[{"a":2}]', Form.JSON, "Layout")
    (item,) = views_of([SeenField("content", "<p>5</p>", "<p><del>5</del></p>", Form.HTML, "Text"), layout])
    assert [each.label for each in item.fields] == ["Text", "Layout"]
