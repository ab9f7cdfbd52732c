"""The links between a post and its translations, which only the companion reaches."""

from gateway.sdk import Post, PostFields, Reference, _, as_dict, closed, paths


class Translations(PostFields):
    is_in_meta = True

    async def read(self, posts: list[Post]) -> None:
        other = Reference(self.post_type.route)
        for post in posts:
            for language, post_id in as_dict(closed.row_of(post).get("translations")).items():
                path = ("translations", language)
                # A published page links to its translations, and Polylang may copy values between them.
                field = paths.field_at(
                    path,
                    path,
                    other,
                    _("Translation"),
                    of=language,
                    none=0,
                    is_copied=False,
                    reaches_others=True,
                )
                post.add(field, post_id)
