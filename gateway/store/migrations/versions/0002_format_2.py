"""Format 2."""

import zlib

import orjson
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _audit_addresses()
    _grant_levels()
    _staff()
    _audited_changes()
    _audit_filters()
    _changes()


def _staff() -> None:
    op.add_column("grants", sa.Column("kind", sa.Text, nullable=False, server_default="site"))
    op.add_column("grants", sa.Column("member", sa.Text, nullable=False, server_default=""))
    op.add_column("passwords", sa.Column("member", sa.Text, nullable=False, server_default=""))
    op.create_index("ix_grants_member", "grants", ["member"])
    op.create_table(
        "members",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("email", sa.Text, nullable=False),
        sa.Column("display_name", sa.Text, nullable=False),
        sa.Column("groups", sa.JSON, nullable=False),
        sa.Column("removed_at", sa.Double),
    )
    op.create_table(
        "made_accounts",
        sa.Column("member", sa.Text, primary_key=True),
        sa.Column("site_id", sa.Text, primary_key=True),
        sa.Column("site_url", sa.Text, primary_key=True),
        sa.Column("email", sa.Text, nullable=False),
        sa.Column("marker", sa.Text, nullable=False),
        sa.Column("user_id", sa.BigInteger),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("retry_at", sa.Double, nullable=False),
    )
    op.create_table(
        "inventories",
        sa.Column("site_id", sa.Text, primary_key=True),
        sa.Column("site_url", sa.Text, nullable=False),
        sa.Column("facts", sa.JSON, nullable=False),
        sa.Column("taken_at", sa.Double, nullable=False),
    )


def _grant_levels() -> None:
    op.add_column("grants", sa.Column("access", sa.Text(), nullable=False, server_default="read"))
    op.execute("UPDATE grants SET access = 'full' WHERE NOT read_only")
    op.drop_column("grants", "read_only")


def _audited_changes() -> None:
    op.add_column("audit", sa.Column("change", sa.Text(), nullable=False, server_default=""))


def _audit_addresses() -> None:
    op.add_column("audit", sa.Column("email", sa.Text, nullable=False, server_default=""))


def _audit_filters() -> None:
    op.add_column("audit", sa.Column("writes", sa.Boolean, nullable=False, server_default=sa.false()))
    # Format 1 did not record whether a site's own ability writes.
    op.execute(
        "UPDATE audit SET writes = true WHERE ability IN ('lit/content-create', 'lit/content-update', "
        "'lit/content-set-status', 'lit/content-undo', 'lit/media-upload', 'lit/events-create', "
        "'lit/events-update', 'lit/notes-create', 'lit/notes-delete')"
    )
    writes, address = sa.column("writes", sa.Boolean) == sa.true(), sa.text("email != ''")
    op.create_index("audit_by_site", "audit", ["site", "at"])
    op.create_index("audit_by_login", "audit", [sa.text("lower(login)"), "at"])
    op.create_index("audit_writes", "audit", ["at"], sqlite_where=writes, postgresql_where=writes)
    op.create_index("audit_addresses", "audit", ["email"], sqlite_where=address, postgresql_where=address)


def _changes() -> None:
    """An undo record of format 1 becomes a change with one item, which holds the post's whole earlier state."""
    connection = op.get_bind()
    # A copy, as a renamed table would keep the names of its indexes.
    op.execute("CREATE TABLE changes_1 AS SELECT * FROM changes")
    op.drop_table("changes")
    changes = op.create_table(
        "changes",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("site_id", sa.Text, nullable=False),
        sa.Column("site_url", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("client", sa.Text, nullable=False),
        sa.Column("grant_id", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False, index=True),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, index=True),
        sa.Column("applied_at", sa.Double),
        sa.Column("undoes", sa.Text),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("decided_by", sa.Text, nullable=False),
        sa.Column("comment", sa.Text, nullable=False),
        sa.Column("check_at", sa.Double, index=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Index("changes_by_site", "site_id", "created_at"),
        sa.Index("changes_by_state", "state", "site_id"),
        sa.Index("changes_by_login", sa.text("lower(login)"), "created_at"),
    )
    items = op.create_table(
        "change_items",
        sa.Column("change_id", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("item_id", sa.Text),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("folded", sa.Text, nullable=False),
        sa.Column("link", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("in_doubt", sa.Boolean, nullable=False),
        sa.Column("undoes", sa.Integer),
        sa.Column("packed", sa.LargeBinary),
        sa.Column("data", sa.LargeBinary),
        sa.Index("change_items_by_item", "type", "item_id"),
        sa.Index("change_items_titles", "change_id", "folded"),
    )
    names = ("id", "site_id", "site_url", "login", "post_type", "post_id", "rev_after", "created_at")
    old = sa.table("changes_1", *map(sa.column, names), sa.column("previous", sa.JSON))
    op.create_index("changes_1_by_id", "changes_1", ["id"])
    for change_id in connection.scalars(sa.select(old.c.id)).all():
        row = connection.execute(sa.select(old).where(old.c.id == change_id)).one()
        state, title = "applied" if row.rev_after else "unknown", str(row.previous.get("title", ""))[:200]
        packed = zlib.compress(orjson.dumps({"before": row.previous, "rev": row.rev_after or ""}))
        change = {key: getattr(row, key) for key in ("id", "site_id", "site_url", "login", "created_at")}
        change |= dict.fromkeys(
            ("tool", "client", "grant_id", "reason", "fingerprint", "decided_by", "comment"), ""
        )
        change |= {"state": state, "applied_at": row.created_at, "warnings": [], "size": len(packed)}
        item = {"change_id": row.id, "position": 0, "action": "restore", "type": row.post_type, "link": ""}
        item |= {"item_id": str(row.post_id), "title": title, "folded": title.casefold(), "state": state}
        connection.execute(changes.insert(), change)
        connection.execute(items.insert(), item | {"in_doubt": False, "packed": packed})
    op.drop_table("changes_1")
