"""Moving and removing a real site. It answers under any host name, so a relay stands for its old address."""

from aiohttp import web

from tests.support.net import until


async def test_after_a_move_grants_notes_history_and_undo_work_and_revoking_deletes(new_hub, wp, serve, http):
    async def relay(request):
        options = {"headers": request.headers, "data": await request.read(), "allow_redirects": False}
        async with http.request(request.method, wp.url + request.raw_path, **options) as reply:
            return web.Response(status=reply.status, headers=reply.headers, body=await reply.read())

    old, old_server = await serve(relay), serve.latest
    hub = await new_hub({"bakery": {"url": old, "notes": True}}).start()
    flow, admin = await hub.flow(), wp.add_user("administrator")
    pasted = wp.add_password(admin)
    client = await flow.redeem((await flow.decide(login=admin, password=pasted)).location.query["code"])
    page_id = wp.save_post(post_type="page", post_title="Hours", post_content="18:00", post_status="publish")
    page = await client.data("lit-content-get", type="page", id=page_id)
    edit = await client.data("lit-content-update", type="page", id=page_id, rev=page["rev"], content="19:00")
    note = await client.data("lit-notes-create", title="Logo", content="Never stretch it.")
    await old_server.close()

    ran = await hub.cli("sites", "move", "bakery", wp.url)
    assert ran.status == 0 and "will send 1 application password" in ran.out and f"  {admin}: " in ran.out
    await until(lambda: hub.gateway.fleet.enabled["bakery"].url == wp.url)

    assert (await client.data("lit-notes-get", id=note["id"]))["content"] == "Never stretch it."
    (change,) = (await client.data("lit-changes-list"))["changes"]
    assert change["items"][0]["link"] == wp.php("return get_permalink($args[0]);", page_id) != page["link"]
    await client.data("lit-content-undo", change=edit["change"])
    assert wp.post(page_id)["post_content"] == "18:00"
    assert (await flow.refresh(client.refresh_token)).status == 200
    assert len(wp.password_names(admin)) == 2
    assert (await hub.cli("grants", "revoke", "--user", admin)).status == 0
    assert len(wp.password_names(admin)) == 1


async def test_removing_a_site_deletes_its_passwords(hub, wp):
    client = await hub.connect(user=(editor := wp.add_user("editor")))
    ran = await hub.cli("sites", "remove", "bakery")
    assert ran.status == 0 and "Ended 1 grant." in ran.out and wp.password_names(editor) == []
    await until(lambda: not hub.gateway.fleet.configured)
    assert await client.status() == 401
