"""Markup is the same only if nothing but its spelling differs."""

import pytest

from gateway.markup.meaning import same_markup


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Fish & chips ", "Fish &amp; chips"),
        ("<IMG alt='a' style='top: 0;'/>", '<img style="top:0" alt="a" />'),
        ('<a target="_blank">', '<a target="_blank" rel="noopener">'),
        ('<!-- wp:x {"a":{},"b":"<\\/b>"} --><!-- /wp:x -->', '<!-- wp:x {"a":[],"b":"\\u003c/b>"} /-->'),
    ],
)
def test_respelled_markup_is_the_same(first, second):
    assert same_markup(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a part", "apart"),
        ("a; b", "a b"),
        ("it's", 'it"s'),
        ("<b>a</b>", "&lt;b&gt;a&lt;/b&gt;"),
        ('<a rel="nofollow">', "<a>"),
        ("<p>a</p>", "<p>a</p><p>"),
        ("<script>a</script>", "<script>b</script>"),
        ('<!-- wp:x {"a":true} /-->', '<!-- wp:x {"a":1} /-->'),
        ('<!-- wp:x {"a":"1"} /-->', '<!-- wp:x {"a":1} /-->'),
    ],
)
def test_any_other_difference_counts(first, second):
    assert not same_markup(first, second)
