"""Copies of a SQLite store. Its file alone is no copy, since the newest commits are in the log beside it."""

import contextlib
import fcntl
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from alembic.script import ScriptDirectory

from gateway.common.errors import SetupError
from gateway.common.files import replacing
from gateway.config.models import Config
from gateway.store import keys
from gateway.store.database import MIGRATIONS, sqlite_path
from gateway.store.keyring import Keyring

# SQLite applies these to whatever file has the database's name.
_SIDE_FILES = ("-wal", "-shm", "-journal")


def back_up(config: Config, target: Path, force: bool) -> None:
    """Safe beside a running gateway. It does not migrate, so the copy also suits the release that wrote it."""
    database = _database(config, "pg_dump")
    if not database.exists():
        raise SetupError(f"There is no database at {database} yet.")
    if target.resolve() in (database.resolve(), keys.path_of(config).resolve(), *_side_files(database)):
        raise SetupError(f"{target} is one of the gateway's own files. Choose another name.")
    if target.exists() and not force:
        raise SetupError(f"{target} exists already, and was left as it is. --force replaces it.")
    with _replacing_database(target) as copy:
        _copy(database, "mode=rw", copy)


def restore(config: Config, source: Path, force: bool) -> None:
    """Nothing is replaced unless the gateway could open the copy."""
    database = _database(config, "pg_restore")
    if not source.is_file():
        raise SetupError(f"There is no file {source}.")
    if database.exists() and not force:
        raise SetupError(f"There is a database at {database}, and it was left as it is. --force replaces it.")
    # A copy of a whole data folder has commits in its log. Any other file may be on a read-only disk.
    has_log = any(each.exists() for each in _side_files(source))
    with _replacing_database(database) as copy:
        _copy(source, "mode=ro" if has_log else "immutable=1", copy)
        _check_usable(copy, source, keys.path_of(config))


def _database(config: Config, tool: str) -> Path:
    if config.database_url:
        raise SetupError(f"This command is for SQLite, and `database_url` names PostgreSQL. Use {tool}.")
    return sqlite_path(config)


def _side_files(database: Path) -> list[Path]:
    return [Path(f"{database.resolve()}{ending}") for ending in _SIDE_FILES]


@contextlib.contextmanager
def _replacing_database(path: Path) -> Iterator[Path]:
    """Yields an empty private file, which takes the place of `path` if the block ends well."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.ExitStack() as held, replacing(path, mode=0o600) as copy:
            yield copy
            if path.exists():
                # A connection in WAL mode keeps a lock on the file for as long as it is open.
                fcntl.lockf(held.enter_context(path.open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            for each in _side_files(path):
                each.unlink(missing_ok=True)
    except BlockingIOError:
        raise SetupError(f"{path} is in use, and was left as it is. Stop the gateway first.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}") from None


def _copy(source: Path, access: str, target: Path) -> None:
    try:
        with (
            contextlib.closing(
                sqlite3.connect(f"{source.resolve().as_uri()}?{access}", uri=True)
            ) as original,
            contextlib.closing(sqlite3.connect(target)) as copy,
        ):
            original.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
            copy.execute("PRAGMA temp_store=MEMORY")
            (verdict,) = copy.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        raise SetupError(f"{source} cannot be copied, so nothing was changed: {error}.") from None
    if verdict != "ok":
        raise SetupError(f"{source} is damaged, so nothing was changed: {verdict.splitlines()[-1]}.")


def _check_usable(copy: Path, source: Path, key_file: Path) -> None:
    try:
        with contextlib.closing(sqlite3.connect(copy)) as connection:
            formats, known, sealed = (
                {value for (value,) in connection.execute(query)}
                for query in (
                    "SELECT version_num FROM alembic_version",
                    "SELECT id FROM known_keys",
                    "SELECT sealed FROM passwords",
                )
            )
    except sqlite3.Error:
        raise SetupError(f"{source} is not a database of lit-gateway. Nothing was changed.") from None
    if formats.isdisjoint(each.revision for each in ScriptDirectory(MIGRATIONS).walk_revisions()):
        raise SetupError(f"{source} was written by a newer release of lit-gateway. Nothing was changed.")
    if key_file.exists() and not keys.fits(Keyring(key_file), keys.needed_by(sealed), known):
        raise SetupError(
            f"The key file {key_file} lacks a key that {source} uses. Nothing was changed. "
            "Put the key file that belongs to this backup in its place first."
        )
