"""What CI makes of a skipped test."""

import shutil
import sys

from tests.support import ROOT
from tests.support.commands import run

TESTS = """
import pytest

def test_replay(recordings): ...

def test_browser():
    pytest.skip("needs chromium")
"""


async def test_a_clone_passes_without_the_recordings_and_any_other_skip_fails(tmp_path):
    (folder := tmp_path / "clone" / "checks").mkdir(parents=True)
    shutil.copy(ROOT / "tests/conftest.py", folder)
    (folder / "test_two.py").write_text(TESTS)
    variables = {"CI": "true", "LIT_RECORDINGS": "", "PYTHONPATH": str(ROOT)}
    ran = await run(sys.executable, "-m", "pytest", "-ra", cwd=folder, env=variables)
    assert "1 failed, 1 skipped" in ran.out and "FAILED test_two.py::test_browser" in ran.out
    assert "set LIT_RECORDINGS to their folder" in ran.out
