"""Runs the manual's samples."""

import json
import os
import re
import shlex
import shutil

import pytest
from aiohttp import web

from gateway.config import loading
from gateway.tools.content.editing import Update
from tests.support import ROOT, manual, wordpress
from tests.support.commands import COMMAND, run
from tests.support.manual import defined_tests, samples
from tests.support.net import until

# Any sample in one of these languages is picked up by a test below.
PICKED_UP = {"sh", "yaml", "csv", "json", "mcp", "php"}
RUN_BY = [
    ("extending.md", "python", "test_its_items_are_found_replaced_and_undone"),
    ("extending.md", "toml", "test_its_items_are_found_replaced_and_undone"),
    ("sidecar.md", "nginx", "test_the_documented_front_proxy_works"),
    ("sidecar.md", "caddy", "test_the_documented_front_proxy_works"),
]
NOT_RUN = (
    "make demo",  # It installs packages. The README's exchange runs the command behind it.
    "make test",  # It would run this test.
    "python3 -m venv",  # It installs packages, which tests/ops/test_packaging.py covers.
    "docker compose",  # It needs a Docker daemon and a public host name.
)


def each(language):
    return pytest.mark.parametrize("sample", samples(language), ids=str)


def test_every_sample_has_a_test():
    others = [(sample.page, sample.language) for sample in manual.SAMPLES if sample.language not in PICKED_UP]
    assert others == [(page, language) for page, language, _ in RUN_BY]
    assert {test for *_, test in RUN_BY} <= defined_tests()


@each("yaml")
def test_a_config_sample_loads(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("SLACK_URL", "slack://T1/B2/secret")
    monkeypatch.setenv("CLIENT_SECRET", "secret")
    assert loading.parse(sample.text, tmp_path / "sites.yaml").sites


@pytest.mark.parametrize(
    "sample",
    [each for each in samples("sh") if not all(line.startswith(NOT_RUN) for line in each.text.splitlines())],
    ids=str,
)
async def test_a_shell_sample_runs(sample, new_hub, wp, serve, tmp_path):
    """In a home folder of its own. bakery.example is real WordPress, with one change in its history."""
    settings = {"sites": {"bakery": {"url": wp.url}}, "staff": {"sign_in": {"site": "bakery"}}}
    client = await (await new_hub(**settings).start()).connect()
    change = (await client.data("lit-content-create", type="post", title="A draft for the manual"))["change"]
    hub = new_hub(**settings)  # The same store, and a port for `serve`.
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    (program := tmp_path / "lit-gateway").write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    program.chmod(0o700)

    async def collector(request):
        return web.Response()

    script = "\n".join(line for line in sample.text.splitlines() if not line.startswith(NOT_RUN))
    for written, meant in {
        "https://bakery.example": wp.url,
        "CHANGE_ID": change,
        "http://127.0.0.1:4318": await serve(collector),
        "lit-gateway init": f"lit-gateway init; sed -i s/:8080/:{hub.port}/ config/sites.yaml",
        "lit-gateway serve": "exec lit-gateway serve",
    }.items():
        script = script.replace(written, meant)
    variables = [f"HOME={tmp_path}", f"PATH={tmp_path}:{os.environ['PATH']}"]
    if "lit-gateway init" not in script:
        variables.append(f"LIT_GATEWAY_CONFIG={hub.path}")
    shell = ("env", *variables, "bash", "-ec", script)

    if "lit-gateway serve" in script:
        await hub.spawn(shell, cwd=tmp_path)
        await until(lambda: f"{hub.url}/sites/" in hub.log.read_text().partition("is listening")[2])
    else:
        ran = await run(*shell, cwd=tmp_path, stdin=wp.add_password("admin"))
        assert ran.status == 0, ran.out + ran.err


@each("csv")
async def test_a_list_of_sites_is_added(sample, new_hub, stand_in, tmp_path):
    hub, text = new_hub({}), sample.text
    for address in (addresses := re.findall(r"(?:https://)?\w+\.example", text)):
        text = text.replace(address, (await stand_in()).url)
    (tmp_path / "sites.csv").write_text(text)
    ran = await hub.cli("sites", "add", "--from", tmp_path / "sites.csv")
    assert ran.status == 0, ran.out + ran.err
    assert len(loading.load(hub.path).sites) == len(addresses)


@each("json")
async def test_the_arguments_of_an_edit_or_the_steps_are_valid(sample, client):
    lines = list(map(json.loads, sample.text.splitlines()))
    if "tool" in lines[0]:
        assert (await client.data("lit-changes-propose", steps=lines))["state"] == "proposed"
    else:
        assert list(map(Update(changes=None).checked, lines)) == lines


@each("php")
def test_the_real_sites_of_the_tests_run_the_php(sample):
    assert "".join(sample.text.split()) in "".join(wordpress.WP_CONFIG.split())


@each("mcp")
async def test_an_exchange_with_the_demo_goes_as_shown(sample, new_hub):
    _, client = await new_hub({}).spawn_demo()
    calls, ids = re.findall(r"→ (\S+) (.*)\n← (.*)\n", sample.text), {}
    assert len(calls) * 2 == len(sample.text.splitlines())
    for tool, sent, shown in calls:
        arguments, shown = json.loads(sent), json.loads(shown)
        if "change" in arguments:
            arguments["change"] = ids[arguments["change"]]
        reply = await client.data(tool, **arguments)
        if "change" in shown:
            ids[shown.pop("change")] = reply["change"]
        assert shortened(reply, shown) == shown


def shortened(value, shown):
    """The value without the keys that `shown` leaves out, and without the start of a text after `…`."""
    if isinstance(shown, dict):
        return {key: shortened(value[key], part) for key, part in shown.items()}
    if isinstance(shown, list):
        return [shortened(*pair) for pair in zip(value, shown, strict=True)]
    if isinstance(shown, str) and shown.startswith("…"):
        return "…" + value[1 - len(shown) :]
    return value
