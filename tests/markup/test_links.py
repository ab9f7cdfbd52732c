import pytest

from gateway.markup.links import Moves

MOVES = Moves(
    {
        "https://a.example/old/": "https://a.example/new/",
        "https://a.example/%d1%85/": "https://a.example/new/",
    }
)


@pytest.mark.parametrize(
    "text",
    [
        '<a href="https://a.example/{}/">https://a.example/{}</a>.',
        "See http://www.a.example/{}/?a=1#b, or //a.example/{}.",
        "<a href='/{}#top'>",
        r'{"url":"https:\/\/a.example\/{}\/","editor":"<a href=\"\/{}\/\">"}',
        r'<!-- wp:a {"text":"\u003ca href=\u0022/{}/\u0022\u003e"} /-->',
    ],
)
@pytest.mark.parametrize("old", ["old", "Old", "%D1%85", "х", r"\u0445"])
def test_each_spelling_of_a_link_follows(text, old):
    assert MOVES.made_in(text.replace("{}", old)) == text.replace("{}", "new")


@pytest.mark.parametrize(
    "text",
    [
        '"/older/" "/old/child/" "/old.pdf" "/up/old/" new/old/ and /old/',
        "https://b.example/old/ https://a.example.org/old/ https://sub.a.example/old/",
    ],
)
def test_other_addresses_stay(text):
    assert MOVES.made_in(text) == text
