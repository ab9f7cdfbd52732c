"""From a file to a Config, or to every mistake in it."""

import contextlib
import difflib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from yarl import URL

from gateway.common.errors import SetupError
from gateway.common.jsonio import as_dict, dig
from gateway.common.network import MIB, is_loopback
from gateway.common.text import printable
from gateway.config import models, values
from gateway.config.document import Document, Location, Mistake, Unreadable
from gateway.config.models import Config, RoleRules, SiteConfig, SiteDefaults

MAX_BYTES = 4 * MIB
_SITE_ONLY = models.SiteConfig.model_fields.keys() - models.SiteDefaults.model_fields.keys()
_KNOWN_KEYS = _SITE_ONLY | {
    key for section in models.Section.__subclasses__() for key in section.model_fields
}
_WORDING = {
    "missing": "is required",
    "model_type": "expected indented `key: value` lines here",
    "dict_type": "expected indented `key: value` lines here",
    "tuple_type": "expected a list such as [a, b]",
    "string_type": "expected a single value",
    "bool_parsing": "expected true or false",
    "bool_type": "expected true or false",
    "int_parsing": "expected a whole number",
    "too_short": "must not be empty",
}


class ConfigError(SetupError):
    def __init__(self, path: Path, mistakes: list[Mistake]) -> None:
        self.mistakes = sorted(set(mistakes), key=lambda mistake: (mistake.line, mistake.key))
        lines = (": ".join(filter(None, (f"{path}:{m.line}", m.key, m.message))) for m in self.mistakes)
        super().__init__("\n".join(printable(line, 600) for line in lines))


def load(path: Path) -> Config:
    return parse(read_source(path), path)


def load_usable_part(path: Path) -> tuple[Config, ConfigError | None]:
    """Leaves out the mistaken keys of sites, and then the sites that cannot do without them."""
    source = read_source(path)
    try:
        return parse(source, path), None
    except ConfigError as error:
        if not all(m.location[:1] == ("sites",) and len(m.location) > 1 for m in error.mistakes):
            raise
        problem = error
    document = Document.parse(source)
    sites = document.value["sites"]
    for _, name, *key in (mistake.location for mistake in problem.mistakes):
        if key:
            as_dict(sites.get(name)).pop(str(key[0]), None)
        else:
            sites.pop(name, None)
    try:
        return validate(Document(document.value, document.lines), path), problem
    except ConfigError as error:
        for mistake in error.mistakes:
            sites.pop(mistake.location[1], None)
    return validate(Document(document.value, document.lines), path), problem


def read_file(path: Path, if_missing: str = "") -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise SetupError(f"{path}: no such file. {if_missing}".strip()) from None
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise SetupError(f"{path}: larger than the limit of {MAX_BYTES // MIB} MiB")
    return raw


def read_source(path: Path) -> str:
    raw = read_file(path, if_missing="`lit-gateway init` writes one.")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise ConfigError(path, [Mistake(line, (), "not UTF-8; save the file as UTF-8")]) from None


def parse(source: str, path: Path) -> Config:
    try:
        document = Document.parse(source)
    except Unreadable as error:
        raise ConfigError(path, [error.mistake]) from None
    # This check is not in `validate`, because `load_usable_part` may have left that site out.
    _check_sign_in_site(document, as_dict(document.value))
    return validate(document, path)


def validate(document: Document, path: Path) -> Config:
    if not isinstance(document.value, dict) or "sites" not in document.value:
        document.complain(("sites",), "is required")
    written = as_dict(document.value)
    _check_listeners(document, written)
    _check_sidecars(document, written)
    try:
        config = Config.model_validate(_complete(written), context={"base": path.absolute().parent})
    except ValidationError as error:
        reported = {mistake.location for mistake in document.mistakes}
        for detail in error.errors(include_url=False):
            location = _as_written(document, tuple(part for part in detail["loc"] if part != "[key]"))
            inner_reported = any(other[: len(location)] == location for other in reported)
            if location not in reported and not (detail["type"] == "too_short" and inner_reported):
                document.complain(location, _wording(detail))
                reported.add(location)
        raise ConfigError(path, document.mistakes) from None
    if document.mistakes:
        raise ConfigError(path, document.mistakes)
    sites = {
        name: _keeping_limits(site, config.defaults, written["sites"][name])
        for name, site in config.sites.items()
    }
    return config.model_copy(update={"sites": sites})


def listen_in(written: dict[str, Any]) -> values.Address:
    """Raises ValueError."""
    return values.address(written["listen"]) if "listen" in written else values.DEFAULT_LISTEN


