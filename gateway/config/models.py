"""What the config file may hold."""

import logging
import re
import ssl
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from gateway.common import guarded
from gateway.common.errors import SetupError
from gateway.common.levels import Level
from gateway.common.network import tls_context
from gateway.common.rates import Rate
from gateway.common.redirects import redirect_problem
from gateway.config import values
from gateway.config.values import Address

CLI_CLIENT = "cli"
_MANAGED_HEADERS = re.compile(
    r"authorization|host|connection|transfer-encoding|accept(-encoding)?|content-.*|mcp-.*", re.IGNORECASE
)


def _path(value: Any, info: ValidationInfo) -> Path:
    if not (name := values.text(value)) or not name.isprintable():
        raise ValueError("expected a path")
    base: Path = (info.context or {}).get("base", Path.cwd())
    return base / Path(name).expanduser()


def _existing(kind: str, test: Callable[[Path], bool]) -> AfterValidator:
    def check(path: Path) -> Path:
        if not test(path):
            raise ValueError(f"there is no {kind} {path}")
        return path

    return AfterValidator(check)


def _authorities(path: Path) -> Path:
    try:
        tls_context(path)
    except OSError:
        raise ValueError(f"{path} holds no readable PEM certificate") from None
    return path


def _redirect_uri(uri: str) -> str:
    if problem := redirect_problem(uri):
        raise ValueError(problem)
    return uri


def _channel(url: SecretStr) -> SecretStr:
    import apprise  # It is imported here because it is slow to load, and most gateways never need it.

    logging.getLogger("apprise").disabled = True  # Its lines can quote the URL, which is a secret.
    if not apprise.Apprise.instantiate(url.get_secret_value()):
        raise ValueError("expected a URL that Apprise accepts, such as slack://… or mailto://…")
    return url


