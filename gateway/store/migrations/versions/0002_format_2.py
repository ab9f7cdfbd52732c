"""Format 2."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _audit_addresses()
    _grant_levels()
    _audited_changes()


def _grant_levels() -> None:
    op.add_column("grants", sa.Column("access", sa.Text(), nullable=False, server_default="read"))
    op.execute("UPDATE grants SET access = 'full' WHERE NOT read_only")
    op.drop_column("grants", "read_only")


def _audited_changes() -> None:
    op.add_column("audit", sa.Column("change", sa.Text(), nullable=False, server_default=""))


def _audit_addresses() -> None:
    op.add_column("audit", sa.Column("email", sa.Text, nullable=False, server_default=""))
