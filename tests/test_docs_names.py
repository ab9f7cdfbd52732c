"""Holds the manual's links, commands, keys, defaults, tools and codes to the source."""

import re
from typing import get_args, get_origin

import pytest
import typer.main
from pydantic import TypeAdapter

from gateway.cli.main import app as command_line
from gateway.config import models
from gateway.config.document import Document
from gateway.wordpress.failures import CAUSES
from tests.support import ROOT, manual
from tests.support.agency import NO_PROVIDER, token_client
from tests.support.manual import defined_tests

GUIDES = sorted([*ROOT.glob("guides/en/*.md"), *ROOT.glob("gateway/integrations/*/guides/en/*.md")])
TOOL = r"lit-(?!gateway)[a-z-]+"


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    for link in manual.links(page):
        if not link.startswith("https://"):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), link
            assert not anchor or anchor in manual.anchors(target), link


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in manual.links(ROOT / "README.md")}
    assert set(manual.PAGES) - listed == {ROOT / "README.md"}


def test_the_manual_has_every_command_and_invents_no_command_or_option():
    def options_by_command(command, words=()):
        if hasattr(command, "commands"):
            for name, child in command.commands.items():
                yield from options_by_command(child, (*words, name))
        else:
            yield " ".join(words), {option for parameter in command.params for option in parameter.opts}

    commands = dict(options_by_command(typer.main.get_command(command_line)))
    groups, named = {name.split()[0] for name in commands if " " in name}, set()
    for span in manual.code_spans():
        words = span.removeprefix("lit-gateway ").split()
        name = " ".join(words[: 2 if words[0] in groups else 1])
        if name in commands:
            named.add(name)
            assert {word for word in words if word.startswith("--")} <= commands[name], span
        else:
            assert not (words[0] in groups and words[1:]), span
    assert named == set(commands)

    written = " ".join([*manual.code_spans(), *(sample.text for sample in manual.samples("sh"))])
    options = set().union(*commands.values())
    assert {option for option in options if option.startswith("--")} <= set(re.findall(r"--[a-z-]+", written))
    operators = [ROOT / "docs" / page for page in ("operations.md", "staff.md", "console.md")]
    assert {span.split()[0] for span in manual.code_spans(operators) if span.startswith("--")} <= options


@pytest.fixture
async def tools(new_hub, site):
    """The staff connector lists every tool of the gateway's own."""
    staff = {"sign_in": NO_PROVIDER, "members": [{"user": "kim", "sites": ["*"]}]}
    hub = await new_hub({"bakery": {"url": site.url, "notes": True}}, staff=staff).start()
    listed = await (await token_client(hub, "kim")).tools()
    return {name: tool for name, tool in listed.items() if name.startswith("lit-")}


async def test_the_manual_has_every_tool_and_invents_none(tools):
    assert {span for span in manual.code_spans() if re.fullmatch(TOOL, span)} == set(tools)


async def test_the_manual_has_every_input_of_a_tool_and_invents_none(tools):
    inputs = {name: set(tool["inputSchema"]["properties"]) for name, tool in tools.items()}
    tabled = set()
    for page in (
        "tools.md",
        "content.md",
        "text.md",
        "visitors.md",
        "changes.md",
        "staff.md",
        "updates.md",
        "plugins.md",
    ):
        for _, (first, given, *_) in manual.table_rows(page):
            if (name := first.strip("`")) in inputs:
                tabled.add(name)
                words = manual.quoted(re.sub(r"\(.*?\)|with `\w+`", "", given))  # Without the remarks.
                fields = {word for word in words if re.fullmatch(r"[a-z_]+", word)}
                assert fields <= inputs[name], (page, name)
    assert tabled == set(inputs)
    words = set(re.findall(r"\w+", " ".join(manual.code_spans())))
    assert set().union(*inputs.values()) <= words


@pytest.mark.parametrize("english", GUIDES, ids=lambda path: str(path.relative_to(ROOT)))
async def test_a_guide_names_real_tools_and_the_same_ones_in_german(english, tools):
    en, de = (
        set(re.findall(rf"`({TOOL}|lit_\w+)`", path.read_text()))
        for path in (english, english.parents[1] / "de" / english.name)
    )
    assert en == de and en <= {*tools, *error_codes()}


SECTIONS = {
    "Top level": [models.Config],
    "`oauth`": [models.OAuthConfig],
    "A site": [models.SiteConfig],
    "`staff`": [models.StaffConfig, models.MemberRules],
}


def fields_of(model, prefix=""):
    """By dotted key, with the keys of the sections inside."""
    for name, field in model.model_fields.items():
        inner = [each for each in (field.annotation, *get_args(field.annotation)) if is_section(each)]
        if inner and get_origin(field.annotation) not in (dict, tuple) and name != "defaults":
            if inner[0] not in (models.OAuthConfig, models.StaffConfig):
                yield from fields_of(inner[0], f"{prefix}{name}.")
        else:
            yield prefix + name, field


def is_section(annotation):
    return get_origin(annotation) is None and annotation in models.Section.__subclasses__()


@pytest.mark.parametrize("heading", SECTIONS)
def test_the_manual_has_every_config_key_with_its_default_and_invents_none(heading):
    fields = {key: field for model in SECTIONS[heading] for key, field in fields_of(model)}
    rows = [cells for under, cells in manual.table_rows("configuration.md") if under == heading]
    assert {key for keys, *_ in rows for key in manual.quoted(keys)} == set(fields)
    for keys, defaults, _ in rows:
        for key, shown in zip(manual.quoted(keys), re.split(r"(?<=all), ", defaults), strict=False):
            field = fields[key]
            if not re.fullmatch(r"`[^`]+`", shown):
                assert field.is_required() or field.default in (
                    None,
                    "",
                    (),
                    {},
                    ("*",),
                    models.SiteDefaults(),
                ), key
            elif key != "data_dir":  # Its default becomes an absolute path.
                typed = TypeAdapter(field.rebuild_annotation()).validate_python(
                    Document.parse(shown[1:-1]).value
                )
                assert typed == field.default, key


def test_the_manual_has_the_keys_of_clients_and_roles():
    keys = {*models.PinnedClient.model_fields, "access", "abilities.deny"}
    assert keys <= set(manual.code_spans([ROOT / "docs/configuration.md"]))


def source(pattern="gateway/**/*.py"):
    return "\n".join(path.read_text() for path in ROOT.glob(pattern))


def error_codes():
    return set(re.findall(r'code = "(lit_\w+)"', source())) | {"lit_site_unavailable"}


def test_the_manual_has_every_error_code():
    tabled = {cells[0].strip("`") for under, cells in manual.table_rows("tools.md") if under == "Errors"}
    assert tabled == error_codes()


def test_the_manual_has_every_code_of_the_doctor():
    own = re.findall(r'(?:report|self)\.add\(\s*"(\w+)"', source("gateway/ops/*.py"))
    rows = (cells for under, cells in manual.table_rows("operations.md") if under == "The doctor's codes")
    tabled = {code for _, codes in rows for code in manual.quoted(codes)}
    assert tabled | {"paused", "busy", "retired"} == {*CAUSES, *own}


def test_the_manual_has_every_metric():
    defined = set(re.findall(r'(?:Counter|Family)\(\s*"(lit_\w+)"', source()))
    rows = (cells for under, cells in manual.table_rows("console.md") if under == "Metrics")
    assert {cells[0].strip("`").removesuffix("_total") for cells in rows} == defined


def test_every_promise_names_a_test_that_exists():
    cited = {span for span in manual.code_spans() if re.fullmatch(r"test_\w+", span)}
    assert cited and cited <= defined_tests()
