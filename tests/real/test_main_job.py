"""The README's steps, as commands, from an empty folder to a change that a visitor sees."""

import re

from tests.support.client import fetch
from tests.support.commands import COMMAND, run
from tests.support.net import free_port, until
from tests.support.sdk import data, sdk_client


async def test_from_an_empty_folder_to_an_edit_that_is_seen_undone_audited_and_revoked(
    new_hub, wp, http, tmp_path
):
    (folder := tmp_path / "gateway").mkdir()
    hub, editor = new_hub({}), wp.add_user("editor")
    page_id = wp.save_post(
        post_type="page", post_title="Hours", post_content="<p>Open until 18:00</p>", post_status="publish"
    )

    async def command(*arguments):
        ran = await run(*COMMAND, *arguments, cwd=folder)
        assert ran.status == 0, ran.out + ran.err
        return ran

    async def visitor_sees():
        link = wp.php("return get_permalink($args[0]);", page_id)
        return re.search(r"Open until (\d\d:\d\d)", (await fetch(http, "GET", link)).text)[1]

    await command("init")
    config = folder / "config/sites.yaml"
    config.write_text(config.read_text().replace(":8080", f":{hub.port}").replace(":8081", f":{free_port()}"))
    added = await command("sites", "add", wp.url, "--roles", "administrator,editor")
    site, connector = re.search(r"Added (\S+): (\S+)", added.out).groups()
    await hub.spawn([*COMMAND, "serve"], cwd=folder)
    await until(lambda: connector in hub.log.read_text())
    assert connector == hub.connector(site)

    async with sdk_client(hub, site, editor) as client:
        page = await data(client, "lit-content-get", type="page", id=page_id)
        longer = [{"old": "18:00", "new": "19:00"}]
        edit = await data(
            client, "lit-content-update", type="page", id=page_id, rev=page["rev"], replace=longer
        )
        assert await visitor_sees() == "19:00"
        await data(client, "lit-content-undo", change=edit["change"])
        assert await visitor_sees() == "18:00"

    flow = await hub.flow(site)
    refused = await flow.browser.open(await flow.callback_url(author := wp.add_user("author")))
    assert (refused.status, wp.password_names(author)) == (403, [])

    trail = (await command("audit", "--user", editor, "--json")).json
    assert {"lit/content-update", "lit/content-undo"} <= {
        entry["ability"] for entry in trail if entry["outcome"] == "ok"
    }
    assert len(wp.password_names(editor)) == 1
    await command("grants", "revoke", "--user", editor)
    assert wp.password_names(editor) == []
