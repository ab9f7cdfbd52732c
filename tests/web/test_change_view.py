from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from gateway.changes.change import Edit
from gateway.changes.seen import Seen, SeenEdit, SeenField
from gateway.content.menus import tree
from gateway.markup.forms import Form
from gateway.web import change_brief, change_view

SITE = "https://bakery.example"
WORDS = st.lists(st.text("ab1:", min_size=1, max_size=5), min_size=1, max_size=4).map(" ".join)


def view(field, link=""):
    item = SeenEdit(Edit(0, "update", "page", 1, "Title", link), [field], [], False)
    return change_view.items_of(Seen(None, [item]), SITE)[0]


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
    assert (item.link, change_view.picture_sources([item])) == ("", f"'self' {SITE}")


def menu(before, after):
    item = SeenEdit(Edit(0, "update", "wp_navigation", 1, "Main", ""), [], [], False)
    item.fields.append(SeenField("content", before, after, Form.HTML))
    return change_view.items_of(Seen(None, [item]), SITE)[0].fields[0].menu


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
    assert [each.label for each in view.sides["after"]] == ["Home", "html"]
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
    (brief,) = change_brief.briefs(Seen(SimpleNamespace(site_url=SITE), [item]), 5)
    assert ("added", "Wheat") in brief.fields[0].words[0]