def _complete(written: dict[str, Any]) -> dict[str, Any]:
    """Applies the defaults. A section whose lines are all commented out counts as empty."""
    full: dict[str, Any] = written | {
        key: {} for key in ("sites", "defaults", "oauth") if written.get(key) is None
    }
    if "public_url" not in full:
        with contextlib.suppress(ValueError):
            listen = listen_in(full)
            if is_loopback(listen.host):
                full["public_url"] = f"{'https' if full.get('tls') else 'http'}://{listen}"
    defaults = {
        key: value
        for key, value in as_dict(full["defaults"]).items()
        if key in models.SiteDefaults.model_fields
    }
    if isinstance(full["sites"], dict):
        full["sites"] = {name: _with_defaults(site, defaults) for name, site in full["sites"].items()}
    return full


def _with_defaults(site: Any, defaults: dict[str, Any]) -> Any:
    if not isinstance(site, dict):
        return site
    # These are merged key by key, so that a site that only sets `direct` or one role does not silently lose
    # the default limits.
    nested = {key: _merged(defaults.get(key), site[key]) for key in ("abilities", "roles") if key in site}
    return defaults | site | nested


def _merged(default: Any, own: Any) -> Any:
    if not isinstance(default, dict) or not isinstance(own, dict):
        return own
    return default | {key: _merged(default.get(key), value) for key, value in own.items()}


def _keeping_limits(site: SiteConfig, defaults: SiteDefaults, written: dict[str, Any]) -> SiteConfig:
    """Denies add up, and a role's level from the defaults does not lift the `access` that a site names."""
    own_levels = {
        role.strip().lower() for role, rules in written.get("roles", {}).items() if "access" in rules
    }
    roles = {}
    for role, rules in site.roles.items():
        access = rules.access
        if access is not None and "access" in written and role not in own_levels:
            access = min(access, site.access)
        abilities = _denying_too(rules.abilities, defaults.roles.get(role, rules).abilities.deny)
        roles[role] = RoleRules.model_construct(access=access, abilities=abilities)
    abilities = _denying_too(site.abilities, defaults.abilities.deny)
    return site.model_copy(update={"abilities": abilities, "roles": roles})


def _denying_too(rules: models.AbilityRules | models.RoleAbilities, more: tuple[str, ...]) -> Any:
    return rules.model_copy(update={"deny": tuple(dict.fromkeys(more + rules.deny))})


def _as_written(document: Document, location: Location) -> Location:
    inherited = ("defaults", *location[2:])
    if (
        location[:1] == ("sites",)
        and len(location) > 2
        and location[2] not in _SITE_ONLY
        and location not in document.lines
    ):
        return inherited if inherited in document.lines else location
    return location


def _wording(detail: ErrorDetails) -> str:
    if detail["type"] == "extra_forbidden":
        key = str(detail["loc"][-1])
        if key in _SITE_ONLY:
            return "belongs under a single site"
        if key in _KNOWN_KEYS:
            return "unknown key here; check its indentation"
        close = difflib.get_close_matches(key, _KNOWN_KEYS, n=1)
        return f"unknown key; did you mean {close[0]}?" if close else "unknown key"
    if detail["input"] is None:
        return "has no value"
    return _WORDING.get(detail["type"]) or detail["msg"].removeprefix("Value error, ")


def _check_listeners(document: Document, written: dict[str, Any]) -> None:
    with contextlib.suppress(ValueError):  # The model reports what does not parse.
        admin = values.address(written.get("admin_listen"))
        if not is_loopback(admin.host) and written.get("admin_password") is None:
            document.complain(("admin_listen",), "is not loopback, so admin_password is required")
        elif admin == listen_in(written):
            document.complain(("admin_listen",), "must differ from listen")


def _check_sidecars(document: Document, written: dict[str, Any]) -> None:
    owners: dict[str | None, str] = {}
    with contextlib.suppress(ValueError):
        owners[URL(values.origin(written.get("public_url"))).host_port_subcomponent] = "public_url"
    for name, site in as_dict(written.get("sites")).items():
        with contextlib.suppress(ValueError):
            if as_dict(site).get("sidecar"):
                host = URL(values.site_url(site.get("url"))).host_port_subcomponent
                if owners.setdefault(host, f"sites.{name}") != f"sites.{name}":
                    document.complain(("sites", name, "sidecar"), f"{host} already serves {owners[host]}")


def _check_sign_in_site(document: Document, written: dict[str, Any]) -> None:
    site = dig(written, "staff", "sign_in", "site")
    if isinstance(site, str) and site not in as_dict(written.get("sites")):
        document.complain(("staff", "sign_in", "site"), f"there is no site {site}")
