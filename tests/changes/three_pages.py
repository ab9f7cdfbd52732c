"""A change of several items, and what the site holds of it."""

import os

from tests.real.helpers import page


class ThreePages:
    """One replace over three pages."""

    def __init__(self, wp):
        self.wp, self.word = wp, os.urandom(4).hex()
        self.ids = [page(wp, f"{self.word}{n}", f"<p>Call {self.word}-old</p>", "draft") for n in range(3)]

    async def propose(self, client):
        wording = [{"old": f"{self.word}-old", "new": f"{self.word}-new"}]
        items = [{"type": "page", "id": each} for each in self.ids]
        change = await client.data("lit-content-replace", replace=wording, items=items)
        self.ids = [item["id"] for item in change["items"]]
        return change

    def held(self):
        code = "return array_map(fn ($id) => str_contains(get_post($id)->post_content, '-new'), $args);"
        return self.wp.php(code, *self.ids)
