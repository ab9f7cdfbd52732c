"""A swapped image is named alike in its address, id, class and alt text."""

import pytest

from gateway.markup.images import File, Image, swapped

OLD = Image(5, File("https://a.example/up/old-scaled.jpg"), {}, link="https://a.example/old/")
NEW = Image(
    9,
    File("https://a.example/up/new.png", 2000, 1000),
    {
        "large": File("https://a.example/up/new-1024x512.png", 1024, 512),
        "thumbnail": File("/new-9x9.png", 9, 9),
    },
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
        (
            '<!-- wp:divi/image {"image":{"src":"@old.jpg","id":5,"width":"8","srcset":"@old.jpg 8w","sizes":"8px"}} /-->',
            '<!-- wp:divi/image {"image":{"src":"@new.png","id":9,"width":"2000","srcset":"@new.png 2000w, '
            '@new-1024x512.png 1024w","sizes":"(max-width: 2000px) 100vw, 2000px"}} /-->',
        ),
        (
            '<!-- wp:gallery {"ids":[55,5,"5"]} /-->[gallery ids="5,15" columns="5"]',
            '<!-- wp:gallery {"ids":[55,9,"9"]} /-->[gallery ids="9,15" columns="5"]',
        ),
        (
            '<!-- wp:a/b {"imageID":5,"imageUrl":"@old.jpg","id":5,"className":"wp-image-5","style":{}} /-->',
            '<!-- wp:a/b {"imageID":9,"imageUrl":"@new.png","id":5,"className":"wp-image-9","style":{}} /-->',
        ),
        (
            '<!-- wp:divi/gallery {"galleryIds":{"desktop":{"value":"5,15"}}} /-->',
            '<!-- wp:divi/gallery {"galleryIds":{"desktop":{"value":"9,15"}}} /-->',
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


def test_a_picture_that_is_gone_from_the_library_is_at_no_address():
    content = '<a href="https://a.example">Home</a>'
    assert swapped(content, Image(5, File(""), {}), NEW) == content


def test_other_images_and_other_ids_stay():
    content = '<!-- wp:block {"id": 5} /--><!-- wp:image {"id": 55} --><img src="/up/older.jpg" class="wp-image-55">'
    assert swapped(content, OLD, NEW) == content
