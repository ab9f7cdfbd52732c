"""One person's tools, with what a visitor sees and what the database holds."""

import html

from tests.real.helpers import approved
from tests.support.client import fetch

# Caches and notes that plugins write on any save or visit.
_STORED = """$post = get_post($args[0], ARRAY_A); $meta = [];
    foreach (get_post_meta($args[0]) as $key => $values) {
        $values = array_diff($values, $key === '_thumbnail_id' ? ['', '0'] : ['']);
        if ($values && !preg_match($args[1], $key)) { $meta[$key] = $values; }
    }
    $terms = wp_get_object_terms($args[0], get_object_taxonomies($post['post_type']), ['fields' => 'ids']);
    return array_diff_key($post, ['post_modified' => 0, 'post_modified_gmt' => 0]) + $meta + ['terms' => $terms];"""
_NOT_CONTENT = (
    "/^_(elementor_(element_cache|css|page_assets|migrations.*)|edit_last|pingme|encloseme|acf_.*|pods_.*"
    "|tribe_(modified|ignored).*|wp_old_.*|wp_desired_post_slug|wp_trash_meta.*)$/"
)


class Desk:
    def __init__(self, client, wp, http, login):
        self.client, self.wp, self.http, self.login = client, wp, http, login

    async def get(self, kind, item_id, **more):
        return await self.client.data("lit-content-get", type=kind, id=item_id, **more)

    async def address(self, kind, item_id):
        return {"type": kind, "id": item_id, "rev": (await self.get(kind, item_id))["rev"]}

    async def update(self, kind, item_id, **values):
        return await self.client.data("lit-content-update", **await self.address(kind, item_id), **values)

    async def refusal(self, kind, item_id, **values):
        before = self.stored(item_id)
        error = await self.client.error("lit-content-update", **await self.address(kind, item_id), **values)
        assert self.stored(item_id) == before
        return f"{error['message']} {error['hint']}"

    async def set_status(self, kind, item_id, status):
        return await self.client.data(
            "lit-content-set-status", **await self.address(kind, item_id), status=status
        )

    async def refused_status(self, kind, item_id, status):
        before, where = self.stored(item_id), await self.address(kind, item_id)
        error = await self.client.error("lit-content-set-status", **where, status=status)
        assert self.stored(item_id) == before
        return f"{error['message']} {error['hint']}"

    async def code(self, kind, item_id, **values):
        return await self.client.code("lit-content-update", **await self.address(kind, item_id), **values)

    async def replace(self, old, new, kind, item_id):
        proposed = await self.client.data(
            "lit-content-replace", replace=[{"old": old, "new": new}], items=[{"type": kind, "id": item_id}]
        )
        return await self.client.data("lit-changes-apply", change=proposed["change"])

    async def found(self, text, kind):
        matches = (await self.client.data("lit-content-find", text=text, types=[kind]))["matches"]
        return {(each["id"], each["field"]) for each in matches}

    async def approve(self, hub, tool, **arguments):
        """Asks for what is guarded, and has an administrator approve it."""
        change = await approved(hub, self.wp, self.client, await self.client.error(tool, **arguments))
        assert change["state"] == "applied", change
        return change

    async def undo(self, edit):
        undone = await self.client.data("lit-content-undo", change=edit["change"])
        assert undone["state"] == "applied", undone
        return undone

    async def seen(self, post_id):
        page = await fetch(self.http, "GET", self.wp.php("return get_permalink($args[0]);", post_id))
        assert page.status == 200
        return html.unescape(page.text)

    def stored(self, post_id):
        return self.wp.php(_STORED, post_id, _NOT_CONTENT)

    def all_stored(self, ids):
        code = f"return array_map(fn ($id) => (function ($args) {{ {_STORED} }})([$id, $args[1]]), $args[0]);"
        return self.wp.php(code, ids, _NOT_CONTENT)

    def new(self, kind, title="Hours", content="", status="publish", **meta):
        fields = {"post_type": kind, "post_title": title, "post_content": content, "post_status": status}
        code = """wp_set_current_user(1);
            return wp_insert_post(wp_slash($args[1]) + ['post_author' => username_exists($args[0])]);"""
        return self.wp.php(code, self.login, fields | {"meta_input": meta})

    def picture(self, parent=0):
        code = "return wp_insert_attachment(['post_mime_type' => 'image/png', 'post_title' => 'Loaf'], 'loaf.png', $args[0]);"
        return self.wp.php(code, parent)

    def rest(self, route, body):
        """As an administrator, past the gateway."""
        code = """wp_set_current_user(1); $request = new WP_REST_Request('POST', "/$args[0]");
            $request->set_header('Content-Type', 'application/json'); $request->set_body(json_encode($args[1]));
            $reply = rest_do_request($request)->get_data(); return $reply['id'] ?? $reply;"""
        made = self.wp.php(code, route, body)
        assert type(made) is int, made
        return made
