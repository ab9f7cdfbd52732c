"""One update on three real sites."""

from tests.support import releases as made
from tests.support.agency import enrol, staff_pages
from tests.support.hub import STAFF
from tests.support.releases import FATAL, PLUGIN, plugin
from tests.support.rollout import act, decide, proposals, reaches


async def test_a_rollout_whose_first_site_breaks_leaves_the_others_untouched(
    new_hub, new_wp, site, releases, serve, http
):
    sites = {"bakery": releases}
    for name in ("choir", "dentist"):
        each = sites[name] = made.Releases(made.furnish(new_wp(plugins=[made.SOURCES], companion=True)))
        each.url = await serve(each.handle)
    for each in sites.values():
        # The same release everywhere, which cannot stand something that only the first site has.
        item = each.offer(PLUGIN, "2.0", plugin("2.0", f"if (defined('PAGE_CACHE')) {{ {FATAL} }}"))
    entries = {name: {"url": each.wp.url, "timeout": 120} for name, each in sites.items()}
    kim = {"user": "admin", "sites": ["*"], "role": "administrator", "email": "updates@agency.example"}
    staff = {"sign_in": {"site": "agency"}, "members": [kim]}
    hub = await new_hub({"agency": {"url": site.url}} | entries, staff=staff).start()
    for name, each in sites.items():
        await enrol(hub, name, each.wp)
    member, pages = await hub.connect(STAFF, "admin"), await staff_pages(hub, site, "admin")
    before = [each.files() for each in sites.values()]

    changes = await proposals(member, sites, "lit-updates-apply", items=[item], propose=True)
    rollout = await member.data("lit-fleet-apply", changes=changes)
    shown = (await pages.open(rollout["review_url"])).text
    assert all(each in shown for each in ("The same on 3 websites", "Why a person has", "database stays"))
    await decide(pages, rollout)
    stopped = await reaches(member, rollout, "stopped", "failed scheduled scheduled", 180)
    assert stopped["stopped_at"] == ["bakery"] and [each.files() for each in sites.values()] == before
    assert [each.downloads for each in sites.values()] == [1, 0, 0]
    assert [(await each.running(http))[0] for each in sites.values()] == ["1.0"] * 3

    await act(member, rollout, "continue")
    await reaches(member, rollout, "done", "failed applied applied", 180)
    assert [(await each.running(http))[0] for each in sites.values()] == ["1.0", "2.0", "2.0"]
