"""Running a command to its end, in a process of its own."""

import asyncio
import json
import multiprocessing
import os
import runpy
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

COMMAND = (sys.executable, "-m", "gateway")
_SECONDS = 120
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["gateway.cli.main"])


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


async def run(*command, stdin="", cwd=None, env=None, seconds=_SECONDS):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *map(str, command), stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=os.environ | (env or {})
    )
    try:
        out, err = await asyncio.wait_for(process.communicate(stdin.encode()), seconds)
    finally:
        if process.returncode is None:
            process.kill()
    return Ran(process.returncode, out.decode(), err.decode())


async def lit_gateway(*arguments, stdin="", cwd=None):
    """Forks a process that has the imports behind it, as they take most of a command's time.

    Python's own variables, such as PYTHONIOENCODING, come too late for it. Test those with `run(*COMMAND)`.
    """
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for path, text in zip(streams, (stdin, "", ""), strict=True):
            path.write_text(text)
        process = _processes.Process(
            target=_as_main, args=([*map(str, arguments)], streams, cwd or Path.cwd(), dict(os.environ))
        )
        await asyncio.to_thread(process.start)
        try:
            await asyncio.to_thread(process.join, _SECONDS)
            assert process.exitcode is not None, "the command did not end in time"
        finally:
            process.kill()
        return Ran(process.exitcode, *(path.read_bytes().decode() for path in streams[1:]))


def _as_main(arguments, streams, cwd, variables):
    for stream, path in zip((sys.stdin, sys.stdout, sys.stderr), streams, strict=True):
        os.dup2(os.open(path, os.O_RDWR), stream.fileno())
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv[1:] = arguments
    runpy.run_module("gateway", run_name="__main__")
