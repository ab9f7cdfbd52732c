"""Processes under test, and load on them. The process under test has one core, all else the other."""

import asyncio
import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from benchmarks.upstream import MARKER, META_TOOLS
from gateway.app import Gateway
from gateway.common.levels import Level
from gateway.config import loading
from gateway.store import grants, members, passwords
from gateway.telemetry.audit import FLUSH_SECONDS

CORES = sorted(os.sched_getaffinity(0))
MEMBER = {"user": "kim", "sites": ["*"], "role": "administrator", "access": "full"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Server:
    pid: int
    port: int
    seconds_to_ready: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        """User and system time of all its threads."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        return (
            int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1]) * 1024 / 1e6
        )


@dataclass
class Request:
    path: str
    token: str = ""
    body: str | bytes = ""
    host: str = ""

    def send(self, server: Server) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "MCP-Protocol-Version": "2025-11-25"}
        body = self.body.encode() if isinstance(self.body, str) else self.body
        request = urllib.request.Request(server.url + self.path, body or None, headers)
        with urllib.request.urlopen(request) as reply:
            return reply.read()


def call(name: str, **arguments: object) -> str:
    params = {"name": name, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def execute(ability: str, **parameters: object) -> str:
    return call(META_TOOLS[2], ability_name=ability, parameters=parameters)


class Rig(contextlib.ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        os.sched_setaffinity(0, CORES[-1:])
        self.site = self.upstream()

    def upstream(self) -> Server:
        port = free_port()
        return self.start([sys.executable, "-m", "benchmarks.upstream", port], port, CORES[-1])

    def start(self, command: list, port: int, core: int = CORES[0]) -> Server:
        started = time.perf_counter()
        log = self.enter_context((self.folder / f"{port}.log").open("w"))
        process = subprocess.Popen(["taskset", "-c", str(core), *map(str, command)], stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return Server(process.pid, port, time.perf_counter() - started)
            if process.poll() is not None or time.perf_counter() - started > 60:
                raise SystemExit(f"{command} did not start:\n{Path(log.name).read_text()}")
            time.sleep(0.01)

    def restart(self, gateway: Server, **defaults: object) -> Server:
        """With these further defaults for its sites."""
        os.kill(gateway.pid, signal.SIGKILL)
        os.waitid(os.P_PID, gateway.pid, os.WEXITED | os.WNOWAIT)
        settings = yaml.safe_load((self.folder / f"{gateway.port}.yaml").read_text())
        config = self.folder / f"{gateway.port}-again.yaml"
        config.write_text(yaml.safe_dump(settings | {"defaults": settings["defaults"] | defaults}))
        return self.start([sys.executable, "-m", "gateway", "serve", "--config", config], gateway.port)

    def contender(self, python: str, module: str) -> Server:
        port = free_port()
        return self.start([python, "-m", f"benchmarks.{module}", port, self.site.url], port)

    def gateway(
        self,
        sites: dict,
        grants_per_site: int = 1,
        password: str = "secret",
        staff: bool = False,
        before_start=lambda data_dir: None,
    ) -> tuple[Server, list[Request]]:
        """With everything on. The rate limit counts but never refuses, and roles stay warm for the whole run.

        With `staff`, the last request is a member's.
        """
        port = free_port()
        path = self.folder / f"{port}.yaml"
        defaults = {
            "rate_limit": "100000000/minute",
            "role_ttl": "1h",
            "max_concurrency": 32,
            "abilities": {"deny": ["*/delete-*"]},
        }
        settings = {
            "listen": f"127.0.0.1:{port}",
            "admin_listen": f"127.0.0.1:{free_port()}",
            "data_dir": str(port),
        }
        if staff:
            settings["staff"] = {"sign_in": {"site": "agency"}, "members": [MEMBER]}
            sites = sites | {"agency": {"url": f"{self.site.url}/agency"}}
        path.write_text(yaml.safe_dump(settings | {"defaults": defaults, "sites": sites}))
        requests = asyncio.run(_seed(path, grants_per_site, password))
        if staff:
            requests.append(asyncio.run(_seed_member(path)))
        before_start(self.folder / str(port))
        return self.start([sys.executable, "-m", "gateway", "serve", "--config", path], port), requests

    def load(
        self, server: Server, requests: list[Request], seconds: int, connections: int = 32
    ) -> tuple[int, float]:
        """The number of replies, all of them right, and the CPU time of each in microseconds."""
        plan = self.folder / "requests.tsv"
        fields = (
            ("POST" if r.body else "GET", r.path, r.host or server.url[7:], r.token, r.body) for r in requests
        )
        plan.write_text("".join("\t".join(line) + "\n" for line in fields))
        script = Path(__file__).with_name("load.lua")
        command = [
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}",
            "--timeout",
            "20",
            "-s",
            script,
            server.url,
        ]
        before = server.cpu_seconds()
        output = subprocess.run(
            [*command, "--", plan, MARKER], capture_output=True, text=True, check=True
        ).stdout
        time.sleep(FLUSH_SECONDS + 0.2)  # The last audit rows count too.
        good, bad = map(int, re.search(r"checked (\d+) (\d+)", output).groups())
        if bad or not good:
            raise SystemExit(f"{bad} wrong replies to {requests[0].path} {requests[0].body}")
        return good, (server.cpu_seconds() - before) / good * 1e6


async def _seed(path: Path, grants_per_site: int, secret: str) -> list[Request]:
    """Stores grants as a sign-in would, since 10,000 real sign-ins would take longer than the benchmark."""
    async with Gateway(loading.load(path)) as gateway:
        store, hub, now = gateway.store, gateway.fleet.hub, time.time()
        await store.open()

        def add_all(connection) -> list[Request]:
            requests = []
            for number in range(grants_per_site):
                for site in gateway.fleet.enabled.values():
                    name = f"{site.id}-{number}"
                    password = passwords.StoredPassword(name, site.id, site.url, "admin", "", name, user_id=1)
                    passwords.add(
                        connection, replace(password, sealed=store.keyring.seal(secret, password.place))
                    )
                    who = (1, "admin", "", ["administrator"], "cli", "cli", "full")
                    grant = grants.StoredGrant(
                        name, hub.url, hub.connector(site), site.id, site.url, *who, now, now + 9000, True
                    )
                    grants.add(connection, grant)
                    requests.append(Request(f"/sites/{site.id}/mcp", gateway.tokens.issue(grant, 9000)))
            return requests

        return await store.write(add_all)


async def _seed_member(path: Path) -> Request:
    """The member's account on each site is a copy of that site's first grant."""
    async with Gateway(loading.load(path)) as gateway:
        store = gateway.store
        await store.open()
        token = await gateway.staff.roster.token(MEMBER["user"], 9000, Level.FULL)

        def add_accounts(connection) -> None:
            member = members.named(connection, MEMBER["user"])
            for site_id in gateway.fleet.enabled:
                grant, password = (
                    grants.get(connection, f"{site_id}-0"),
                    passwords.get(connection, f"{site_id}-0"),
                )
                copy = replace(password, id=f"{site_id}-member")
                secret = store.keyring.unseal(password.sealed, password.place)
                passwords.add(connection, replace(copy, sealed=store.keyring.seal(secret, copy.place)))
                grants.add(connection, replace(grant, id=copy.id, kind=grants.ACCOUNT, member=member.id))

        await store.write(add_accounts)
        return Request("/staff/mcp", token)
