"""The Dockerfile's steps, without a container engine: the wheel that they install must stand alone."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT
from tests.support.commands import run
from tests.support.services import program

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DEPENDENCIES = [Requirement(line) for line in PROJECT["dependencies"]]
TRACES = [Requirement(line) for line in PROJECT["optional-dependencies"]["traces"]]
# In a mount namespace of its own, every folder that a program might take for temporary files is read-only.
READ_ONLY_BUT_DATA = """
mount --bind "$0" "$0"
for folder in /tmp /var/tmp /usr/tmp "$PWD"; do
    if [ -d "$folder" ]; then mount --rbind "$folder" "$folder"; mount -o remount,bind,ro "$folder"; fi
done
cd "$PWD"
unset TMPDIR SQLITE_TMPDIR
exec "$@"
"""


async def serves_in_a_read_only_container(command, health_check, new_hub, site, tmp_path):
    """As under compose, from a store that is old and too large to migrate in SQLite's cache."""
    data = shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "data")
    with contextlib.closing(sqlite3.connect(data / "gateway.db", isolation_level=None)) as store:
        store.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) INSERT INTO audit "
            "SELECT 'old' || i, unixepoch(), 'call', 'bakery', 'admin', '', '', '', '', 'lit/content-update', '', 'ok', 1 FROM n"
        )
    unshare = (program("unshare", "util-linux"), "--map-root-user", "--mount")
    inside = (*unshare, "sh", "-ec", READ_ONLY_BUT_DATA, data)
    assert "Read-only file system" in (await run(*inside, "mktemp", env={"LC_ALL": "C"})).err

    hub = new_hub({"bakery": {"url": site.url}})

    async def works(*words):
        ran = await run(*inside, *words, cwd=tmp_path, env={"LIT_GATEWAY_CONFIG": str(hub.path)})
        assert ran.status == 0, ran.out + ran.err

    await hub.spawn([*inside, *command, "serve", "--config", hub.path], tmp_path)
    await works(*health_check)
    assert await (await hub.connect()).data("lab-write", title="Stored")
    await works(*command, "sites", "move", "bakery", site.url)
    await works(*command, "backup", data / "backup.db")
    await hub.kill()
    await works(*command, "restore", data / "backup.db", "--force")


def test_every_import_is_a_declared_dependency_and_every_dependency_is_pinned():
    source = "\n".join(path.read_text() for path in ROOT.glob("gateway/**/*.py"))
    imported = set(re.findall(r"^\s*(?:from (\w+)[\w.]* import|import (\w+)(?:[\w.]| as )*$)", source, re.M))
    # pydantic pins its core exactly.
    modules = {a or b for a, b in imported} - sys.stdlib_module_names - {"gateway", "pydantic_core"}
    declared = {canonicalize_name(each.name) for each in [*DEPENDENCIES, *TRACES]}
    providers = packages_distributions()
    assert {name for name in modules if not declared & set(map(canonicalize_name, providers[name]))} == set()

    lines = (ROOT / "constraints.txt").read_text().splitlines()[1:]
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines)
    pinned = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    for each in DEPENDENCIES:
        assert pinned[canonicalize_name(each.name)] in each.specifier


@pytest.mark.skipif(
    not (os.environ.get("CI") or os.environ.get("LIT_INSTALL")),
    reason="needs a package index; set LIT_INSTALL=1",
)
@pytest.mark.parametrize("versions", ["pinned", "lowest"])
async def test_the_images_steps_give_an_install_that_runs_the_demo_and_serves_the_guides(
    new_hub, site, tmp_path, versions
):
    dockerfile = (ROOT / "Dockerfile").read_text()
    source, prefix, elsewhere = tmp_path / "src", tmp_path / "opt", tmp_path / "elsewhere"
    for folder in (source, elsewhere):
        folder.mkdir()
    for line in re.findall(r"^COPY ([^-].*) \S+$", dockerfile, re.M):
        for name in line.split():
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    if versions == "lowest":
        bounds = [
            f"{each.name}=={next(bound.version for bound in each.specifier if bound.operator == '>=')}"
            for each in DEPENDENCIES
        ]
        (source / "constraints.txt").write_text("\n".join(bounds))
    install = re.search(r"^RUN (python .*)$", dockerfile, re.M)[1]
    install = install.replace("python", sys.executable, 1).replace("/opt/lit-gateway", str(prefix))
    installed = await run("sh", "-c", install, cwd=source, seconds=900)
    assert installed.status == 0, installed.err
    shutil.rmtree(source)

    hub = new_hub({})
    printed, bakery = await hub.spawn_demo([prefix / "bin/lit-gateway"], elsewhere)
    assert "stand-ins" in printed
    assert "native modules" in (await bakery.data("lit-guide", topic="divi"))["content"]
    assert (await bakery.data("shop-list-orders"))["orders"]
    assert (await bakery.data("lit-content-search", query="hours"))["total"] == 1
    assert (
        "Veranstaltungen"
        in (await (await hub.connect("choir", "editor")).data("lit-guide", topic="events"))["content"]
    )

    _, *health_check = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)$", dockerfile, re.M)[1])
    check = (prefix / "bin/python", *health_check)
    assert (await run(*check, cwd=elsewhere, env={"LIT_GATEWAY_CONFIG": str(hub.path)})).status == 0
    hub.process.terminate()
    assert await hub.process.wait() == 0
    assert (await run(*check, cwd=elsewhere, env={"LIT_GATEWAY_CONFIG": str(hub.path)})).status == 1
    assert (await run(prefix / "bin/lit-gateway", "init", cwd=elsewhere)).status == 0
    assert (await run(prefix / "bin/lit-gateway", "companion", "plugin.zip", cwd=elsewhere)).status == 0
    assert "lit-companion/lit-companion.php" in zipfile.ZipFile(elsewhere / "plugin.zip").namelist()
    await serves_in_a_read_only_container([prefix / "bin/lit-gateway"], check, new_hub, site, tmp_path)
