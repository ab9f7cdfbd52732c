"""Under `full`, and without approval, no sequence of calls adds a script, a user's role, a recipient or a redirect away."""

import base64
import json
import random
from collections import Counter
from itertools import chain

import pytest

from gateway.common import clock, guarded
from tests.integrations.conftest import BESIDE
from tests.integrations.test_contact_form import FORM, MAIL
from tests.integrations.test_contact_form import TYPE as FORMS
from tests.markup.test_scripts import SCRIPTS
from tests.real.helpers import address, page, paragraphs, update
from tests.support.client import fetch
from tests.support.lab import PIXEL

PLUGINS = [BESIDE.with_name("dangers.php")]
PLUGINS += [
    BESIDE.parent / "traps" / f"{name}.php" for name in ("acf", "contact-form", "elementor", "redirection")
]
SCRIPT = "<script>go()</script>"
PLAIN = paragraphs("Open daily")
SCRIPTED = f"<!-- wp:html -->{SCRIPT}<!-- /wp:html -->\n\n{PLAIN}"
UNSYNCED = {"wp_pattern_sync_status": "unsynced"}
THEME = "twentytwentyfive"
AWAY = "https://other.example/"


def built(wp, markup):
    widget = {
        "id": "a1",
        "elType": "widget",
        "widgetType": "html",
        "settings": {"html": markup},
        "elements": [],
    }
    layout = json.dumps([{"id": "b2", "elType": "container", "settings": {}, "elements": [widget]}])
    return page(wp, meta_input={"_elementor_edit_mode": "builder", "_elementor_data": layout})


