"""Good and bad updates, judged by the files and by what a visitor gets."""

import asyncio
import os
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.real.helpers import apply, approved, in_state, read_change, undo
from tests.support.releases import FATAL, PLUGIN, SOURCES, THEME, Releases, plugin, theme, zipped
from tests.updates.conftest import connect

APPLY = "lit-updates-apply"
ON_ORDER = "add_action('wp', function () { if (is_page('order')) { %s } });"
# What the release does, and what the evidence says.
BAD = {
    "fatal everywhere": (FATAL, "no_such_function() (oven.php, 7)"),
    "fatal on one page": (ON_ORDER % FATAL, "/order/"),
    "fatal in the footer": (f"add_action('wp_footer', function () {{ {FATAL} }});", "no_such_function"),
    "fatal at the login": (f"add_action('login_init', function () {{ {FATAL} }});", "The login page"),
    "fatal in wp-admin": (f"add_action('admin_init', function () {{ {FATAL} }});", "admin area"),
    "fatal in REST": (f"add_action('rest_api_init', function () {{ {FATAL} }});", "The REST API"),
    "a blank page": (ON_ORDER % "exit;", "/order/: The page breaks off"),
    "lost text": (
        "add_filter('the_content', fn ($text) => is_page('about-d') ? '' : $text);",
        "its text is gone",
    ),
    "a lost form": ("add_shortcode('oven_form', '__return_empty_string');", "A form is gone"),
    "a lost style sheet": ("add_action('wp_print_styles', fn () => wp_dequeue_style('oven'));", "oven.css"),
    "a missing script": (
        "add_action('wp_enqueue_scripts', fn () => wp_enqueue_script('oven', plugins_url('oven.js', __FILE__)));",
        "oven.js",
    ),
}


async def failure(client, *items):
    """The change, and all that it says."""
    error = await client.error(APPLY, items=list(items))
    (listed,) = (await client.data("lit-changes-list", limit=1))["changes"]
    change = await read_change(client, listed)
    assert change["state"] == "failed" and error.get("change", change["change"]) == change["change"], change
    return change, " ".join(change["warnings"])


async def test_a_good_update_is_applied_undone_and_applied_again(client, releases, http, must_use):
    await releases.running(http)
    must_use(
        "ini_set('opcache.validate_timestamps', '0');"
    )  # As on hosts that never look at a compiled file again.
    (releases.folder(PLUGIN) / "link").symlink_to("oven.css")
    (releases.folder(PLUGIN) / "oven.css").chmod(0o604)
    before = releases.files()
    items = [releases.offer(PLUGIN, "2.0", plugin("2.0")), releases.offer(THEME, "1.1", theme("1.1"))]
    change = await client.data(APPLY, items=items, reason="Security release")
    assert (change["state"], change["visitors"]["state"]) == ("applied", "seen"), change
    assert await releases.running(http) == ("2.0", "1.1") and not releases.leftovers()
    assert [each["state"] for each in change["checks"]] == ["well", "well"]
    pages = change["checks"][-1]["pages"]
    looked_at = {each.get("url", "").removeprefix(releases.wp.url) or each["name"] for each in pages}
    assert looked_at >= {"/", "/order/", "/hello-world/", "The login page", "The REST API"}
    assert {each["state"] for each in pages} == {"well"} and "database stays" in change["warnings"][0]
    assert (await client.data("lit-updates-list"))["updates"] == []
    assert (await client.data(APPLY, items=items))["change"] is None

    undone = await undo(client, change)
    assert undone["state"] == "applied" and (await read_change(client, change))["state"] == "undone"
    assert releases.files() == before and (releases.folder(PLUGIN) / "link").is_symlink()
    assert await releases.running(http) == ("1.0", "1.0") and not releases.leftovers()
    assert len((await client.data("lit-updates-list"))["updates"]) == 2

    await undo(client, undone, items=[{"type": "plugin", "id": PLUGIN}])
    assert await releases.running(http) == ("2.0", "1.0") and releases.downloads == 2


