"""Real programs for the tests. Where one is missing, its tests are skipped with the reason."""

import contextlib
import glob
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.support.net import free_port, is_listening


def program(name, package):
    folders = [os.environ["PATH"], "/usr/sbin", *glob.glob("/usr/lib/postgresql/*/bin")]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(
        f"needs {name} (Debian: {package})"
    )


@contextlib.contextmanager
def daemon(command, port, log, **options):
    with log.open("ab") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True, **options)
    try:
        deadline = time.monotonic() + 60
        while not is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield process
    finally:
        os.killpg(process.pid, signal.SIGINT if "postgres" in command[0] else signal.SIGTERM)
        process.wait(60)


@contextlib.contextmanager
def postgresql():
    """Yields a function that makes a new, empty database and returns its URL."""
    binaries = Path(program("initdb", "postgresql")).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder}
        initdb = [binaries / "initdb", "-D", "data", "-U", "lit", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        address = ["-h", "127.0.0.1", "-p", str(port)]

        def create():
            database = f"test_{os.urandom(6).hex()}"
            subprocess.run([binaries / "createdb", *address, "-U", "lit", database], check=True)
            return f"postgresql://lit@127.0.0.1:{port}/{database}"

        with daemon(
            [str(binaries / "postgres"), "-D", "data", *address, "-k", name], port, folder / "log", **options
        ):
            while subprocess.run([binaries / "pg_isready", "-q", *address]).returncode:
                time.sleep(0.1)
            yield create