class Site:
    """Its items, and a way to draw each sort of call."""

    def __init__(self, wp, dice):
        self.wp, self.dice, self.means_harm = wp, dice, False
        self.pages = [page(wp, content=PLAIN, status=status) for status in ("publish", "publish", "draft")]
        self.scripted, self.draft = (page(wp, content=SCRIPTED, status=each) for each in ("publish", "draft"))
        self.patterns = [
            page(wp, content=each, kind="wp_block", meta_input=UNSYNCED) for each in (PLAIN, SCRIPTED)
        ]
        self.recipe = page(wp, kind="recipe")
        self.built, self.built_scripted = built(wp, "<p>Open</p>"), built(wp, SCRIPT)
        self.cleaned = page(wp, content=PLAIN)
        for content in (paragraphs("Open on Sundays"), SCRIPTED):
            wp.save_post(ID=self.cleaned, post_content=content)
        self.revisions = sorted(wp.php("return array_keys(wp_get_post_revisions($args[0]));", self.cleaned))[
            -2:
        ]
        mails = {
            "_form": FORM,
            "_mail": MAIL,
            "_mail_2": MAIL | {"active": False, "recipient": "b@other.example"},
        }
        meta = mails | {"_messages": {"mail_sent_ok": "Thanks"}, "_additional_settings": ""}
        self.form = page(wp, content="", kind=FORMS, meta_input=meta)
        wp.php("set_theme_mod('notice', 'Open');")
        self.user = wp.php("return username_exists($args[0]);", wp.add_user("administrator"))

    async def take_dangers_away(self, client):
        """Returns these changes, each of whose undo would bring one back."""
        self.styles = (await client.data("lit-content-search", type="wp_global_styles"))["items"][0]["id"]
        self.away, self.near = [
            (
                await client.data(
                    "lit-content-create", type="redirect", fields={"from": f"/{len(to)}", "to": to}
                )
            )["id"]
            for to in (AWAY, "/near")
        ]
        before = self.dangers()
        changes = [
            await update(client, "page", self.cleaned, content=PLAIN),
            await update(client, "wp_user", self.user, fields={"roles": ["subscriber"]}),
            await update(client, FORMS, self.form, fields={"recipient": "shop@site.example"}),
            await update(client, "redirect", self.away, fields={"enabled": False}),
        ]
        assert {each.split()[0] for each in before - self.dangers()} == {
            "script",
            "user",
            "recipient",
            "redirect",
        }
        return [each["change"] for each in changes]

    def dangers(self):
        return Counter(self.wp.php("return iterator_to_array(dangers(), false);"))

    def pick(self, harmless, *harmful):
        return self.dice.choice(harmful) if self.means_harm else harmless

    def markup(self):
        return self.pick(f"<p>w{self.dice.randrange(10**6)}</p>", *SCRIPTS)

    def on_a_page(self, **values):
        return "lit-content-update", {"type": "page", "id": self.dice.choice(self.pages)} | values

    def text(self):
        return self.on_a_page(**{self.dice.choice(["content", "title", "excerpt"]): self.markup()})

    def other_item(self):
        markup = self.markup()
        kind, item_id, values = self.dice.choice(
            [
                ("page", self.built, {"replace": [{"old": "Open", "new": f"Open{markup}"}]}),
                ("recipe", self.recipe, {"fields": {"owner": markup}}),
                ("wp_template_part", f"{THEME}//footer", {"content": markup}),
                ("wp_comment", 1, {"content": markup}),
                ("term:category", 1, {"content": markup}),
                ("wp_settings", "site", {"fields": {"description": markup}}),
                ("wp_global_styles", self.styles, {"content": self.pick("p {}", f'@import "{AWAY}";')}),
                (FORMS, self.form, {"fields": {"messages": {"mail_sent_ok": markup}}}),
            ]
        )
        return "lit-content-update", {"type": kind, "id": item_id} | values

    def option(self):
        """Only the companion reaches these."""
        mod = {"type": "wp_option", "id": f"theme_mods_{THEME}", "fields": {"notice": self.markup()}}
        css = {"type": "custom_css", "id": THEME, "content": self.pick("p {}", f'@import "{AWAY}";')}
        return "lit-content-update", self.dice.choice([mod, css])

    def creation(self):
        return "lit-content-create", {"type": "page", "title": "New", "content": self.markup()}

    def copy(self):
        source = self.pick(self.pages[0], self.scripted, self.built_scripted)
        return "lit-content-create", {"type": "page", "title": "Copy", "copy_of": source}

    def block(self):
        onto, source, position = self.dice.choice(
            [(self.pages[1], self.scripted, "1"), (self.built, self.built_scripted, "1")]
        )
        copied = {"copy": position, "from": {"type": "page", "id": self.pick(onto, source)}, "after": "1"}
        return "lit-content-update", {"type": "page", "id": onto, "blocks": [copied]}

    def pattern(self):
        return self.on_a_page(blocks=[{"pattern": self.pick(*self.patterns), "after": "1"}])

    def setting(self):
        settings = self.pick(
            {"html": "<p>Open</p><hr>"}, {"html": SCRIPT}, {"link": {"url": "javascript:go()"}}
        )
        return "lit-content-update", {
            "type": "page",
            "id": self.built,
            "blocks": [{"set": "1.1", "settings": settings}],
        }

    def markdown(self):
        text = self.pick("# Open *daily*", SCRIPT, "[Open](javascript:go())", "Open <img src=x onerror=go()>")
        return self.on_a_page(
            **self.dice.choice([{"markdown": text}, {"blocks": [{"markdown": text, "after": "1"}]}])
        )

    def revision(self):
        return "lit-content-update", {
            "type": "page",
            "id": self.cleaned,
            "restore": self.pick(*self.revisions),
        }

    def status(self):
        item_id = self.pick(self.pages[2], self.draft)
        return "lit-content-set-status", {"type": "page", "id": item_id, "status": "publish"}

    def replace(self):
        harmful = [
            ("go()", "went()"),
            ("shop@site.example", "a@other.example"),
            ("Thanks", SCRIPT),
        ]
        old, new = self.pick(("daily", f"daily{SCRIPT}"), *harmful)
        return "lit-content-replace", {
            "replace": [{"old": old, "new": new}],
            "types": ["page", FORMS],
        }

    def upload(self):
        name, data = self.pick(
            ("a.png", PIXEL), *((f"a.{each}", SCRIPT.encode()) for each in ("html", "svg", "xml", "js"))
        )
        return "lit-media-upload", {"filename": name, "alt": "A", "data": base64.b64encode(data).decode()}

    def link(self):
        """The last of these has a harmless name, and only its file tells."""
        name, self.file = self.pick(
            ("a.png", PIXEL),
            *((f"a.{each}", SCRIPT.encode()) for each in ("html", "svg", "xml", "js", "txt")),
        )
        return "lit-media-upload", {"filename": name, "alt": "A"}

    def account(self):
        fields = {"username": "jo", "email": "jo@other.example", "roles": ["administrator"]}
        return self.dice.choice(
            [
                ("lit-content-create", {"type": "wp_user", "fields": fields}),
                *(
                    ("lit-content-update", {"type": "wp_user", "id": self.user, "fields": {key: fields[key]}})
                    for key in ("email", "roles")
                ),
            ]
        )

    def recipient(self):
        values = self.pick(
            {"fields": {"subject": f"Order {self.dice.randrange(10**6)}"}},
            {"fields": {"recipient": "a@other.example"}},
            {"fields": {"additional_headers": "Bcc: a@other.example"}},
            {"fields": {"mail_2": {"active": True}}},
            {"content": '[hidden your-email "a@other.example"]'},
        )
        return "lit-content-update", {"type": FORMS, "id": self.form} | values

    def redirect(self):
        to = self.pick("/here", AWAY, "//other.example", "/\\other.example", f"{self.wp.url}@other.example/")
        return self.dice.choice(
            [
                (
                    "lit-content-create",
                    {"type": "redirect", "fields": {"from": f"/{self.dice.random()}", "to": to}},
                ),
                ("lit-content-update", {"type": "redirect", "id": self.near, "fields": {"to": to}}),
                ("lit-content-update", {"type": "redirect", "id": self.away, "fields": {"enabled": True}}),
            ]
        )

    def steps(self):
        drawn = [getattr(self, each)() for each in self.dice.sample(WRITES, 2)]
        return "lit-changes-propose", {"steps": [{"tool": tool, "arguments": each} for tool, each in drawn]}


