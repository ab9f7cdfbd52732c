"""The database and the keys that belong to it."""

from sqlalchemy import Connection, delete, insert

from gateway.common import clock, requestid
from gateway.common.errors import SetupError
from gateway.config.models import Config
from gateway.store import grants, keys, tables
from gateway.store.database import Database, StoreUnavailable
from gateway.store.keyring import Keyring
from gateway.store.leases import Leases

_PROBE_SECONDS = 2


class Store(Database):
    def __init__(self, config: Config) -> None:
        try:
            if config.database_url is None or config.keys_file is None:
                config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            super().__init__(config)
        except OSError as error:
            raise SetupError(f"data_dir {config.data_dir} is not writable: {error.strerror}") from None
        self.leases = Leases(self)
        self._keys_path = keys.path_of(config)
        self._default_keys = config.keys_file is None
        self._keyring: Keyring | None = None
        self._probed_at = 0.0
        self._write_problem: str | None = None

    async def open(self, *, create_keys: bool = False) -> None:
        """A `keys_file` that was named must exist: made on the spot, it might vanish with the container."""
        await self.migrate()
        self._keyring = await self.write(self._open_keyring, create_keys or self._default_keys)

    async def check_ready(self) -> None:
        """A full disk still serves reads, so this writes too, but seldom: anyone may ask."""
        await self.read(grants.revocation_serial)
        if abs(clock.now() - self._probed_at) > _PROBE_SECONDS:
            self._probed_at = clock.now()
            try:
                await self.write(_write_and_take_back)
                self._write_problem = None
            except StoreUnavailable as error:
                self._write_problem = error.reason
        if self._write_problem:
            raise StoreUnavailable(self._write_problem)

    @property
    def is_open(self) -> bool:
        return self._keyring is not None

    @property
    def keyring(self) -> Keyring:
        if self._keyring is None:
            raise StoreUnavailable("it could not be opened yet")
        return self._keyring

    def _open_keyring(self, connection: Connection, may_create: bool) -> Keyring:
        return keys.open_keyring(connection, self._keys_path, may_create)


def _write_and_take_back(connection: Connection) -> None:
    name = f"ready {requestid.unique()}"
    connection.execute(insert(tables.leases).values(name=name, holder="", expires_at=0))
    connection.execute(delete(tables.leases).where(tables.leases.c.name == name))
