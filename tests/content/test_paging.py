"""Reading a whole collection, against a model of WordPress's lists that allows many cases and long lists.

test_odd_lists.py holds the same promise on real WordPress.
"""

import random
from types import SimpleNamespace

import pytest

from gateway.content.paging import Collection, Incomplete, Walk
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused


class Model:
    site = SimpleNamespace(config=SimpleNamespace(max_concurrency=4))

    def __init__(self, count, cap=None, as_terms=False, shuffled=False, uncounted=False, skips_one=False):
        self.ids, self.closed, self.broken, self.events = set(range(1, count + 1)), set(), set(), {}
        self.cap, self.as_terms, self.shuffled = cap, as_terms, shuffled
        self.uncounted, self.skips_one = uncounted, skips_one
        self.requests, self.random = 0, random.Random(count)

    async def get(self, route, query):
        item_id = int(route.rpartition("/")[2])
        if item_id in self.broken:
            raise SiteError("php_error")
        return {"id": item_id}

    async def read(self, route, query):
        self.requests += 1
        self.ids ^= self.events.get(self.requests, set())
        listed = {
            name: set(map(int, query[name].split(","))) for name in query.keys() & {"include", "exclude"}
        }
        ids = sorted(self.ids & listed.get("include", self.ids) - listed.get("exclude", set()), reverse=True)
        if self.shuffled:
            self.random.shuffle(ids)
        size, number = self.cap or query["per_page"], query.get("page", 1)
        # Terms and comments find their page by the size that was asked for, and posts by the one in force.
        step = query["per_page"] if self.as_terms else size
        total = 0 if self.uncounted else len(ids)
        pages = -(-total // step)
        if number > pages > 0 and not self.as_terms:
            raise RestRefused(400, "rest_post_invalid_page_number", "")
        start = 1 if self.skips_one else (number - 1) * step
        given = [each for each in ids[start : start + size] if each not in self.closed]
        if self.broken.intersection(given) and query.get("_fields") != "id":
            raise SiteError("php_error")
        return [{"id": each} for each in given], {"X-WP-Total": str(total), "X-WP-TotalPages": str(pages)}


async def in_parts(site):
    ids, gaps, place = [], [], None
    while True:
        walk = Walk(Collection(site, "things", {}), place)
        async for some in walk.batches():
            ids += [each["id"] for each in some]
            if walk.can_pause:
                break
        else:
            return ids, [*gaps, *filter(None, [walk.gap])]
        gaps, place = gaps + walk.failures, walk.place


async def at_once(site):
    listing = await Collection(site, "things", {}).all()
    return [each["id"] for each in listing.replies], list(filter(None, [listing.gap]))


@pytest.mark.parametrize("read", [at_once, in_parts])
async def test_every_item_is_read_once_or_a_gap_is_named(read):
    for seed in range(500):
        pick = random.Random(seed)
        count = pick.choice([0, 1, 5, 13, 99, 100, 101, 200, 230, 640])
        odd = {name: pick.random() < 0.15 for name in ("shuffled", "uncounted", "skips_one")}
        site = Model(count, pick.choice([None, None, 5, 12, 100]), pick.random() < 0.3, **odd)
        ids = sorted(site.ids)
        if count > 5:
            site.broken = set(pick.sample(ids, pick.choice([0, 0, 2])))
            # Where nothing is counted, nothing shows that an item is withheld.
            site.closed = set() if site.uncounted else set(pick.sample(ids, pick.choice([0, 0, 0, 5])))
            for step in range(pick.choice([0, 1, 3])):
                changed = {pick.choice(ids), *pick.choice([(), (), (count + 1 + step,)])}
                site.events[pick.randint(2, 6)] = changed - set().union(*site.events.values())
        if site.skips_one and (site.uncounted or count < 2 or site.events):
            continue  # The site then shows no trace of the item that it skips.
        stayed = site.ids - set().union(*site.events.values())
        got, gaps = await read(site)
        assert gaps or stayed <= set(got), seed
        if not any(odd.values()) and not (site.closed and site.cap):
            assert len(got) == len(set(got)) and stayed - site.closed - site.broken <= set(got), seed
            is_even = all(len(each) == 1 and max(each) <= count for each in site.events.values())
            assert not gaps or site.closed or site.broken or not is_even, seed


@pytest.mark.parametrize(("count", "requests"), [(0, 1), (99, 1), (101, 2), (2000, 20)])
async def test_a_healthy_site_is_asked_once_for_each_page(count, requests):
    site = Model(count)
    assert (await at_once(site), site.requests) == ((list(range(1, count + 1)), []), requests)


@pytest.mark.parametrize("odd", [{"shuffled": True}, {"uncounted": True}])
async def test_a_list_without_an_order_or_a_total_is_read_whole(odd):
    assert await at_once(Model(230, cap=12, **odd)) == (list(range(1, 231)), [])


async def test_a_caller_that_needs_all_is_told_which_item_fails():
    site = Model(13)
    site.broken = {7}
    with pytest.raises(Incomplete, match=r"Not all of the things could be read. 7: .*fatal error"):
        (await Collection(site, "things", {}).all()).required("the things")
