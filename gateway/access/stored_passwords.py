"""Sealing an application password for the store, and getting its login back."""

import secrets
from dataclasses import replace
from typing import Any

from gateway.common import clock
from gateway.common.text import printable
from gateway.store.keyring import Keyring
from gateway.store.passwords import StoredPassword
from gateway.wordpress.rest import Login
from gateway.wordpress.site import Site


def new_record(
    keyring: Keyring, site: Site, login: Login, name: str, delete_after: float, **known: Any
) -> StoredPassword:
    """The record is queued for deletion, so that even a crash leaves no password behind.

    Storing a grant with its id takes it off the queue.
    """
    record = StoredPassword(
        secrets.token_hex(16), site.id, site.url, printable(login.name), "", name, **known
    )
    return replace(
        record, sealed=keyring.seal(login.password, record.place), delete_at=clock.now() + delete_after
    )


def login_in(keyring: Keyring, record: StoredPassword) -> Login:
    """Raises Unsealable."""
    return Login(record.login, keyring.unseal(record.sealed, record.place))