def _matching(pattern: str, problem: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(problem)
        return value

    return AfterValidator(check)


def _network(value: Any) -> IPv4Network | IPv6Network:
    try:
        return ip_network(values.text(value), strict=False)
    except ValueError:
        raise ValueError("expected an address or a network such as 10.0.0.0/8") from None


def _level(value: Any) -> Level:
    try:
        return value if isinstance(value, Level) else Level[values.text(value).upper()]
    except KeyError:
        raise ValueError("expected read, drafts, review or full") from None


def _guarded_rule(name: str) -> str:
    if name not in guarded.REASONS:
        raise ValueError(f"expected one of {', '.join(guarded.REASONS)}")
    return name


Access = Annotated[Level, PlainValidator(_level)]
Duration = Annotated[float, BeforeValidator(values.duration)]
Lifetime = Annotated[Duration, Field(gt=0)]
RateLimit = Annotated[Rate, PlainValidator(values.rate)]
Listen = Annotated[Address, PlainValidator(values.address)]
Origin = Annotated[str, BeforeValidator(values.origin)]
SiteUrl = Annotated[str, BeforeValidator(values.site_url)]
Route = Annotated[str, BeforeValidator(values.route)]
AnyPath = Annotated[Path, PlainValidator(_path)]
File = Annotated[AnyPath, _existing("file", Path.is_file)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Word = Annotated[str, StringConstraints(min_length=1, max_length=255), BeforeValidator(values.text)]
Lowered = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Names = Annotated[tuple[Lowered, ...], BeforeValidator(values.names)]
Glob = Annotated[Lowered, _matching(r"[^,]+", "one pattern per list item, without commas")]
Globs = Annotated[tuple[Glob, ...], BeforeValidator(values.names)]
Secret = Annotated[SecretStr, Field(min_length=1)]
Channel = Annotated[Secret, AfterValidator(_channel)]
SiteId = Annotated[str, _matching(r"[a-z0-9][a-z0-9-]{0,62}", "a site id takes up to 63 of a-z, 0-9 and -")]

DEFAULT_ENDPOINT = "mcp/mcp-adapter-default-server"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class AbilityRules(Section):
    allow: Globs = ("*",)
    deny: Globs = ()
    direct: Globs = ("*",)
    max_direct: int = Field(40, ge=0, le=1000)


class RoleAbilities(Section):
    deny: Globs = ()


class RoleRules(Section):
    access: Access | None = None
    abilities: RoleAbilities = RoleAbilities()


class Sidecar(Section):
    upstream: Annotated[str, BeforeValidator(values.upstream)]
    allow_bearer: Annotated[tuple[Route, ...], BeforeValidator(values.names)] = ()
    timeout: Lifetime = 60

    @field_validator("allow_bearer")
    @classmethod
    def _no_way_round(cls, namespaces: tuple[str, ...]) -> tuple[str, ...]:
        if any(namespace.lower().split("/")[0] in ("batch", "mcp") for namespace in namespaces):
            raise ValueError("batch and mcp cannot be opened: they lead to every other route")
        return namespaces


class SiteDefaults(Section):
    name: Label | None = None
    enabled: bool = True
    language: Annotated[str, BeforeValidator(values.language)] = "en"
    endpoint: Route = DEFAULT_ENDPOINT
    allowed_roles: Annotated[Names, Field(min_length=1)] = ("administrator",)
    role_ttl: Duration = 60
    keep_url_password: bool = False
    read_only: bool = False
    access: Access = Level.FULL
    roles: dict[Lowered, RoleRules] = {}
    reviewers: Names = ("administrator",)
    unattended: Annotated[
        tuple[Annotated[Lowered, AfterValidator(_guarded_rule)], ...], BeforeValidator(values.names)
    ] = ()
    review_ttl: Lifetime = 7 * 86400
    notify: Annotated[tuple[Channel, ...], BeforeValidator(values.one_or_more)] = ()
    abilities: AbilityRules = AbilityRules()
    guides: Annotated[AnyPath, _existing("folder", Path.is_dir)] | None = None
    # With the gateway's own rules this stays under the 2,000 characters that clients keep.
    instructions: Annotated[str, StringConstraints(strip_whitespace=True, max_length=800)] = ""
    content: bool = True
    check_public_page: bool = True
    notes: bool = False
    timeout: Lifetime = 50
    tool_timeout: Lifetime = 45
    max_concurrency: int = Field(8, ge=1, le=1000)
    rate_limit: RateLimit = values.rate("600/minute")
    ca_bundle: Annotated[File, AfterValidator(_authorities)] | None = None

    @property
    def own_seconds(self) -> float:
        """What one of the gateway's own tools may take, less the time that its reply needs."""
        return self.tool_timeout * 0.98

    @property
    def write_seconds(self) -> float:
        """A write that has used up the site's `timeout` still has to look what became of it."""
        return min(self.own_seconds, self.timeout + 5)

    @field_validator("roles", mode="before")
    @classmethod
    def _each_role_once(cls, roles: Any) -> Any:
        if isinstance(roles, dict) and len({str(role).strip().lower() for role in roles}) < len(roles):
            raise ValueError("a role appears twice, here or in defaults; write its name in lower case")
        return roles


class SiteConfig(SiteDefaults):
    url: SiteUrl
    wordpress_url: SiteUrl | None = None
    tags: Names = ()
    headers: dict[str, SecretStr] = {}
    sidecar: Sidecar | None = None

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not value.get_secret_value().isprintable():
                raise ValueError(f"{name} is not a valid header name, or its value is not one line")
            if _MANAGED_HEADERS.fullmatch(name):
                raise ValueError(f"the gateway sets {name} itself")
        return headers


class PinnedClient(Section):
    client_id: Annotated[str, _matching(r"[!-~]{1,500}", "expected an id without spaces")]
    client_name: Label | None = None
    redirect_uris: Annotated[
        tuple[Annotated[str, AfterValidator(_redirect_uri)], ...],
        BeforeValidator(values.one_or_more),
        Field(min_length=1),
    ]
    client_secret: Secret | None = None


class OAuthConfig(Section):
    access_ttl: Annotated[Duration, Field(ge=1)] = 3600
    refresh_ttl: Lifetime = 30 * 86400
    refresh_grace: Duration = 600
    allow_unverified_clients: bool = True
    rate_limit: RateLimit = values.rate("300/minute")
    clients: tuple[PinnedClient, ...] = ()
    allowed_origins: Annotated[tuple[Origin, ...], BeforeValidator(values.names)] = ()

    @field_validator("clients")
    @classmethod
    def _distinct(cls, clients: tuple[PinnedClient, ...]) -> tuple[PinnedClient, ...]:
        ids = [CLI_CLIENT, *(client.client_id for client in clients)]
        if len(set(ids)) < len(ids):
            raise ValueError(f"each client_id may appear once, and {CLI_CLIENT} is taken")
        return clients


class StaffSignIn(Section):
    site: SiteId | None = None
    issuer: Annotated[str, BeforeValidator(values.issuer)] | None = None
    client_id: Word | None = None
    client_secret: Secret | None = None
    require: dict[
        str, Annotated[tuple[Word, ...], BeforeValidator(values.one_or_more), Field(min_length=1)]
    ] = {}
    scopes: Annotated[tuple[Word, ...], BeforeValidator(values.names)] = ("email", "profile")
    groups_claim: Word = "groups"
    # What Google, and any provider that follows OpenID Connect Core 11, wants before it issues a refresh token.
    offline_parameters: dict[Literal["access_type", "prompt"], Word] = {
        "access_type": "offline",
        "prompt": "consent",
    }
    recheck: Duration = 300

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.site and self.model_fields_set != {"site"}:
            raise ValueError("site takes no further keys; those are for an issuer")
        if not self.site and not (self.issuer and self.client_id and self.client_secret):
            raise ValueError("expected site, or issuer with client_id and client_secret")
        return self


class MemberRules(Section):
    user: Word | None = None
    group: Lowered | None = None
    email: Annotated[Lowered, _matching(r"[^@\s]+@[^@\s]+", "expected an e-mail address")] | None = None
    sites: Annotated[Globs, Field(min_length=1)]
    role: Annotated[Lowered, _matching(r"[a-z0-9_-]+", "expected one role, such as editor")] = "editor"
    access: Access = Level.REVIEW
    approves: Literal["own", "all", "none"] = "own"

    @model_validator(mode="after")
    def _user_or_group(self) -> Self:
        if (self.user is None) == (self.group is None):
            raise ValueError("expected either user or group")
        if self.group and self.email:
            raise ValueError("email belongs to a user, not to a group")
        return self


class StaffConfig(Section):
    sign_in: StaffSignIn
    members: tuple[MemberRules, ...] = ()


class Tls(Section):
    cert: File
    key: File

    def new_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.load_into(context)
        return context

    def load_into(self, context: ssl.SSLContext) -> None:
        # Without a password, OpenSSL would ask for one on the terminal if the key is encrypted.
        context.load_cert_chain(self.cert, self.key, password="")

    @model_validator(mode="after")
    def _usable(self) -> Self:
        try:
            self.new_context()
        except OSError:
            raise ValueError("cert and key are not a matching, unencrypted PEM pair") from None
        return self


class Agency(Section):
    """Who sends the monthly report."""

    name: Label | None = None
    logo: File | None = None

    @field_validator("logo")
    @classmethod
    def _small_picture(cls, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp", ".svg"):
            raise ValueError("expected a PNG, JPEG, WebP or SVG file")
        if path and path.stat().st_size > 500_000:
            raise ValueError("expected a file of at most 500 kB")
        return path


class Config(Section):
    public_url: Origin
    listen: Listen = values.DEFAULT_LISTEN
    admin_listen: Listen | None = None
    admin_password: Secret | None = None
    data_dir: AnyPath = Field("data", validate_default=True)
    database_url: Secret | None = None
    keys_file: AnyPath | None = None
    tls: Tls | None = None
    trusted_proxies: Annotated[
        tuple[Annotated[IPv4Network | IPv6Network, PlainValidator(_network)], ...],
        BeforeValidator(values.names),
    ] = ()
    oauth: OAuthConfig = OAuthConfig()
    blocked_users: Names = ()
    audit_retention: Lifetime = 90 * 86400
    undo_retention: Lifetime = 63 * 86400  # So that last month's report is whole until this month ends.
    agency: Agency = Agency()
    defaults: SiteDefaults = SiteDefaults()
    sites: dict[SiteId, SiteConfig] = {}
    staff: StaffConfig | None = None

    @field_validator("database_url")
    @classmethod
    def _postgresql(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.match(r"postgres(ql)?(\+asyncpg)?://", url.get_secret_value()):
            raise ValueError("expected postgresql://user:password@host/database; leave it out for SQLite")
        return url

    def require_site(self, site_id: str, enabled: bool = False) -> SiteConfig:
        """The site that an operator has named."""
        site = self.sites.get(site_id)
        if site is None or (enabled and not site.enabled):
            kind = "enabled site" if enabled else "site"
            raise SetupError(f"There is no {kind} {site_id}. `lit-gateway sites list` shows the ids.")
        return site
