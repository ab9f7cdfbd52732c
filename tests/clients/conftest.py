import subprocess
from pathlib import Path

import pytest

from tests.support.services import program

MODULES = Path(__file__).with_name("node_modules")


@pytest.fixture(scope="session")
def node():
    executable = program("node", "nodejs, version 22 or later")
    if int(subprocess.check_output([executable, "--version"], text=True)[1:].split(".")[0]) < 22:
        pytest.skip("needs Node 22 or later")
    if not MODULES.is_dir():
        pytest.skip("needs `npm install` in tests/clients")
    return executable


@pytest.fixture
def npm_command(node):
    return lambda name: (node, MODULES / ".bin" / name)
