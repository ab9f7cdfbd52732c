"""What the operator sees of the companion."""

import io
import zipfile

from gateway.ops import companion_zip
from tests.support.client import fetch
from tests.support.net import free_port, until


async def test_the_doctor_and_the_console_show_each_sites_version_and_the_console_gives_the_zip(
    new_hub, imitations, site, http
):
    sites = {"bakery": {"url": imitations.url}, "plain": {"url": site.url}}
    hub = await new_hub(sites, admin_listen=(console := f"127.0.0.1:{free_port()}")).start()
    version = companion_zip.version()
    reports = {each["site"]: each["facts"] for each in (await hub.cli("doctor", "--json")).json}
    assert reports["bakery"]["companion"] == version and "companion" not in reports["plain"]

    async def shows(path, text):
        return text in (await fetch(http, "GET", f"http://{console}{path}")).text

    await until(lambda: shows("/", f"Companion {version}"))
    assert await shows("/sites/bakery", f"Version {version}.") and await shows(
        "/sites/plain", "Not seen on this site"
    )
    async with http.get(f"http://{console}/lit-companion.zip") as reply:
        assert "lit-companion/lit-companion.php" in zipfile.ZipFile(io.BytesIO(await reply.read())).namelist()
