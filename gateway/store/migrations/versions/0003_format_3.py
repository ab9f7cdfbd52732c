"""Format 3."""

import zlib
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"
# The labels that format 2's pages had, where they differ from the field's name.
_LABELS = {
    "content": "Text",
    "slug": "Address",
    "menu_order": "Order",
    "featured_media": "Featured image",
    "seo.title": "Title in search engines",
    "seo.description": "Description in search engines",
    "field.alt_text": "Alternative text",
    "field.site_logo": "Logo",
    "arguments": "Input",
}
_STATUSES = {"publish": "Published", "draft": "Draft", "pending": "Pending review", "private": "Private"}
_STATUSES |= {"future": "Scheduled", "trash": "In the trash", "approved": "Approved", "hold": "Held back"}
_TYPES = {
    "featured_media": "picture",
    "wp_settings field.site_logo": "picture",
    "wp_settings field.site_icon": "picture",
    "attachment file": "file",
}


def upgrade() -> None:
    _add_abilities()
    _rewrite_values()
    _add_jobs()
    _add_words()
    _add_looks()
    _add_rollouts()


def _add_rollouts() -> None:
    op.add_column("notices", sa.Column("rollout", sa.Text))
    op.create_table(
        "rollouts",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("member", sa.Text, nullable=False),
        sa.Column("asked_by", sa.Text, nullable=False),
        sa.Column("client", sa.Text, nullable=False),
        sa.Column("parts", sa.JSON, nullable=False),
        sa.Column("first", sa.Integer, nullable=False),
        sa.Column("at", sa.Double),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("state_at", sa.Double, nullable=False),
        sa.Column("check_at", sa.Double, index=True),
        sa.Column("decided_by", sa.Text, nullable=False),
        sa.Column("cancelled_by", sa.Text, nullable=False),
    )


def _add_looks() -> None:
    op.add_column("changes", sa.Column("visitors", sa.JSON))
    op.add_column("changes", sa.Column("unseen_at", sa.Double))
    where = sa.column("unseen_at").is_not(None)
    op.create_index("changes_unseen", "changes", ["unseen_at"], sqlite_where=where, postgresql_where=where)
    op.create_table(
        "looks",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("written_at", sa.Double, nullable=False),
        sa.Column("looked_at", sa.Double, nullable=False),
        sa.Column("check_at", sa.Double, nullable=False, index=True),
        sa.Column("expected", sa.JSON, nullable=False),
    )
    op.create_table(
        "site_checks",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("site_id", sa.Text, nullable=False),
        sa.Column("site_url", sa.Text, nullable=False),
        sa.Column("checked_at", sa.Double, nullable=False),
        sa.Column("pages", sa.Integer, nullable=False),
        sa.Column("problem_count", sa.Integer, nullable=False),
        sa.Column("problems", sa.JSON, nullable=False),
        sa.Column("rest", sa.JSON),
        sa.Index("site_checks_by_site", "site_id", "checked_at"),
    )


def _add_words() -> None:
    for name in ("type_label", "wording"):
        op.add_column("change_items", sa.Column(name, sa.Text, nullable=False, server_default=""))
    op.drop_index("change_items_titles", "change_items")
    op.create_index("change_items_words", "change_items", ["change_id", "folded", "wording"])


def _add_jobs() -> None:
    for column in (
        sa.Column("at", sa.Double),
        sa.Column("until", sa.Double),
        sa.Column("ending", sa.Text, nullable=False, server_default=""),
        sa.Column("cancelled_by", sa.Text, nullable=False, server_default=""),
        sa.Column("alerted_at", sa.Double),
        sa.Column("job", sa.JSON, nullable=False, server_default="{}"),
    ):
        op.add_column("changes", column)
    for name, indexed, present in (
        ("changes_with_until", "ending", "until"),
        ("changes_alerted", "alerted_at", "alerted_at"),
        ("changes_undoing", "undoes", "undoes"),
    ):
        where = sa.column(present).is_not(None)
        op.create_index(name, "changes", [indexed], sqlite_where=where, postgresql_where=where)
    op.add_column("change_items", sa.Column("placeholder", sa.BigInteger))
    op.add_column("change_items", sa.Column("stays", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE change_items SET placeholder = position WHERE action = 'create'")
    op.execute(
        "UPDATE change_items SET stays = true WHERE state IN ('applied', 'partial') "
        "AND change_id IN (SELECT id FROM changes WHERE state = 'undone')"
    )
    op.execute(
        "UPDATE changes SET state = 'partial' WHERE state = 'applied' "
        "AND id IN (SELECT change_id FROM change_items WHERE state = 'undone')"
    )
    op.create_table(
        "notices",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("change_id", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("check_at", sa.Double, nullable=False, index=True),
        sa.Column("delivered", sa.JSON, nullable=False),
    )


def _add_abilities() -> None:
    op.create_table(
        "abilities",
        sa.Column("site_id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("wrote", sa.Boolean, nullable=False),
        sa.Column("claims_read", sa.Boolean, nullable=False),
        sa.Column("description", sa.Text),
        sa.Column("accepted_description", sa.Text),
        sa.Column("unconfirmed", sa.Boolean, nullable=False, index=True),
    )
    # What has run as a write is known to write, whatever it says when the gateway next asks.
    op.execute(
        "INSERT INTO abilities (site_id, name, wrote, claims_read, unconfirmed) "
        "SELECT DISTINCT site, ability, true, false, false FROM audit "
        "WHERE writes = true AND event = 'call' AND outcome = 'ok' AND ability NOT LIKE 'lit/%'"
    )


def _rewrite_values() -> None:
    connection = op.get_bind()
    items = sa.table(
        "change_items",
        *map(sa.column, ("change_id", "position", "type")),
        sa.column("packed", sa.LargeBinary),
    )
    listed = sa.select(items.c.change_id, items.c.position, items.c.type).where(items.c.packed.is_not(None))
    for change_id, position, item_type in connection.execute(listed).all():
        this = (items.c.change_id == change_id) & (items.c.position == position)
        values = orjson.loads(
            zlib.decompress(connection.execute(sa.select(items.c.packed).where(this)).scalar_one())
        )
        packed = zlib.compress(orjson.dumps(_as_format_3(values, item_type)), 1)
        connection.execute(items.update().where(this).values(packed=packed))


def _as_format_3(values: dict[str, Any], item_type: str) -> dict[str, Any]:
    forms, declared = values.pop("forms", {}), {}
    for key in values.get("after", {}) | values.get("published", {}):
        declared[key] = {
            "label": _LABELS.get(key) or key.rpartition(".")[2].replace("_", " ").strip().capitalize(),
            "of": "",
            "choices": _STATUSES if key == "status" else {},
            "type": _TYPES.get(key) or _TYPES.get(f"{item_type} {key}", ""),
            "form": forms.get(key, "PLAIN").lower(),
        }
    hashes = values.pop("marks", {})
    return values | {"hashes": hashes, "declared": declared}
