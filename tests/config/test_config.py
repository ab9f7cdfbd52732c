"""Config as people type it: the clean result, or a message that names the cause."""

import re

import pytest

from gateway.access.levels import level_of
from gateway.common.errors import SetupError
from gateway.common.levels import Level
from gateway.config import loading
from gateway.policy.rules import policy_for
from tests.support import ROOT

SITE = "sites:\n  a:\n    url: a.example\n"


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (path := tmp_path / "sites.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return loading.load(path)

    return from_text


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("Bakery.Example", "https://bakery.example"),
        ("https://bakery.example:443/", "https://bakery.example"),
        ("https://bakery.example/wp-admin/post.php?post=1", "https://bakery.example"),
        ("bakery.example./blog/wp-login.php", "https://bakery.example/blog"),
        ("bakery.example/wp-administration/", "https://bakery.example/wp-administration"),
        ("https://bäckerei.example", "https://xn--bckerei-5wa.example"),
        ("http://localhost:8888/", "http://localhost:8888"),
    ],
)
def test_urls(load, typed, clean):
    assert load(f"sites:\n  a:\n    url: {typed}\n").sites["a"].url == clean


def test_bom_crlf_numeric_ids_roles_durations_and_the_environment(load, monkeypatch):
    monkeypatch.setenv("PASS", "a: b # c")
    text = "\ufeffsites:\n  007:\n    url: a.example\n    allowed_roles: Editor\n    timeout: 2m\n    role_ttl: 5\n    name: no\n"
    site = load((text + "    headers: {X-Pass: '${PASS}'}\n").replace("\n", "\r\n")).sites["007"]
    assert (site.allowed_roles, site.timeout, site.role_ttl, site.name) == (("editor",), 120, 5, "no")
    assert site.headers["X-Pass"].get_secret_value() == "a: b # c" and "a: b" not in repr(site)


def test_a_sites_value_replaces_the_default_and_abilities_merge_by_key(load):
    defaults = "defaults:\n  allowed_roles: [editor]\n  abilities: {deny: ['*/delete-*'], max_direct: 5}\n"
    site = load(defaults + SITE + "    allowed_roles: [author]\n    abilities: {max_direct: 9}\n").sites["a"]
    assert (site.allowed_roles, site.abilities.deny, site.abilities.max_direct) == (
        ("author",),
        ("*/delete-*",),
        9,
    )


def test_denies_add_up_for_the_site_and_for_each_role(load):
    defaults = """defaults:
  abilities: {deny: '*/delete-*'}
  roles: {editor: {abilities: {deny: [shop/refund]}}}
"""
    own = """    abilities: {deny: [mail/*]}
    roles: {editor: {abilities: {deny: []}}, author: {abilities: {deny: [seo/*]}}}
"""
    site = load(defaults + SITE + own).sites["a"]
    names = ("shop/delete-order", "mail/send", "shop/refund", "seo/set", "shop/list")
    allowed = {
        role: list(filter(policy_for(site, [role], Level.FULL).allows, names))
        for role in ("editor", "author")
    }
    assert allowed == {"editor": ["seo/set", "shop/list"], "author": ["shop/refund", "shop/list"]}


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ("", Level.FULL),
        ("    access: read\n", Level.READ),
        ("    access: read\n    roles: {administrator: {abilities: {deny: [a/b]}}}\n", Level.READ),
        ("    access: read\n    roles: {administrator: {access: drafts}}\n", Level.DRAFTS),
    ],
)
def test_a_roles_default_level_does_not_lift_the_sites_own(load, own, expected):
    defaults = "defaults: {access: review, roles: {administrator: {access: full}}}\n"
    assert level_of(load(defaults + SITE + own).sites["a"], ["administrator"]) is expected


def test_all_mistakes_come_at_once_with_line_and_key(load):
    text = "listen: nowhere\npublic_url: https://a.example/path\ndefaults:\n  timeout: soon\n  url: x\nsites:\n  Bad_Id:\n    url: http://a.example\n"
    text += "  b:\n    alowed_roles: [x]\n  c:\n    url: c.example\n    url: d.example\n    name: ${UNSET_VARIABLE}\n"
    with pytest.raises(loading.ConfigError) as raised:
        load(text)
    assert [(mistake.line, mistake.key) for mistake in raised.value.mistakes] == [
        (1, "listen"),
        (2, "public_url"),
        (4, "defaults.timeout"),
        (5, "defaults.url"),
        (7, "sites.Bad_Id"),
        (8, "sites.Bad_Id.url"),
        (9, "sites.b.url"),
        (10, "sites.b.alowed_roles"),
        (13, "sites.c.url"),
        (14, "sites.c.name"),
    ]
    assert "sites.yaml:10: sites.b.alowed_roles: unknown key; did you mean allowed_roles?" in str(
        raised.value
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "sites: is required"),
        ("sites:\n\ta: 1", "not tabs"),
        ("data_dir:\xa0data # pasted\n" + SITE, "line 1 has a no-break"),
        ("```yaml\n" + SITE + "```\n", "remove the lines"),
        (SITE + "    abilities:\n      deny: [*/delete-*]\n", "quotes"),
        (SITE + "    abilities:\n      deny:\n", "has no value"),
        (SITE + "    allowed_roles: []\n", "must not be empty"),
        (SITE + "    ca_bundle: nothing.pem\n", "there is no file"),
        (SITE + "    ca_bundle: sites.yaml\n", "no readable PEM"),
        (SITE + "    headers: {Authorization: hunter2}\n", "sets Authorization itself"),
        (SITE + "    sidecar: {upstream: wp, allow_bearer: batch/v1}\n", "cannot be opened"),
        ("public_url: a.example\n" + SITE + "    sidecar: {upstream: wp}\n", "already serves public_url"),
        (SITE.replace("a.example", "https://me:hunter2@a.example"), "user name or password"),
        ("admin_listen: 0.0.0.0:8081\n" + SITE, "admin_password is required"),
        ("listen: 0.0.0.0:8080\n" + SITE, "public_url: is required"),
        ("database_url: mysql://me:hunter2@db\n" + SITE, "expected postgresql://"),
        ('admin_password: "hunter2\n' + SITE, "not valid YAML"),
        (SITE.encode("utf-16"), "not UTF-8"),
        ("sites: " + "[" * 50, "nested deeper"),
        ("sites: &loop {a: *loop}", "aliases expand"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "bytes",
)
def test_a_mistake_names_its_cause_and_no_secret(load, text, cause):
    with pytest.raises(SetupError, match=re.escape(cause)) as raised:
        load(text)
    assert "hunter2" not in str(raised.value)


def test_the_shipped_configs_load(monkeypatch):
    monkeypatch.setenv("GATEWAY_HOST", "mcp.agency.example")
    monkeypatch.setenv("ADMIN_PASSWORD", "x")
    assert all(loading.load(ROOT / path).sites for path in ("config/sites.yaml", "deploy/config/sites.yaml"))


def test_unattended_takes_guarded_rules_only(load):
    assert load(SITE + "    unattended: Lit/Add-Script\n").sites["a"].unattended == ("lit/add-script",)
    with pytest.raises(SetupError, match="expected one of lit/add-script"):
        load(SITE + "    unattended: [lit/*]\n")
