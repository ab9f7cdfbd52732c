"""The Dockerfile's steps, without a container engine: the wheel that they install must stand alone."""

import json
import re
import shutil
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT
from tests.support.commands import run

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DEPENDENCIES = [Requirement(line) for line in PROJECT["dependencies"]]
TRACES = [Requirement(line) for line in PROJECT["optional-dependencies"]["traces"]]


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


@pytest.mark.parametrize("versions", ["pinned", "lowest"])
async def test_the_images_steps_give_an_install_that_runs_the_demo_and_serves_the_guides(
    new_hub, tmp_path, versions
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
