import re


async def test_a_newcomer_approves_the_demos_waiting_change_and_finds_it_in_the_report(new_hub):
    hub = new_hub({})
    printed, client = await hub.spawn_demo()
    assert printed.startswith("lit-gateway is listening")
    browser, link = hub.browser(), re.search(r"http\S+/changes/\w+", printed)[0]
    screen = (await browser.submit(await browser.open(link), decision="wordpress")).location
    await browser.open(await browser.approve_in_wordpress(screen, "admin"))
    await browser.submit(await browser.open(link), containing='name="decision"', decision="approve")
    (found,) = (await client.data("lit-content-search", query="hours"))["items"]
    assert "7:00 to 14:00" in (await client.data("lit-content-get", type="page", id=found["id"]))["content"]
    report = (await browser.open(re.search(r"http\S+/report", printed)[0])).text
    assert all(each in report for each in ("Demo Agency", "October", "Opening hours"))
