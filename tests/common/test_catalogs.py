"""Every marked text is translated, with the placeholders of its source."""

import re

import jinja2
import pytest

from gateway.common.translation import catalog, translated
from tests.support.catalogs import LOCALE, forms, marked_texts, updated

PLACEHOLDER = re.compile(r"\{[^{}]*\}|[{}]|%\(\w+\)\w")


@pytest.mark.parametrize("path", sorted(LOCALE.glob("*.po")), ids=lambda path: path.stem)
def test_every_marked_text_is_translated_with_its_placeholders(path):
    entries = [each for each in updated(path, marked_texts()) if each.id]
    assert len(entries) > 50
    assert [each.id for each in entries if not all(forms(each.string or ""))] == [], "Run `make catalogs`."
    for each in entries:
        found = [set(PLACEHOLDER.findall(form)) for form in forms(each.string)]
        needed = [set(PLACEHOLDER.findall(form)) for form in forms(each.id)]
        # A singular may spell its number out, or not.
        assert found[-1] == needed[-1] and all(form <= set.union(*needed) for form in found), each.id


def test_templates_can_use_a_catalog_and_unknown_texts_stay():
    pages = jinja2.Environment(extensions=["jinja2.ext.i18n"])
    pages.install_gettext_translations(catalog("de"), newstyle=True)
    page = pages.from_string("{{ _('Price') }}, {{ ngettext('%(num)s ox', '%(num)s oxen', 2) }}")
    assert page.render() == "Preis, 2 oxen"
    assert [translated("", "de"), translated("Price", "en")] == ["", "Price"]