@pytest.mark.parametrize("fault", BAD)
async def test_a_bad_update_is_taken_back_with_the_evidence(client, releases, http, fault):
    before, (code, evidence) = releases.files(), BAD[fault]
    change, said = await failure(client, releases.offer(PLUGIN, "2.0", plugin("2.0", code)))
    assert evidence in said and "Version 1.0 of plugin oven “Oven” was put back" in said, said
    assert "is as it was before" in said and str(releases.wp.root) not in said
    assert change["checks"][0]["state"] == "broken"
    assert releases.files() == before and await releases.running(http) == ("1.0", "1.0")
    assert not releases.leftovers() and not releases.kept() and releases.downloads == 1


async def test_a_broken_theme_is_taken_back_and_stops_the_items_after_it(client, releases, http):
    before = releases.files()
    broken = releases.offer(THEME, "1.1", theme("1.1") | {"functions.php": "<?php }"})
    change, said = await failure(client, broken, releases.offer(PLUGIN, "2.0", plugin("2.0")))
    assert [each["state"] for each in change["items"]] == ["failed", "skipped"] and "functions.php" in said
    assert releases.files() == before and await releases.running(http) == ("1.0", "1.0")

    partly = await client.data(APPLY, items=[releases.offer(PLUGIN, "2.0", plugin("2.0")), broken])
    assert partly["state"] == "partial" and await releases.running(http) == ("2.0", "1.0")


async def test_a_plugin_that_switches_itself_off_is_taken_back_and_active_again(client, releases, http):
    code = "add_action('login_init', fn () => update_option('active_plugins', ['lit-companion/lit-companion.php']));"
    await failure(client, releases.offer(PLUGIN, "2.0", plugin("2.0", code)))
    assert await releases.running(http) == ("1.0", "1.0")


