"""The fields of groups that are closed to REST. The companion gives those that a post has saved once."""

from gateway.integrations.acf.fields import ACF
from gateway.sdk import Field, Markup, Post, PostFields, Text, Type, as_dict, as_text, closed, paths

_TYPES: dict[str, Type] = {"wysiwyg": Markup(), "textarea": Markup(), "number": paths.Setting()}
# Their own value only counts their rows or names their layouts.
_HOLDERS = ("group", "repeater", "flexible_content", "clone")


class ClosedGroups(PostFields):
    is_in_meta = True

    async def read(self, posts: list[Post]) -> None:
        for post in posts:
            row, is_open = closed.row_of(post), as_dict(post.reply.get("acf"))
            for name, about in as_dict(row.get("about")).items():
                if (
                    "acf" not in about
                    or is_open.keys() & {about["acf"], name}
                    or about.get("type") in _HOLDERS
                ):
                    continue
                for path, _value in paths.leaves(row["meta"][name], (name,)):
                    value_type = (
                        _TYPES.get(as_text(about.get("type")), Text()) if about.get("writable") else Type()
                    )
                    field = Field(
                        ACF + ".".join(path),
                        value_type,
                        as_text(about.get("label"))[:80],
                        place=(),
                        closed=("meta", *path),
                        argument=("fields", "acf", *path),
                        aliases=[f"fields.{'.'.join(path)}"],
                    )
                    closed.take(post, field)
