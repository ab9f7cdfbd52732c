"""The gateway on sites other than the shared one."""

from tests.support.client import fetch


async def test_a_site_with_a_classic_theme_is_separate(new_wp, wp, hub_for, http):
    classic = new_wp(theme="classic")
    classic.php("update_option('blogname', 'Choir');")
    client = await (await hub_for(classic)).connect()
    assert (await client.data("lit-site-status"))["site"]["name"] == "Choir"
    assert "<h1>Hello world!</h1>" in (await fetch(http, "GET", f"{classic.url}/hello-world/")).text
    assert "Choir" not in (await fetch(http, "GET", wp.url)).text


async def test_a_site_in_a_network_can_be_connected(new_wp, new_hub):
    url = new_wp(multisite=True).add_site("shop")
    client = await (await new_hub({"bakery": {"url": url}}).start()).connect()
    assert (await client.data("lit-site-status"))["site"] == {"name": "shop", "url": url}
