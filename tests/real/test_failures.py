"""What real WordPress answers when it fails, and what the gateway makes of it."""

import contextlib

import pytest

from gateway.config.models import SiteConfig
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import Login, RestClient, RestRefused
from gateway.wordpress.site import Site
from gateway.wordpress.transport import new_session


@pytest.fixture(scope="module")
def wp(new_wp):
    return new_wp()


@pytest.fixture
async def rest(wp):
    async with new_session() as http:
        site = Site("bakery", SiteConfig(url=wp.url), http)
        yield RestClient(site, Login("admin", wp.add_password("admin")))


@contextlib.contextmanager
def edited(file, old, new):
    before = file.read_text()
    file.write_text(before.replace(old, new, 1))
    try:
        yield
    finally:
        file.write_text(before)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause", "may_have_run"),
    [
        ("config.php", "db.sock", "gone.sock", "database", False),
        ("wp-content/mu-plugins/tests.php", "<?php", "<?php undefined_function();", "php_error", True),
        ("wp-content/mu-plugins/tests.php", "<?php", "<?php wp_die('No licence');", "aborted", True),
    ],
)
async def test_the_true_cause_is_named(wp, rest, file, old, new, cause, may_have_run):
    with edited(wp.root / file, old, new), pytest.raises(SiteError) as failure:
        await rest.write("POST", "wp/v2/posts/1", {"title": "Rye"})
    assert (failure.value.cause, failure.value.may_have_run) == (cause, may_have_run)


async def test_a_write_that_the_database_refuses_keeps_wordpresss_reason(rest):
    with pytest.raises(RestRefused, match="Could not update post in the database") as refusal:
        await rest.write("POST", "wp/v2/posts/1", {"title": "x" * 70_000})
    assert refusal.value.wp_code == "db_update_error" and "too long" in refusal.value.hint


async def test_a_bad_field_is_named_with_its_reason(rest):
    with pytest.raises(RestRefused, match="comment_status is not one of open and closed") as refusal:
        await rest.write("POST", "wp/v2/posts/1", {"comment_status": "ajar"})
    assert list(refusal.value.payload()["fields"]) == ["comment_status"]


async def test_a_refusals_data_can_be_read(rest):
    with pytest.raises(RestRefused) as refusal:
        await rest.write("POST", "wp/v2/categories", {"name": "Uncategorized"})
    assert (refusal.value.wp_code, refusal.value.data["term_id"]) == ("term_exists", 1)
