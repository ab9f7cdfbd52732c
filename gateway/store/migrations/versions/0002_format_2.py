"""Format 2."""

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


def _staff() -> None:
    op.add_column("grants", sa.Column("kind", sa.Text, nullable=False, server_default="site"))
    op.add_column("grants", sa.Column("member", sa.Text, nullable=False, server_default=""))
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
