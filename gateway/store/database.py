"""Connections, transactions and migrations, for SQLite and PostgreSQL."""

import asyncio
import contextlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import structlog
from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Table, event, exc, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from gateway.common import spans
from gateway.common.errors import GatewayError, SetupError
from gateway.common.messages import Message
from gateway.common.tasks import see_through
from gateway.config.models import Config

P = ParamSpec("P")
T = TypeVar("T")
MIGRATIONS = Path(__file__).with_name("migrations")
_DISK_FAULT = re.compile(r"disk is full|disk I/O error|DiskFull|No space left")
log = structlog.get_logger()


class StoreUnavailable(GatewayError):
    is_passing = True

    def __init__(self, reason: str) -> None:
        message = (
            Message("The gateway's database cannot be written: its disk is full or failing.")
            if _DISK_FAULT.search(reason)
            else Message("The gateway's database is not reachable.")
        )
        super().__init__(message, "Try again in a minute.")
        self.reason = reason


class Database:
    def __init__(self, config: Config) -> None:
        self._writer: contextlib.AbstractAsyncContextManager[Any]
        if config.database_url:
            self._engine = self._writing = _postgresql(config.database_url.get_secret_value())
            self._writer = contextlib.nullcontext()
        else:
            path = sqlite_path(config)
            self._engine = _sqlite(path, "BEGIN")
            # Writes have a connection of their own, whose page cache another connection's write would empty. It
            # begins IMMEDIATE, as a transaction that reads first could not wait for another process's lock later.
            self._writing = _sqlite(path, "BEGIN IMMEDIATE")
            self._writer = asyncio.Lock()  # Writers queue here, because SQLite's own waiting is a sleep loop.
        self._failing = False
        self._closed = False
        self._running: set[asyncio.Task[Any]] = set()

    async def migrate(self) -> None:
        await self.write(_migrate)

    async def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs) -> T:
        return await self._run(self._engine, lambda connection: query(connection, *args, **kw))

    async def write(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs) -> T:
        """One transaction, durable when this returns."""
        with spans.start("store write", "client") as span:
            name = f"{query.__module__}.{getattr(query, '__qualname__', '')}"
            span.describe({"db.system.name": self._engine.dialect.name, "code.function.name": name})
            async with self._writer:
                return await self._run(self._writing, lambda connection: query(connection, *args, **kw))

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*self._running, return_exceptions=True)
        for engine in {self._engine, self._writing}:
            await engine.dispose()

    async def _run(self, engine: AsyncEngine, query: Callable[[Connection], T]) -> T:
        if self._closed:
            raise StoreUnavailable("it is closed")
        if engine.dialect.name != "sqlite":
            return await self._transact(engine, query)
        # Cancelled twice in a query, SQLAlchemy stops aiosqlite's thread and then waits for it forever.
        task = asyncio.create_task(self._transact(engine, query))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await see_through(task)

    async def _transact(self, engine: AsyncEngine, query: Callable[[Connection], T]) -> T:
        try:
            async with engine.begin() as connection:
                result = await connection.run_sync(query)
        except (exc.IntegrityError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError, OSError) as error:
            cause = getattr(error, "orig", error)
            reason = f"{type(cause).__name__}: {cause}"
            if not self._failing:
                log.error("store_unavailable", reason=reason)
            self._failing = True
            raise StoreUnavailable(reason) from None
        self._failing = False
        return result


def sqlite_path(config: Config) -> Path:
    return config.data_dir / "gateway.db"


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def _postgresql(url: str) -> AsyncEngine:
    # asyncpg reads the URL itself, so that libpq's parameters (sslmode, host, …) work.
    dsn = url.replace("+asyncpg://", "://", 1)
    return create_async_engine(
        "postgresql+asyncpg://",
        connect_args={"dsn": dsn, "timeout": 5, "command_timeout": 30},
        hide_parameters=True,
        pool_pre_ping=True,
        pool_timeout=10,
    )


def _sqlite(path: Path, beginning: str) -> AsyncEngine:
    if not path.exists():  # Closing an open database's file would drop this process's locks on it.
        path.touch(mode=0o600)
    engine = create_async_engine(
        URL.create("sqlite+aiosqlite", database=str(path)), connect_args={"timeout": 10}, hide_parameters=True
    )

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.isolation_level = None
        cursor = connection.cursor()
        cursor.execute("PRAGMA journal_mode=WAL")
        cursor.execute("PRAGMA synchronous=FULL")
        cursor.execute("PRAGMA secure_delete=FAST")
        cursor.execute("PRAGMA temp_store=MEMORY")  # A read-only container has no temporary folder.
        cursor.close()

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql(beginning)

    return engine


def _migrate(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('lit-gateway migrations'))"))
    config = AlembicConfig(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise SetupError(f"The database was written by a newer release of lit-gateway: {error}") from None
