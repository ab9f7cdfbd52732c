from hypothesis import given
from hypothesis import strategies as st

from gateway.changes.change import Edit
from gateway.changes.seen import Field, Seen, SeenEdit
from gateway.content.text.forms import Form
from gateway.web import change_view

SITE = "https://bakery.example"
WORDS = st.lists(st.text("ab1:", min_size=1, max_size=5), min_size=1, max_size=4).map(" ".join)


def view(field, link=""):
    item = SeenEdit(Edit(0, "update", "page", 1, "Title", link), [field], [], False)
    return change_view.items_of(Seen(None, [item]), SITE)[0]


@given(WORDS, WORDS)
def test_a_passage_reads_as_the_old_text_and_as_the_new(before, after):
    for passage in view(Field("content", before, after, Form.PLAIN)).fields[0].words:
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
    item = view(Field("content", "", markup, Form.HTML), link="javascript:alert(1)")
    assert [each.address for each in item.fields[0].pictures] == sources[:1]
    assert [each.detail for each in item.fields[0].unseen] == sources
    assert (item.link, change_view.picture_sources([item])) == ("", f"'self' {SITE}")
