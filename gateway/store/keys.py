"""Keeps the key file and the database in step."""

from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from gateway.common.errors import SetupError
from gateway.config.models import Config
from gateway.store import passwords as stored_passwords
from gateway.store.keyring import Keyring, Unsealable, key_id_of
from gateway.store.tables import known_keys, passwords, revocations


def path_of(config: Config) -> Path:
    return config.keys_file or config.data_dir / "keys.json"


def open_keyring(connection: Connection, path: Path, may_create: bool) -> Keyring:
    """Refuses a key file that is not this database's: every sign-in would silently be lost."""
    _lock(connection)
    needed = needed_by(connection.scalars(select(passwords.c.sealed)))
    known = set(connection.scalars(select(known_keys.c.id)))
    if path.exists():
        keyring = Keyring(path)
        if not fits(keyring, needed, known):
            raise SetupError(f"The key file {path} lacks a key that this database uses. Use the newest copy.")
    elif needed:
        raise SetupError(f"The key file {path} is missing, and the stored grants need it. Restore it.")
    elif may_create:
        keyring = Keyring.create(path)
    else:
        raise SetupError(f"The key file {path} is missing. `lit-gateway keys rotate` creates it.")
    _remember(connection, keyring)
    return keyring


def needed_by(sealed: Iterable[str]) -> set[str]:
    return set(map(key_id_of, sealed)) - {""}


def fits(keyring: Keyring, needed: set[str], known: set[str]) -> bool:
    """`known` are the keys that the database last saw in its key file."""
    return needed <= set(keyring.ids) and not (known and known.isdisjoint(keyring.ids))


def rotate(connection: Connection, keyring: Keyring) -> int:
    _lock(connection)
    keyring.add_key()
    _remember(connection, keyring)
    return reseal(connection, keyring)


def _lock(connection: Connection) -> None:
    """The one row of `revocations` serves as the lock, so that replicas change the key file one at a time."""
    connection.execute(select(revocations).with_for_update())


def _remember(connection: Connection, keyring: Keyring) -> None:
    connection.execute(delete(known_keys))
    connection.execute(insert(known_keys), [{"id": key_id} for key_id in keyring.ids])


def reseal(connection: Connection, keyring: Keyring) -> int:
    count = 0
    for record in stored_passwords.every(connection):
        if key_id_of(record.sealed) != keyring.newest:
            try:
                sealed = keyring.seal(keyring.unseal(record.sealed, record.place), record.place)
            except Unsealable:
                # Without its header it names no key, so the store still opens once that key is retired.
                stored_passwords.change(connection, record.id, sealed=f".{record.sealed.lstrip('.')}")
                continue
            stored_passwords.change(connection, record.id, sealed=sealed)
            count += 1
    return count


def damaged(connection: Connection) -> list[stored_passwords.StoredPassword]:
    """The passwords that `reseal` has set aside."""
    return [record for record in stored_passwords.every(connection) if not key_id_of(record.sealed)]
