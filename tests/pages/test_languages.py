"""A further language is one catalog."""

import pytest

from gateway.common import translation


@pytest.fixture
def french(tmp_path, monkeypatch):
    (tmp_path / "locale").mkdir()
    (tmp_path / "locale" / "fr.po").write_text(
        'msgid "My connections"\nmsgstr "Mes connexions"\n\nmsgid "Page not found"\nmsgstr "Page introuvable"\n'
    )
    monkeypatch.setattr(translation, "_PACKAGE", tmp_path)
    translation.languages.cache_clear()
    yield
    translation.languages.cache_clear()
    translation.catalog.cache_clear()


async def test_a_site_and_a_browser_can_choose_any_language_that_has_a_catalog(french, hub_for, site):
    hub = await hub_for(site, language="FR", access="review")
    client, browser = await hub.connect(), await hub.portal(site)
    page = await browser.open(f"{hub.url}/sites/bakery/portal/connections")
    assert '<html lang="fr">' in page.text and "<h1>Mes connexions</h1>" in page.text
    assert await client.tools() and not (await client.call("lit-guide")).get("isError")
    for asked, title in (("nl, fr-CA;q=0.8, en;q=0.5", "Page introuvable"), ("en-GB, fr", "Page not found")):
        assert (
            title
            in (await hub.get("/nothing", headers={"Accept": "text/html", "Accept-Language": asked})).text
        )
