"""The most telling of the content tests once more, on sites that have the companion."""

import functools

import pytest

from tests.content.test_find_replace import (  # noqa: F401
    test_a_number_is_replaced_everywhere_in_one_change_and_one_undo,
    test_footnotes_stay_json,
    word,
)
from tests.content.test_posts import (  # noqa: F401
    editor,
    test_a_custom_type_with_fields_reports_what_the_site_dropped,
    test_an_authors_edit_loses_nothing,
    test_of_two_updates_with_one_rev_exactly_one_wins,
    test_only_set_status_changes_a_status_and_the_trash_can_be_undone,
    test_someone_elses_edit_stops_both_update_and_undo,
)
from tests.real.conftest import hub  # noqa: F401
from tests.support.wordpress import DISTINCT_SLUGS


@pytest.fixture(scope="module")
def new_wp(new_wp):
    return functools.partial(new_wp, companion=True)


@pytest.fixture(scope="module")
def wp(new_wp):
    return new_wp(plugins=[DISTINCT_SLUGS])
