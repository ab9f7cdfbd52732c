"""Live checks of a site. Each finding has a stable code, the cause and the fix."""

import re
import time
import xmlrpc.client
from dataclasses import dataclass, field

from gateway.access.fleet import Fleet
from gateway.access.levels import is_allowed
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_dict, as_list
from gateway.common.text import printable
from gateway.config.models import DEFAULT_ENDPOINT
from gateway.gate import results
from gateway.gate.catalog import DISCOVER
from gateway.wordpress import companion, facts, users
from gateway.wordpress.adapter import Adapter
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import Login, RestClient, RestRefused
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within

SECONDS = 20
MOST_AT_ONCE = 400  # Each check holds a socket, and many systems allow a process 1,024.
# With these problems, people can still sign in and use the content tools.
HARMLESS = {"adapter_missing", "wrong_endpoint", "rest_locked"}
NEEDS_USER = "Authorization header, role, tools, abilities, latency: these need --user"
_ADAPTER_IS_OPTIONAL = (
    "None is needed for editing content. For the site's prompts and resources, "
    "install and activate the mcp-adapter plugin (WordPress 6.9 or later)."
)
_FORWARD_HEADER = "Have the host pass the Authorization header to PHP (on Apache: CGIPassAuth On)."


@dataclass(frozen=True)
class Finding:
    code: str
    cause: str
    fix: str
    needs_fix: bool = True  # False for what a healthy site may have.

    @property
    def bars_sign_in(self) -> bool:
        return self.code not in HARMLESS


@dataclass
class Report:
    site: str
    findings: list[Finding] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    facts: Json = field(default_factory=dict)

    @property
    def bars_sign_in(self) -> bool:
        return any(finding.bars_sign_in for finding in self.findings)

    @property
    def needs_fix(self) -> bool:
        return any(finding.needs_fix for finding in self.findings)

    def add(self, code: str, cause: str, fix: str, needs_fix: bool = True) -> None:
        if (finding := Finding(code, cause, fix, needs_fix)) not in self.findings:
            self.findings.append(finding)

    def add_error(self, error: GatewayError) -> None:
        if isinstance(error, SiteError):
            self.add(error.cause, error.message, error.fix)
        else:
            self.add("refused", error.message, error.hint)


async def examine(fleet: Fleet, site: Site, login: Login | None = None) -> Report:
    report = Report(site.id)
    site.end_pause()  # A check is for the cause as it is now, which only the site can tell.
    try:
        async with within(SECONDS):
            await _check_anonymously(fleet, site, report)
        if login:
            # The time is doubled for two steps: who the user is, and then what the site offers.
            async with within(2 * SECONDS):
                await _check_as_user(fleet, site, login, report)
        else:
            report.skipped.append(NEEDS_USER)
    except GatewayError as error:
        report.add_error(error)
        report.skipped.append("everything after this finding")
    return report


async def _check_anonymously(fleet: Fleet, site: Site, report: Report) -> None:
    rest = RestClient(site, None)
    try:
        index = await facts.read_index(rest)
    except (LoginRefused, RestRefused):
        report.add(
            "rest_locked",
            "The REST API is closed to visitors, probably by a plugin.",
            "Sign-in still works if application passwords pass; test with --user.",
        )
        report.skipped.append("application passwords and the adapter: the REST index is closed")
        return
    report.facts["name"] = index.name
    if companion.NAMESPACE in index.namespaces:
        report.facts["companion"] = await companion.version(rest) or "closed to visitors"
    if not index.approval_url:
        report.add_error(SiteError("application_passwords_off"))
    elif not fleet.owns(site, index.approval_url):
        cause = f"The site's login is at {printable(index.wordpress_url)}, outside its configured addresses."
        report.add(
            "wordpress_url_differs", cause, "If that address is right, set it as `wordpress_url` or `url`."
        )
    await _check_endpoint(rest, index, report)


