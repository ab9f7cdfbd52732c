"""All stored copies of a value change, or none does and the match is named."""

import json

import pytest

from gateway.common.errors import ValidationFailed
from gateway.markup import exact_edits, matching
from gateway.markup.forms import Form
from gateway.markup.matching import Obstacle
from gateway.markup.wording import Wording
from tests.markup.test_matching import replace

RYE, WHEAT = "https://a.example/up/rye.jpg", "https://a.example/up/wheat.jpg"
SMALL = RYE.replace(".jpg", "-300x200.jpg")
PDF = "https://a.example/up/prices.pdf"


def block(name, settings, html=""):
    return f"<!-- wp:{name} {json.dumps(settings, separators=(',', ':'))} -->{html}<!-- /wp:{name} -->"


def cover(**settings):
    return block("cover", {"url": RYE} | settings, f'<div style="top:0;background-image:url({RYE})"></div>')


def file(address, **settings):
    return block(
        "file", settings | {"href": address}, f'<a href="{address}">Prices</a><a href="{address}">Get</a>'
    )


def on_screens(value):
    return {"innerContent": {"desktop": {"value": value}, "phone": {"value": value, "hover": value}}}


LINK = block("navigation-link", {"label": "Shop", "id": 7, "kind": "post-type", "url": "/shop/"})
EMBED = block("embed", {"url": "https://tube.example/rye1"}, "<div>\nhttps://tube.example/rye1\n</div>")
TAB = block("acme/tab", {"tabName": "Rye"}, "<span>Rye</span>")
PICTURES = [
    cover(id=5),
    block("image", {"id": 5}, f'<a href="{RYE}"><img src="{SMALL}"></a>'),
    block(
        "media-text",
        {"mediaId": 5},
        f'<figure style="background-image:url({RYE})"><img src="{RYE}"></figure>',
    ),
    block("group", {"style": {"background": {"backgroundImage": {"url": RYE, "id": 5}}}}),
    block("acme/card", {"imageID": 5, "imageUrl": RYE}),
    block("divi/image", {"image": {"src": RYE, "srcset": f"{SMALL} 300w"}}),
    f'<img class="wp-image-5" src="{RYE}">',
    f'<img src="{RYE}" srcset="{SMALL} 300w">',
]


@pytest.mark.parametrize("content", PICTURES)
def test_a_picture_with_an_id_or_sizes_is_left_to_image_but_may_move_to_another_host(content):
    text, obstacles = replace(content, (RYE, WHEAT))
    assert (text, set(obstacles)) == (content, {Obstacle.PICTURE})
    pair = ("https://a.example", "https://b.example")
    assert replace(content, pair)[0] == content.replace(*pair)


@pytest.mark.parametrize(
    ("content", "pair"),
    [
        (cover(), (RYE, WHEAT)),
        (f'<img src="{RYE}" data-full-url="{RYE}" srcset="">', (RYE, WHEAT)),
        (EMBED, ("https://tube.example/rye1", "https://tube.example/oat")),
        (block("divi/team-member", {"position": on_screens("Baker")}), ("Baker", "Chef")),
        (block("divi/blurb", {"imageIcon": on_screens({"alt": "Rye"})}), ("Rye", "Oat")),
        (
            block("divi/image", {"decoration": {"attributes": [{"name": "alt", "value": "Rye"}]}}),
            ("Rye", "Oat"),
        ),
        ('[et_pb_blurb title="Rye" title_tablet="Rye" title__hover="Rye" /]', ("Rye", "Oat")),
        ('[et_pb_team_member name="Rye" position="Rye baker" /]', ("Rye", "Oat")),
        (block("more", {"customText": "Rye"}, "<!--more Rye-->"), ("Rye", "Oat")),
        (block("paragraph", {"placeholder": "Rye"}, "<p>Rye</p>"), ("Rye", "Oat")),
    ],
)
def test_every_copy_changes(content, pair):
    assert replace(content, pair)[0] == content.replace(*pair)


def test_elementors_picture_is_left_to_image():
    data = json.dumps([{"settings": {"image": {"url": RYE, "id": 5}}}])
    assert replace(data, (RYE, WHEAT), form=Form.JSON) == (data, [Obstacle.PICTURE])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"title": "Rye"}, "Oat"), ({"title": "Other"}, "Rye"), ({"title": "A Rye", "unknown": "Rye"}, "Rye")],
)
def test_a_builders_copy_for_search_changes_only_with_its_data(settings, expected):
    data = json.dumps([{"settings": settings}])
    assert matching.replace_in_copy("Rye", [Wording("Rye", "Oat")], data)[0] == expected


