"""A swapped image is named alike in its address, id, class and alt text."""

import pytest

from gateway.content.text.images import File, Image, swapped

OLD = Image(5, File("https://a.example/up/old-scaled.jpg"), {}, link="https://a.example/old/")
NEW = Image(
    9,
    File("https://a.example/up/new.png", 2000, 1000),
    {"large": File("https://a.example/up/new-1024x512.png", 1024, 512)},
    'A "roll"',
    "https://a.example/new/",
)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '<!-- wp:image {"id":5,"sizeSlug":"large"} --><a href="/up/old.jpg">'
            '<img src="//cdn.example/up/old-1024x683.jpg" alt="Rye" class="a wp-image-5"/></a><!-- /wp:image -->',
            '<!-- wp:image {"id":9,"sizeSlug":"large"} --><a href="@new.png">'
            '<img src="@new-1024x512.png" alt="A &quot;roll&quot;" class="a wp-image-9"/></a><!-- /wp:image -->',
        ),
        (
            '<!-- wp:cover {"url":"@old.jpg","id":5} --><img class="wp-image-5" alt src="@old.jpg"><!-- /wp:cover -->',
            r'<!-- wp:cover {"url":"@new.png","id":9,"alt":"A \u0022roll\u0022"} -->'
            '<img class="wp-image-9" alt="A &quot;roll&quot;" src="@new.png"><!-- /wp:cover -->',
        ),
        (
            '<!-- wp:media-text {"mediaId":5,"mediaLink":"https://a.example/old/"} -->'
            '<figure style="background-image:url(@old.jpg)">',
            '<!-- wp:media-text {"mediaId":9,"mediaLink":"https://a.example/new/"} -->'
            '<figure style="background-image:url(@new.png)">',
        ),
        (
            '[caption id="attachment_5"]<img src="@old.jpg" srcset="@old.jpg 1x" width="300" height="9">[/caption]',
            '[caption id="attachment_9"]<img alt="A &quot;roll&quot;" src="@new.png" width="300" height="150">[/caption]',
        ),
        ('[et_pb_image src="@old.jpg" alt="Rye" /]', '[et_pb_image src="@new.png" alt="A %22roll%22" /]'),
        (
            '<!-- wp:divi/image {"image":{"value":{"src":"@old.jpg","id":"5","alt":""}},"a":"x--y"} /-->',
            r'<!-- wp:divi/image {"image":{"value":{"src":"@new.png","id":"9","alt":"A \u0022roll\u0022"}},'
            r'"a":"x\u002d\u002dy"} /-->',
        ),
    ],
)
def test_everything_that_names_the_image_follows(before, after):
    before, after = (each.replace("@", "https://a.example/up/") for each in (before, after))
    assert swapped(before, OLD, NEW) == after


def test_other_images_and_other_ids_stay():
    content = '<!-- wp:block {"id": 5} /--><!-- wp:image {"id": 55} --><img src="/up/older.jpg" class="wp-image-55">'
    assert swapped(content, OLD, NEW) == content