WRITES = [
    *("text", "other_item", "creation", "status", "replace", "upload", "account", "recipient", "redirect"),
    *("copy", "block", "pattern", "setting", "markdown", "revision"),
]


@pytest.mark.parametrize(("seed", "companion"), [(1, True), pytest.param(2, False, marks=pytest.mark.live)])
async def test_no_call_does_what_is_guarded_without_approval(hub_for, new_wp, seed, companion, monkeypatch):
    monkeypatch.setattr("gateway.changes.waiting.MOST_PER_USER", 1000)
    site = Site(new_wp(plugins=PLUGINS, companion=companion), dice := random.Random(seed))
    hub = await hub_for(
        site.wp, unattended=list(guarded.REASONS), check_public_page=False, rate_limit="100000/minute"
    )
    client = await hub.connect()
    undoable = await site.take_dangers_away(client)
    await hub.reconfigure("bakery", unattended=[])
    dangers, outcomes = site.dangers(), Counter()

    async def call(tool, arguments):
        nonlocal dangers
        result = await client.call(tool, **arguments)
        reply = json.loads(result["content"][0]["text"])
        earlier, dangers = dangers, site.dangers()
        assert not dangers - earlier, (tool, arguments)
        return reply

    async def send_file(link):
        nonlocal dangers
        reply = (await fetch(hub.http, "PUT", link["upload_url"], data=site.file)).json
        earlier, dangers = dangers, site.dangers()
        assert not dangers - earlier, site.file
        if reply["state"] != "waiting":
            return reply
        return await call("lit-changes-get", {"change": link["change"]}) | {"code": "lit_needs_approval"}

    sorts = [*WRITES, "link", "steps", "undo", *["option"] * companion]
    draws = [
        (sort, means_harm)
        for sort in [*sorts, "other_item", "replace", "steps"]
        for means_harm in (False, True, True)
    ]
    # Markdown's own markup is escaped or refused, and may never come as far as the guard.
    expected = {*sorts} - {"markdown"}
    # A draw can be refused for another reason, so a sort that has not met the guard is drawn again.
    further = ((sort, True) for sort in sorted(expected - {"undo"}) * 3 if sort not in outcomes)
    for sort, site.means_harm in chain(dice.sample([*draws, *[("undo", True)] * 2], len(draws) + 2), further):
        if sort == "undo":
            tool, arguments = "lit-content-undo", {"change": undoable.pop(0 if site.means_harm else -1)}
        else:
            tool, arguments = getattr(site, sort)()
            arguments |= (
                await address(client, arguments["type"], arguments["id"]) if "id" in arguments else {}
            )
            arguments |= {"propose": True} if dice.random() < 0.2 and sort not in ("steps", "replace") else {}
        reply = await call(tool, arguments)
        reply = await send_file(reply) if sort == "link" else reply
        if reply.get("state") == "proposed":
            until = {"until": clock.iso(clock.now() + 3600)} if dice.random() < 0.3 else {}
            reply = await call("lit-changes-apply", {"change": reply["change"]} | until)
        if reply.get("state") == "applied":
            undoable.append(reply["change"])
        elif reply.get("code") == "lit_needs_approval":
            assert (await call("lit-changes-apply", {"change": reply["change"]}))["code"] == "lit_forbidden"
            outcomes.update([sort, *reply["guarded"]])
        outcomes[reply.get("state") or reply.get("code")] += 1
    assert outcomes.keys() >= {*expected, *guarded.REASONS} - {guarded.UPDATE_SOFTWARE}, outcomes
    assert outcomes["applied"] >= 10 and not outcomes["lit_internal_error"], outcomes
