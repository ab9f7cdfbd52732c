"""sites add --from, sites move and sites remove."""

from aiohttp import web

from tests.support.net import free_port, until


async def test_one_bad_row_stops_no_other(new_hub, stand_in, tmp_path):
    a, b, c = [(await stand_in()).url for _ in range(3)]
    hub, dead = new_hub({"taken": {"url": c}}), f"http://127.0.0.1:{free_port()}"
    rows = [
        "url;id;name;tags;language",
        f'{a};Bakery;=SUM(A1) ${{HOME}}\x1b[2J;"Shop; berlin";de-DE',
        f"{b}/x;taken;;;",
        f"{b}/y;not an id;;;",
        f"{b}/z;;;;klingon",
        "ftp://files.example;;;;",
        ";lost;;;",
        f"{dead};;;;",
        f"{a}/;;;;",
        f"{c};;;;",
        f"{b};;;;",
    ]
    (listed := tmp_path / "list.csv").write_text("\n".join(rows))
    ran = await hub.cli("sites", "add", "--from", listed)
    assert ran.status == 1 and ran.out.endswith("2 sites added, 2 there already, 6 not added.\n"), ran
    for expected in ("3: the id taken is", "4: a site id takes", "5: language", "6: ftp", "7: it has no url"):
        assert f"Line {expected}" in ran.out
    sites = (await hub.cli("sites", "list", "--json")).json
    assert [(each["url"], each["tags"]) for each in sites] == [(c, []), (a, ["shop", "berlin"]), (b, [])]
    assert (sites[1]["id"], sites[1]["name"]) == ("bakery", "=SUM(A1) $ {HOME} [2J")
    assert "language: de\n" in hub.path.read_text()

    listed.write_bytes(b"PK\x03\x04")
    assert "Save it as CSV" in (await hub.cli("sites", "add", "--from", listed)).err


async def test_a_move_sends_no_password_to_an_address_that_fails_the_check(hub, client, serve):
    seen = []

    async def parked(request):
        seen.append(request.headers.get("Authorization"))
        return web.Response(text="For sale")

    before = hub.path.read_text()
    ran = await hub.cli("sites", "move", "bakery", await serve(parked))
    assert ran.status == 1 and "1 application password" in ran.out and "not_wordpress" in ran.out
    assert seen and not any(seen) and hub.path.read_text() == before
    assert await client.status() == 200


async def test_a_url_edited_by_hand_is_followed_and_notes_of_both_addresses_stay(hub_for, site, stand_in):
    hub = await hub_for(site, notes=True)
    client = await hub.connect()
    first = await client.data("lit-notes-create", title="Old", content="x")
    await hub.reconfigure("bakery", url=(new := site.url.replace("127.0.0.1", "localhost")))
    assert await client.status() == 401
    site.url = new
    await (await hub.connect()).data("lit-notes-create", title="New", content="x")
    assert "Nothing was changed" in (await hub.cli("sites", "move", "bakery", new, "--dry-run")).out
    assert await client.status() == 401
    assert (await hub.cli("sites", "move", "bakery", new)).status == 0
    notes = (await client.data("lit-notes-list"))["notes"]
    assert [(note["id"], note["title"]) for note in notes] == [(2, "New"), (first["id"], "Old")]
    assert "already" in (await hub.cli("sites", "move", "bakery", new)).out


async def test_a_site_stays_until_its_passwords_are_gone_or_given_up(hub, client, site):
    site.fault = "maintenance"
    ran = await hub.cli("sites", "remove", "bakery")
    assert ran.status == 1 and "stays in the config" in ran.out and "bakery" in hub.path.read_text()
    await until(lambda: answers(client, 401))
    ran = await hub.cli("sites", "remove", "bakery", "--force")
    assert ran.status == 1 and "Revoke these" in ran.out and "admin" in ran.out
    assert (await hub.cli("sites", "list", "--json")).json == []
    assert (await hub.cli("grants", "revoke", "--pending", "--json")).json["undeleted"] == []
    assert (await hub.cli("sites", "remove", "bakery")).status == 2


async def answers(client, status):
    return await client.status() == status


async def test_a_sidecars_site_is_not_taken_offline_by_accident(new_hub, site):
    hub = new_hub({"bakery": {"url": f"http://localhost:{free_port()}", "sidecar": {"upstream": site.url}}})
    ran = await hub.cli("sites", "remove", "bakery")
    assert ran.status == 2 and "Visitors reach" in ran.err and "bakery" in hub.path.read_text()


async def test_a_sidecars_move_ends_the_grants_of_its_old_connector_only(
    new_hub, site, new_postgresql_database
):
    port = free_port()
    old, new = f"http://localhost:{port}", f"http://localhost:{port}/shop"
    entry = {"url": old, "sidecar": {"upstream": site.url}}
    site.url = old
    hub = await new_hub({"bakery": entry}, port=port, database_url=new_postgresql_database()).start()
    await (await hub.flow(issuer=f"{old}/oauth", resource=f"{old}/wp-json/mcp/mcp-oauth-server")).finish()
    on_hub = await hub.connect()
    await on_hub.data("lit-content-create", type="post", title="Before")
    site.fault = "maintenance"

    ran = await hub.cli("sites", "move", "bakery", new, "--force")
    assert "Ended 1 grant of the sidecar's old connector" in ran.out, ran
    (left,) = await hub.gateway.revocation.find()
    assert (left.resource, left.site_url) == (hub.connector(), new)
    (change,) = (await hub.cli("changes", "list", "--json")).json
    assert change["items"][0]["link"].startswith(f"{new}/")


async def test_a_name_keeps_its_joiners_and_gains_no_space(new_hub, site, stand_in, tmp_path):
    hub, joined, other = new_hub({}), "👩\u200d🍳 نان\u200cها", await stand_in()
    other.name = joined
    rows = f"url,id,name\n{site.url},listed,{joined} Bäcke\u00adrei\u200e\n{other.url},asked,\n"
    (tmp_path / "sites.csv").write_text(rows)
    assert (await hub.cli("sites", "add", "--from", tmp_path / "sites.csv")).status == 0
    names = [row["name"] for row in (await hub.cli("sites", "list", "--json")).json]
    assert names == [f"{joined} Bäckerei", joined]
