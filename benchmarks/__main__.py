"""Prints a Markdown table. The exit status is 1 if a target is missed."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measures import MEASURES
from benchmarks.rig import Rig

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("--fastmcp-python", help="a Python that has FastMCP, for other_reads")
parser.add_argument("--only", choices=MEASURES, action="append")
options = parser.parse_args()
if not options.fastmcp_python and "other_reads" in (options.only or MEASURES):
    parser.error("other_reads needs --fastmcp-python")
if not shutil.which("wrk"):
    parser.error("wrk is needed (Debian: wrk)")

all_met = True
print("| Measure | Result | Target | Met |\n|---|---|---|---|")
for name in options.only or MEASURES:
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        for measure, result, target, met in MEASURES[name](rig, options.fastmcp_python):
            print(f"| {measure} | {result} | {target} | {'yes' if met else 'no'} |", flush=True)
            all_met &= met
sys.exit(0 if all_met else 1)
