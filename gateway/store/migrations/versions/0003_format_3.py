"""Format 3."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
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
