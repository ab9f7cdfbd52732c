"""backup and restore."""

import contextlib
import shutil
import sqlite3

import pytest

from tests.support import ROOT

FORMAT_1 = ROOT / "tests/fixtures/format-1"


def run_sql(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "data")


async def test_a_backup_of_a_running_gateway_comes_back_whole_after_a_crash(new_hub, site, tmp_path):
    hub = await new_hub({"bakery": {"url": site.url, "notes": True}}).spawn()
    client, file, data = await hub.connect(), tmp_path / "copy #1?.db", tmp_path / "data"
    await client.data("lit-notes-create", title="Before", content="x")
    assert (await hub.cli("backup", file)).status == 0
    await client.data("lit-notes-create", title="After", content="x")
    assert [path.name for path in tmp_path.glob("*copy*")] == [file.name]

    refused = await hub.cli("restore", file, "--force")
    assert refused.status == 2 and "Stop the gateway" in refused.err
    assert len((await client.data("lit-notes-list"))["notes"]) == 2

    await hub.kill()
    assert b"After" in (data / "gateway.db-wal").read_bytes()
    assert "--force" in (await hub.cli("restore", file)).err
    (data / "gateway.db").chmod(0o644)
    assert (await hub.cli("restore", file, "--force")).status == 0
    assert contents(data).keys() == {"gateway.db", "keys.json"}
    assert {path.stat().st_mode & 0o777 for path in (file, data / "gateway.db")} == {0o600}
    await hub.spawn()
    assert [note["title"] for note in (await client.data("lit-notes-list"))["notes"]] == ["Before"]


async def test_a_copied_folder_is_restored_with_the_commits_in_its_log(new_hub, data, tmp_path):
    with contextlib.closing(sqlite3.connect(data / "gateway.db", isolation_level=None)) as connection:
        connection.execute("UPDATE notes SET title = 'Only in the log'")
        copied = shutil.copytree(data, tmp_path / "copied")
    shutil.rmtree(data)
    ran = await new_hub({}).cli("restore", copied / "gateway.db")
    assert ran.status == 0 and "keys.json is missing" in ran.err
    assert run_sql(data / "gateway.db", "SELECT title FROM notes") == [("Only in the log",)]


def overwrite_a_page(path):
    with path.open("r+b") as file:
        file.seek(4096 * 5)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "There is no file"),
        (lambda path: path.write_bytes(b""), "not a database of lit-gateway"),
        (lambda path: path.write_text("sites: {}\n" * 50), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "malformed"),
        (overwrite_a_page, "damaged"),
        (lambda path: run_sql(path, "DROP TABLE known_keys"), "not a database of lit-gateway"),
        (lambda path: run_sql(path, "UPDATE alembic_version SET version_num = '9999'"), "newer release"),
        (lambda path: run_sql(path, "UPDATE known_keys SET id = id || 'x'"), "lacks a key"),
    ],
)
async def test_a_file_that_would_not_serve_replaces_nothing(new_hub, data, tmp_path, spoil, cause):
    spoil(file := shutil.copy(data / "gateway.db", tmp_path / "backup.db"))
    ran = await new_hub({}).cli("restore", file, "--force")
    assert ran.status == 2 and cause in ran.err
    assert contents(data) == contents(FORMAT_1)


async def test_a_damaged_database_is_not_backed_up_and_can_be_replaced(new_hub, data, tmp_path):
    hub, file = new_hub({}), tmp_path / "backup.db"
    assert (await hub.cli("backup", file)).status == 0
    assert run_sql(file, "SELECT * FROM alembic_version") == [("0001",)]
    assert "--force" in (await hub.cli("backup", file)).err
    for own in ("gateway.db", "gateway.db-wal", "keys.json"):
        assert "own files" in (await hub.cli("backup", data / own, "--force")).err
    (data / "gateway.db").write_bytes(b"\xff" * 8192)
    assert (await hub.cli("backup", file, "--force")).status == 2
    assert (await hub.cli("restore", file, "--force")).status == 0
    assert len((await hub.cli("grants", "list", "--json")).json) == 1


async def test_postgresql_is_left_to_its_own_tools(new_hub, tmp_path):
    hub = new_hub({}, database_url="postgresql://lit:secret@127.0.0.1:1/lit")
    for command, tool in (("backup", "pg_dump"), ("restore", "pg_restore")):
        ran = await hub.cli(command, tmp_path / "backup.db")
        assert ran.status == 2 and tool in ran.err and "secret" not in ran.err
