"""The current schema. Times are seconds since the epoch."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    func,
    literal_column,
    true,
)

metadata = MetaData()

# One row. It changes whenever a grant ends, which tells every process to recheck the grants it remembers.
revocations = Table(
    "revocations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("serial", BigInteger, nullable=False),
)

known_keys = Table("known_keys", metadata, Column("id", Text, primary_key=True))

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

clients = Table(
    "clients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("redirect_uris", JSON, nullable=False),
    Column("secret_hash", Text),
    Column("fresh_until", Double),
    Column("used", Boolean, nullable=False),
    Column("seen_at", Double, nullable=False),
    Index("clients_by_age", "used", "seen_at"),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("state_hash", Text, primary_key=True),
    Column("browser_hash", Text, nullable=False),
    Column("issuer", Text, nullable=False),
    Column("details", JSON, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
)

passwords = Table(
    "passwords",
    metadata,
    Column("id", Text, primary_key=True),
    Column("site_id", Text, nullable=False),
    Column("site_url", Text, nullable=False),
    Column("login", Text, nullable=False),
    Column("sealed", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("user_id", BigInteger),
    Column("uuid", Text),
    Column("stray_name", Text),
    Column("delete_at", Double, index=True),
    Column("attempts", Integer, nullable=False),
    Column("refused_since", Double),
    Column("member", Text, nullable=False, server_default=""),
    Column("problem", Text),
)

grants = Table(
    "grants",
    metadata,
    Column("id", Text, primary_key=True),
    Column("issuer", Text, nullable=False),
    Column("resource", Text, nullable=False),
    Column("site_id", Text, nullable=False, index=True),
    Column("site_url", Text, nullable=False),
    Column("user_id", BigInteger, nullable=False),
    Column("login", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("roles", JSON, nullable=False),
    Column("client_id", Text, nullable=False, index=True),
    Column("client_name", Text, nullable=False),
    Column("access", Text, nullable=False, server_default="read"),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
    Column("redeemed", Boolean, nullable=False),
    Column("suspended", Boolean, nullable=False),
    Column("code_hash", Text, unique=True),
    Column("code_challenge", Text),
    Column("redirect_uri", Text),
    Column("kind", Text, nullable=False, server_default="site"),
    Column("member", Text, nullable=False, server_default="", index=True),
)

members = Table(
    "members",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("source", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("display_name", Text, nullable=False),
    Column("groups", JSON, nullable=False),
    Column("removed_at", Double),
)

made_accounts = Table(
    "made_accounts",
    metadata,
    Column("member", Text, primary_key=True),
    Column("site_id", Text, primary_key=True),
    Column("site_url", Text, primary_key=True),
    Column("email", Text, nullable=False),
    Column("marker", Text, nullable=False),
    Column("user_id", BigInteger),
    Column("login", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("problem", Text),
    Column("retry_at", Double, nullable=False),
)

inventories = Table(
    "inventories",
    metadata,
    Column("site_id", Text, primary_key=True),
    Column("site_url", Text, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("taken_at", Double, nullable=False),
)

# These rows are not tied to the site's address, so that no edit of `url` makes the gateway forget which
# abilities wrote.
abilities = Table(
    "abilities",
    metadata,
    Column("site_id", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("wrote", Boolean, nullable=False),
    Column("claims_read", Boolean, nullable=False),
    Column("description", Text),
    Column("accepted_description", Text),
    Column("unconfirmed", Boolean, nullable=False, index=True),
)

refresh_tokens = Table(
    "refresh_tokens",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("grant_id", Text, nullable=False, index=True),
    Column("used_at", Double, index=True),
    Column("successor_key", Text),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("event", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("login", Text, nullable=False),
    Column("client", Text, nullable=False),
    Column("grant_id", Text, nullable=False),
    Column("session", Text, nullable=False),
    Column("request_id", Text, nullable=False),
    Column("ability", Text, nullable=False),
    Column("arguments", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("duration_ms", Double, nullable=False),
    Column("email", Text, nullable=False, server_default=""),
    Column("change", Text, nullable=False, server_default=""),
    Column("writes", Boolean, nullable=False, server_default=false()),
    Index("audit_by_site", "site", "at"),
)
# A partial index is used only by a query that has its condition word for word.
AUDITED_WRITE = audit.c.writes == true()
AUDITED_ADDRESS = audit.c.email != literal_column("''")
Index("audit_by_login", func.lower(audit.c.login), audit.c.at)
Index("audit_writes", audit.c.at, sqlite_where=AUDITED_WRITE, postgresql_where=AUDITED_WRITE)
Index("audit_addresses", audit.c.email, sqlite_where=AUDITED_ADDRESS, postgresql_where=AUDITED_ADDRESS)

notes = Table(
    "notes",
    metadata,
    Column("site_id", Text, primary_key=True),
    Column("site_url", Text, primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("title", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("folded", Text, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("author", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("site_id", Text, nullable=False),
    Column("site_url", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("login", Text, nullable=False),
    Column("client", Text, nullable=False),
    Column("grant_id", Text, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("reason", Text, nullable=False),
    Column("expires_at", Double, index=True),
    Column("applied_at", Double),
    Column("undoes", Text),
    Column("fingerprint", Text, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("decided_by", Text, nullable=False),
    Column("comment", Text, nullable=False),
    Column("check_at", Double, index=True),
    Column("size", BigInteger, nullable=False),
    Column("at", Double),
    Column("until", Double),
    Column("ending", Text, nullable=False, server_default=""),
    Column("cancelled_by", Text, nullable=False, server_default=""),
    Column("alerted_at", Double),
    Column("job", JSON, nullable=False, server_default="{}"),
    Column("visitors", JSON(none_as_null=True)),
    Column("unseen_at", Double),
    Index("changes_by_site", "site_id", "created_at"),
    Index("changes_by_state", "state", "site_id"),
)
Index("changes_by_login", func.lower(changes.c.login), changes.c.created_at)
# Few changes have these, so the others cost the indexes nothing.
HAS_UNTIL, IS_ALERTED, IS_UNDO = (changes.c[name].is_not(None) for name in ("until", "alerted_at", "undoes"))
Index("changes_with_until", changes.c.ending, sqlite_where=HAS_UNTIL, postgresql_where=HAS_UNTIL)
Index("changes_alerted", changes.c.alerted_at, sqlite_where=IS_ALERTED, postgresql_where=IS_ALERTED)
IS_UNSEEN = changes.c.unseen_at.is_not(None)
Index("changes_unseen", changes.c.unseen_at, sqlite_where=IS_UNSEEN, postgresql_where=IS_UNSEEN)
Index("changes_undoing", changes.c.undoes, sqlite_where=IS_UNDO, postgresql_where=IS_UNDO)

change_items = Table(
    "change_items",
    metadata,
    Column("change_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("action", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("item_id", Text),
    Column("title", Text, nullable=False),
    Column("folded", Text, nullable=False),
    Column("link", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("in_doubt", Boolean, nullable=False),
    Column("undoes", Integer),
    Column("packed", LargeBinary),
    Column("data", LargeBinary),
    Column("placeholder", BigInteger),
    Column("stays", Boolean, nullable=False, server_default=false()),
    Index("change_items_by_item", "type", "item_id"),
    Column("type_label", Text, nullable=False, server_default=""),
    Column("wording", Text, nullable=False, server_default=""),  # The words that it changes, case-folded.
    # A search reads this, and not the rows with their values.
    Index("change_items_words", "change_id", "folded", "wording"),
)

notices = Table(
    "notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("change_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("check_at", Double, nullable=False, index=True),
    Column("delivered", JSON, nullable=False),  # The hashes of the channels that have it.
    Column("rollout", Text),  # If it is about one. The change then only chooses the channels.
)

rollouts = Table(
    "rollouts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("member", Text, nullable=False),
    Column("asked_by", Text, nullable=False),
    Column("client", Text, nullable=False),
    Column("parts", JSON, nullable=False),
    Column("first", Integer, nullable=False),
    Column("at", Double),
    Column("created_at", Double, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("state_at", Double, nullable=False),
    Column("check_at", Double, index=True),
    Column("decided_by", Text, nullable=False),
    Column("cancelled_by", Text, nullable=False),
)

looks = Table(
    "looks",
    metadata,
    Column("id", Text, primary_key=True),  # Its change's.
    Column("written_at", Double, nullable=False),
    Column("looked_at", Double, nullable=False),
    Column("check_at", Double, nullable=False, index=True),
    Column("expected", JSON, nullable=False),
)

site_checks = Table(
    "site_checks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("site_id", Text, nullable=False),
    Column("site_url", Text, nullable=False),
    Column("checked_at", Double, nullable=False),
    Column("pages", Integer, nullable=False),
    Column("problem_count", Integer, nullable=False),
    Column("problems", JSON, nullable=False),
    Column("rest", JSON(none_as_null=True)),
    Index("site_checks_by_site", "site_id", "checked_at"),
)
