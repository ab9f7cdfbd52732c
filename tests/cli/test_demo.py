import re

from tests.support.client import Client
from tests.support.hub import COMMAND
from tests.support.net import free_port, until


async def test_a_newcomer_approves_the_demos_waiting_change(new_hub):
    hub = new_hub({})
    free_port()  # The demo's console takes the next port.
    await hub.spawn([*COMMAND, "demo", "--port", hub.port])
    printed = await until(lambda: "Ctrl-C" in hub.log.read_text() and hub.log.read_text())
    assert printed.startswith("lit-gateway is listening")
    browser, link = hub.browser(), re.search(r"http\S+/changes/\w+", printed)[0]
    screen = (await browser.submit(await browser.open(link), decision="wordpress")).location
    await browser.open(await browser.approve_in_wordpress(screen, "admin"))
    await browser.submit(await browser.open(link), containing='name="decision"', decision="approve")
    client = Client(hub.http, hub.connector(), re.search(r"Bearer ([\w.-]+)", printed)[1])
    (found,) = (await client.data("lit-content-search", query="hours"))["items"]
    assert "7:00 to 14:00" in (await client.data("lit-content-get", type="page", id=found["id"]))["content"]