def test_elementors_values_for_other_screens_change_too():
    data = json.dumps([{"settings": {"title": "Rye", "title_mobile": "Rye", "title_tablet_extra": "Rye"}}])
    assert replace(data, ("Rye", "Oat"), form=Form.JSON)[0] == data.replace("Rye", "Oat")


@pytest.mark.parametrize(
    ("content", "pair", "obstacles"),
    [
        (LINK, ("/shop/", "/store/"), {Obstacle.ENTRY}),
        (EMBED, ("rye", "oat"), {Obstacle.IN_ADDRESS}),
        (EMBED, ("https://tube.example/rye", "https://tube.example/oat"), {Obstacle.IN_ADDRESS}),
        (TAB, ("Rye", "Oat"), {Obstacle.IN_SETTING, Obstacle.HAS_COPY}),
        (
            block("acme/a", {"title": "Rye"}, '<p data-t="Rye">'),
            ("Rye", "Oat"),
            {Obstacle.IN_SETTING, Obstacle.HAS_COPY},
        ),
        (cover(), (RYE, "/a(1).jpg"), {Obstacle.MAKES_MARKUP, Obstacle.HAS_COPY}),
        (block("acme/file", {"id": 5, "url": PDF}), (PDF, "/new.pdf"), {Obstacle.BESIDE_ID}),
        (block("divi/icon", {"icon": on_screens({"unicode": "e1"})}), ("e1", "x"), {Obstacle.IN_SETTING}),
    ],
)
def test_no_copy_changes_if_one_cannot(content, pair, obstacles):
    text, found = replace(content, pair)
    assert (text, set(found)) == (content, obstacles)


def test_a_block_that_is_left_holds_back_no_other():
    def page(word):
        return TAB.replace("</span>", f"</span>{block('paragraph', {'a': 1}, word)}") + word

    assert replace(page("Rye"), ("Rye", "Oat"))[0] == page("Oat")


def test_a_file_with_a_new_address_loses_the_id_of_the_old_one():
    assert replace(file(PDF, id=5), (PDF, "/new.pdf")) == (file("/new.pdf"), [None] * 3)
    assert replace(file(PDF, id=5), (PDF, PDF.replace("//a", "//b")))[0] == file(
        PDF.replace("//a", "//b"), id=5
    )


@pytest.mark.parametrize(
    ("content", "pairs", "hint"),
    [
        (cover(), [(f'"{RYE}"', f'"{WHEAT}"')], "`image`"),
        (cover(), [(f"({RYE})", f"({WHEAT})")], "`image`"),
        (cover(id=5), [(f'"{RYE}"', f'"{WHEAT}"'), (RYE, WHEAT)], "`image`"),
        (PICTURES[-2], [(RYE, WHEAT)], "`image`"),
        (PICTURES[-1], [(RYE, WHEAT)], "`image`"),
        (block("image", {"id": 5}, PICTURES[-2]), [('"id":5', '"id":9')], "`image`"),
        (LINK, [("/shop/", "/store/")], "lit-menus-update"),
        (EMBED, [("rye1\n", "oat\n")], "both"),
        (TAB, [(">Rye", ">Oat")], "both"),
    ],
)
def test_an_exact_edit_of_one_copy_is_refused(content, pairs, hint):
    with pytest.raises(ValidationFailed) as refusal:
        exact_edits.replace_each(content, pairs)
    assert hint in refusal.value.hint


@pytest.mark.parametrize(
    ("content", "pairs", "expected"),
    [
        (TAB, [(">Rye", ">Oat"), ("Rye", "Oat")], TAB.replace("Rye", "Oat")),
        (PICTURES[-2], [(RYE, WHEAT), ("image-5", "image-9")], f'<img class="wp-image-9" src="{WHEAT}">'),
        (LINK, [("Shop", "Store")], LINK.replace("Shop", "Store")),
        (cover(id=5) + LINK, [(cover(id=5), "")], LINK),
    ],
)
def test_an_exact_edit_that_leaves_the_copies_agreeing_is_made(content, pairs, expected):
    assert exact_edits.replace_each(content, pairs) == expected
