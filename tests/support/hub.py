"""A gateway under test, in this process or as a command."""

import asyncio
import re
from pathlib import Path

import yaml

from gateway.app import Gateway
from gateway.config import loading
from tests.support.browser import Browser
from tests.support.client import REDIRECT, Client, Flow, fetch
from tests.support.commands import COMMAND, lit_gateway
from tests.support.net import free_port, is_listening, until

STAFF = "/staff"  # In place of a site's id.


class Hub:
    def __init__(self, stack, http, folder, sites, port=None, **settings):
        self.stack, self.http = stack, http
        self.port = port or free_port()
        self.url = settings.get("public_url", f"http://127.0.0.1:{self.port}")
        self.path = folder / f"sites-{self.port}.yaml"
        self.log = folder / f"gateway-{self.port}.log"
        self.settings = {
            "public_url": self.url,
            "listen": f"127.0.0.1:{self.port}",
            "sites": sites,
        } | settings
        self.write()

    def write(self):
        self.path.write_text(yaml.safe_dump(self.settings, sort_keys=False))

    async def start(self, fetcher=None):
        self.gateway = await self.stack.enter_async_context(Gateway(loading.load(self.path), fetcher))
        await self.stack.enter_async_context(self.gateway.serving(self.path))
        return self

    async def spawn(self, command=None, cwd=None):
        with self.log.open("ab") as log:
            command = command or (*COMMAND, "serve", "--config", self.path)
            process = await asyncio.create_subprocess_exec(
                *map(str, command), stdout=log, stderr=log, cwd=cwd
            )
        self.process = process
        self.stack.push_async_callback(_end, process)
        await until(lambda: process.returncode is not None or is_listening(self.port), 60)
        assert process.returncode is None, self.log.read_text()
        return self

    async def spawn_demo(self, program=COMMAND, cwd=None):
        """Returns what it prints, and a client of the bakery with the token from there."""
        free_port()  # The demo's console takes the next port.
        await self.spawn([*program, "demo", "--port", self.port], cwd)
        printed = await until(lambda: "Ctrl-C" in self.log.read_text() and self.log.read_text())
        return printed, Client(self.http, self.connector(), re.search(r"Bearer ([\w.-]+)", printed)[1])

    def kilobytes(self, field):
        return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])

    async def kill(self):
        await _end(self.process)

    async def reconfigure(self, site=None, **changes):
        (self.settings["sites"][site] if site else self.settings).update(changes)
        self.write()
        await self.gateway.reload()

    async def cli(self, *arguments, stdin=""):
        return await lit_gateway(*arguments, "--config", self.path, stdin=stdin)

    async def get(self, path, **options):
        return await fetch(self.http, "GET", self.url + path, **options)

    def connector(self, site="bakery"):
        return f"{self.url}/staff/mcp" if site == STAFF else f"{self.url}/sites/{site}/mcp"

    def browser(self):
        browser = Browser(self.http.connector._ssl)
        self.stack.push_async_callback(browser.http.close)
        return browser

    async def register(self, issuer=None, **metadata):
        body = {"client_name": "Test client", "redirect_uris": [REDIRECT]} | metadata
        return await fetch(self.http, "POST", f"{issuer or self.url}/register", json=body)

    async def flow(self, site="bakery", client_id=None, browser=None, issuer=None, resource=None, **options):
        client_id = client_id or (await self.register(issuer)).json["client_id"]
        resource = resource or self.connector(site)
        return Flow(self.http, browser or self.browser(), issuer or self.url, resource, client_id, **options)

    async def portal(self, stand_in, user="admin", site="bakery"):
        """A browser that is signed in to the portal. `stand_in` may be real WordPress too."""
        browser, password = self.browser(), stand_in.add_password(user)
        form = await browser.open(f"{self.url}/sites/{site}/portal")
        back = await browser.submit(form, login=user, password=getattr(password, "secret", password))
        assert back.status == 303, back.text
        return browser

    async def connect(self, site="bakery", user="admin", **fields):
        return await (await self.flow(site)).finish(user, **fields)


async def _end(process):
    if process.returncode is None:
        process.kill()
    await process.wait()
