"""The database and the keys that belong to it."""

from sqlalchemy import Connection

from gateway.common.errors import SetupError
from gateway.config.models import Config
from gateway.store import keys
from gateway.store.database import Database, StoreUnavailable
from gateway.store.keyring import Keyring
from gateway.store.leases import Leases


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

    async def open(self, *, create_keys: bool = False) -> None:
        """A `keys_file` that was named must exist: made on the spot, it might vanish with the container."""
        await self.migrate()
        self._keyring = await self.write(self._open_keyring, create_keys or self._default_keys)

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