async def _check_endpoint(rest: RestClient, index: facts.Index, report: Report) -> None:
    adapter = Adapter()
    try:
        await adapter.request(rest, "ping", {})
    except LoginRefused:
        return  # It is there, and it asks for a login.
    except SiteError as error:
        others = await _mcp_routes(rest, index) if error.cause == "adapter_missing" else []
        is_chosen = rest.site.config.endpoint != DEFAULT_ENDPOINT
        if others:
            cause = f"There is no MCP server at {rest.site.config.endpoint}, but the site has others."
            report.add("wrong_endpoint", cause, f"Set `endpoint` to one of: {', '.join(others)}.", is_chosen)
        elif error.cause == "adapter_missing" and not is_chosen:
            report.add(error.cause, error.message, _ADAPTER_IS_OPTIONAL, needs_fix=False)
        else:
            report.add_error(error)
    except GatewayError:
        return
    finally:
        await adapter.close(rest)


async def _mcp_routes(rest: RestClient, index: facts.Index) -> list[str]:
    routes: list[str] = []
    namespaces = sorted(name for name in index.namespaces if re.fullmatch(r"[\w/-]*mcp[\w/-]*", name))
    for namespace in namespaces[:3]:
        try:
            listed = as_dict(as_dict(await rest.get(namespace)).get("routes"))
        except (RestRefused, LoginRefused):
            continue
        routes += [
            printable(route.strip("/"))
            for route, entry in listed.items()
            if "POST" in as_list(as_dict(entry).get("methods"))
        ]
    return routes[:10]


async def _check_as_user(fleet: Fleet, site: Site, login: Login, report: Report) -> None:
    try:
        user = await users.whoami(RestClient(site, login))
    except LoginRefused:
        await _explain_refusal(site, login, report)
        report.skipped.append("role, tools, abilities, latency: the site refused the password")
        return
    report.facts |= {"roles": user.roles, "rest_url": site.url + site.rest_style}
    if not is_allowed(user.roles, site.config.allowed_roles):
        cause = f"{user.login} has the roles: {', '.join(user.roles) or 'none'}."
        report.add("role_not_allowed", cause, f"`allowed_roles` is {', '.join(site.config.allowed_roles)}.")
    if fleet.is_blocked(user.login, user.email):
        report.add(
            "user_blocked", f"{user.login} is in `blocked_users`.", "Remove the entry to let this person in."
        )
    rest, adapter = RestClient(site, login), Adapter()
    try:
        started = time.perf_counter()
        await users.whoami(rest)
        report.facts["latency_ms"] = round((time.perf_counter() - started) * 1000)
        if {finding.code for finding in report.findings} & {"adapter_missing", "wrong_endpoint"}:
            report.skipped.append("tools and abilities: there is no MCP server")
            return
        tools = await adapter.list_all(rest, "tools/list", "tools")
        report.facts["tools"] = len(tools)
        if any(tool.get("name") == DISCOVER for tool in tools):
            found = await adapter.request(rest, "tools/call", {"name": DISCOVER, "arguments": {}})
            report.facts["abilities"] = len(as_list(results.data_of(found).get("abilities")))
    except LoginRefused:
        cause = "The MCP endpoint refuses a password that core REST accepts."
        report.add("wrong_endpoint", cause, "Set `endpoint` to a server that takes application passwords.")
    finally:
        await adapter.close(rest)


async def _explain_refusal(site: Site, login: Login, report: Report) -> None:
    """REST answers a dropped header like a wrong password. XML-RPC takes the password in the body, and can tell."""
    accepted = False
    if re.fullmatch(r"[A-Za-z0-9]{24}", login.password.replace(" ", "")):
        call = xmlrpc.client.dumps((login.name, login.password), "wp.getUsersBlogs").encode()
        headers = {"Content-Type": "text/xml"}
        reply = await site.send("POST", "/xmlrpc.php", headers, call)
        accepted = reply.status == 200 and b"<name>blogid</name>" in reply.body
    if accepted:
        report.add(
            "authorization_stripped",
            "The password is right, but its header never reaches WordPress.",
            _FORWARD_HEADER,
        )
    else:
        cause = "The site refuses this login and application password, or drops the Authorization header."
        report.add(
            "credentials_refused",
            cause,
            f"Use an application password, not the login password. If it is one: {_FORWARD_HEADER}",
        )