async def test_a_package_that_is_not_the_approved_version_moves_nothing(client, releases):
    before, whole = releases.files(), zipped(PLUGIN, plugin("2.0"))
    packages = [
        (whole[: len(whole) // 2], "could not be fetched or unpacked"),
        (b"", "Not Found"),
        (plugin("2.1"), "another version"),
        ({"main.php": plugin("2.0")["oven.php"]}, "another main file"),
        ({"oven.php": plugin("2.0")["oven.php"].replace("*/", "\nRequires PHP: 99 */")}, "requires 99"),
    ]
    for package, evidence in packages:
        _, said = await failure(client, releases.offer(PLUGIN, "2.0", package))
        assert evidence in said and "SECRET" not in said, said
        assert releases.files() == before and not releases.leftovers()


async def test_what_was_broken_before_or_changes_at_every_view_takes_nothing_back(client, releases, must_use):
    must_use(f"""add_action('wp', function () {{ if (is_page('about-d')) {{ {FATAL} }} }});
        add_filter('the_content', fn ($text) => "$text<p>" . str_repeat(uniqid() . ' ', mt_rand(1, 60)) . '</p>');
        add_action('wp_enqueue_scripts', function () {{
            wp_enqueue_style('gone', content_url('gone.css'));
            wp_enqueue_style('random', includes_url('css/buttons.css'), [], uniqid());
        }});""")
    reworded = "add_filter('the_content', fn ($text) => is_page('about-c') ? '<p>A different tale, told at much the same length as before.</p>' : $text);"
    renamed = {
        path.replace(".css", ".min.css"): text.replace(".css", ".min.css")
        for path, text in plugin("2.0", reworded).items()
    }
    change = await client.data(APPLY, items=[releases.offer(PLUGIN, "2.0", renamed)])
    unchecked = [each["url"] for each in change["checks"][0]["pages"] if each["state"] == "unchecked"]
    assert change["state"] == "applied" and unchecked == [f"{releases.wp.url}/about-d/"]
    assert unchecked[0] in change["warnings"][-1]


async def test_a_cache_that_ignores_queries_hides_no_damage(client, releases, http):
    # It loads before the rescue, as a cache in front of WordPress would.
    cache = releases.content / "mu-plugins" / "page-cache.php"
    early = cache.rename(cache.with_name("0-a-cache.php"))
    (releases.content / "cache-mode").write_text("proxy")
    try:
        _, said = await failure(client, releases.offer(PLUGIN, "2.0", plugin("2.0", BAD["a lost form"][0])))
    finally:
        (releases.content / "cache-mode").unlink()
        early.rename(cache)
    assert "A form is gone" in said and await releases.running(http) == ("1.0", "1.0")


async def test_an_update_waits_for_a_person_and_installs_only_what_was_approved(hub_for, wp, releases, http):
    hub = await hub_for(wp, timeout=120, tool_timeout=125)
    client = await connect(hub, wp)
    waiting = await client.error(APPLY, items=[releases.offer(PLUGIN, "2.0", plugin("2.0"))])
    assert waiting["guarded"] == ["lit/update-software"] and not releases.downloads
    newer = releases.offer(PLUGIN, "2.1", plugin("2.1"))
    assert (await approved(hub, wp, client, waiting))["state"] != "applied" and not releases.downloads

    change = await approved(hub, wp, client, await client.error(APPLY, items=[newer]))
    assert change["state"] == "applied" and await releases.running(http) == ("2.1", "1.0")
    assert await client.code("lit-content-undo", change=change["change"]) == "lit_needs_approval"


async def test_a_proposed_update_runs_at_its_time_and_plugins_hear_of_it(
    client, releases, http, travel, must_use
):
    must_use(f"""add_action('upgrader_process_complete', function ($upgrader, $about) {{
        update_option('updated', [$upgrader->plugin_info(), $about['plugins']]); {FATAL} }}, 10, 2);""")
    proposed = await client.data(APPLY, items=[releases.offer(PLUGIN, "2.0", plugin("2.0"))], propose=True)
    assert proposed["items"][0]["diff"] == "version: [-1-]{+2+}.0"
    soon = datetime.now(UTC) + timedelta(minutes=5)
    assert (await apply(client, proposed, at=f"{soon:%Y-%m-%d %H:%M}"))["state"] == "scheduled"
    assert not releases.downloads
    travel(300)
    await in_state(client, proposed, "applied")
    told = releases.wp.php("return [get_option('updated'), get_site_transient('update_plugins')->response];")
    assert told == [["oven/oven.php", ["oven/oven.php"]], []]
    assert await releases.running(http) == ("2.0", "1.0")


async def test_two_updates_at_once_take_turns_and_only_the_bad_one_is_blamed(client, releases, http):
    good, bad = (
        releases.offer(THEME, "1.1", theme("1.1")),
        releases.offer(PLUGIN, "2.0", plugin("2.0", ON_ORDER % FATAL)),
    )
    proposals = [await client.data(APPLY, items=[each], propose=True) for each in (good, bad)]
    await asyncio.gather(*(client.call("lit-changes-apply", change=each["change"]) for each in proposals))
    states = [(await in_state(client, each, "applied", "failed"))["state"] for each in proposals]
    assert states == ["applied", "failed"] and await releases.running(http) == ("1.0", "1.1")


async def test_kept_files_expire_and_undo_then_says_why_it_cannot(client, releases, wp, http):
    change = await client.data(APPLY, items=[releases.offer(PLUGIN, "2.0", plugin("2.0"))])
    (kept,) = releases.kept()
    due = wp.php(
        "return array_keys(array_filter(_get_cron_array(), fn ($at) => isset($at['lit_companion_sweep'])));"
    )
    assert 0 < max(due) - time.time() - 14 * 86400 < 3600
    os.utime(kept, (0, time.time() - 14 * 86400))
    wp.php("do_action('lit_companion_sweep');")
    error = await client.error("lit-content-undo", change=change["change"])
    assert not releases.kept() and "keeps them for 14 days" in error["message"]
    assert await releases.running(http) == ("2.0", "1.0")


async def test_what_cannot_be_updated_safely_is_refused_before_anything_starts(client, releases, must_use):
    item, folder = releases.offer(PLUGIN, "2.0", plugin("2.0")), releases.folder(PLUGIN)

    async def refused(words):
        (listed,) = (await client.data("lit-updates-list"))["updates"]
        error = await client.error(APPLY, items=[item], propose=True)
        assert words in listed["cannot_apply"] and words in error["message"], (listed, error)

    for code, words in {
        "define('DISALLOW_FILE_MODS', true);": "DISALLOW_FILE_MODS",
        "add_filter('filesystem_method', fn () => 'ftpext');": "FTP",
        "require_once WP_PLUGIN_DIR . '/oven/oven.php';": "before the rescue",
        "add_filter('map_meta_cap', fn ($caps, $cap) => $cap === 'update_plugins' ? ['do_not_allow'] : $caps, 10, 2);": "may not",
    }.items():
        must_use(code)
        await refused(words)
    must_use("")
    (folder / ".git").mkdir()
    await refused("version control")
    shutil.rmtree(folder / ".git")
    for more, words in (({"requires_php": "99"}, "newer WordPress or PHP"), ({"package": ""}, "licence")):
        releases.offer(PLUGIN, "2.0", plugin("2.0"), **more)
        await refused(words)
    assert not releases.downloads and not (releases.content / "lit-companion-updates").exists()


async def test_without_the_rescue_or_a_page_to_look_at_nothing_is_installed(client, hub, releases, must_use):
    before, item = releases.files(), releases.offer(PLUGIN, "2.0", plugin("2.0"))
    must_use("add_action('template_redirect', fn () => wp_die('Coming soon', 503));")
    assert "cannot see any" in (await failure(client, item))[1] and not releases.leftovers()
    firewall = releases.content / "mu-plugins" / "0-a-firewall.php"
    firewall.write_text("<?php if (isset($_POST['lit_rescue'])) { http_response_code(403); exit; }")
    try:
        assert "rescue for a bad update" in (await failure(client, item))[1]
    finally:
        firewall.unlink()
    await hub.reconfigure("bakery", check_public_page=False)
    assert "may not look" in (await client.error(APPLY, items=[item]))["message"]
    assert releases.files() == before


async def test_input_names_only_what_the_site_offers(client, hub, wp, releases):
    item = releases.offer(PLUGIN, "2.0", plugin("2.0"))
    for items, code in (
        ([item | {"version": "3.0"}], "lit_conflict"),
        ([item | {"version": "0.9"}], "lit_conflict"),
        ([item | {"id": "../themes/crust"}], "lit_not_found"),
        ([item | {"package": releases.url}], "lit_validation_failed"),
        ([item, item], "lit_validation_failed"),
        ([{"type": "core", "id": "wordpress", "version": "99"}], "lit_validation_failed"),
    ):
        assert await client.code(APPLY, items=items) == code
    read = await client.data("lit-content-get", type="plugin", id=PLUGIN)
    where = {"type": "plugin", "id": PLUGIN, "rev": read["rev"]}
    assert APPLY in (await client.error("lit-content-update", **where, fields={"version": "2.0"}))["hint"]
    steps = [{"tool": APPLY, "arguments": {"items": [item]}}]
    assert await client.code("lit-changes-propose", steps=steps) == "lit_validation_failed"
    editor = await connect(hub, wp, wp.add_user("editor"))
    assert await editor.code(APPLY, items=[item]) == await editor.code("lit-updates-list") == "lit_forbidden"
    assert not releases.downloads


@pytest.mark.live
async def test_a_network_is_refused(new_wp, hub_for):
    wp = new_wp(plugins=[SOURCES], multisite=True, companion=True)
    (releases := Releases(wp)).reset()
    client = await connect(await hub_for(wp), wp)
    error = await client.error(APPLY, items=[releases.offer(PLUGIN, "2.0", plugin("2.0"))])
    assert "In a network" in error["message"]
