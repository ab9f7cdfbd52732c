"""Many rows in one statement, over one JSON array. Row by row, SQLite's thread would fight for the GIL on each."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, Dialect, Table


class BulkUpsert:
    def __init__(self, table: Table, columns: Sequence[str], updated: Sequence[str]) -> None:
        """Of a row that exists, only the `updated` columns change."""
        self._table = table
        self._columns = columns
        self._updated = updated
        self._statements: dict[str, str] = {}

    def run(self, connection: Connection, rows: Iterable[tuple[Any, ...]]) -> None:
        """No key may come twice."""
        dialect = connection.dialect
        if dialect.name not in self._statements:
            self._statements[dialect.name] = self._statement(dialect)
        connection.exec_driver_sql(self._statements[dialect.name], (orjson.dumps(list(rows)).decode(),))

    def _statement(self, dialect: Dialect) -> str:
        if dialect.name == "sqlite":
            values = [f"json_extract(value, '$[{at}]')" for at in range(len(self._columns))]
            source = "json_each(?) WHERE true"  # Without WHERE, SQLite takes ON CONFLICT for a join's.
        else:
            types = [self._table.c[name].type.compile(dialect) for name in self._columns]
            values = [f"CAST(value ->> {at} AS {kind})" for at, kind in enumerate(types)]
            source = "json_array_elements($1::text::json)"
        return (
            f"INSERT INTO {self._table.name} ({', '.join(self._columns)}) "  # noqa: S608 (our own names)
            f"SELECT {', '.join(values)} FROM {source} "
            f"ON CONFLICT ({', '.join(column.name for column in self._table.primary_key)}) "
            f"DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in self._updated)}"
        )
