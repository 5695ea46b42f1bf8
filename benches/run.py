"""Runs the benchmarks beside their peers, and prints ratios and peak memory as Markdown.

    python3 benches/run.py [NAME...]

Needs ../shared, GNU time, ninja, gemmi, and PyYAML and libroadrunner in this Python. Set
QCRBOX_TEST to an installed `qcrbox-test` program to include it, and QCRBOX_SUITE to time another
build of ours.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import containers
import growth
import observing
import peers
import structures
from measure import CHECKOUT

BENCHMARKS = {
    "compile": peers.compile_many,
    "cached": peers.cached_plan,
    "query": peers.query,
    "checks": peers.checks_on_real_output,
    "compare": peers.compare,
    "structures": structures.structures,
    "lookups": peers.many_lookups,
    "validate": peers.validate_small,
    "server": peers.server,
    "stacks": peers.two_stacks,
    "sbml": peers.sbml,
    "qcrboxtools": observing.qcrboxtools,
    "roadrunner": observing.roadrunner,
    "local": observing.many_local_cases,
    "containers": containers.containers,
    "growth": growth.at_ten_times,
}


def main() -> None:
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    if "QCRBOX_SUITE" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=CHECKOUT, check=True)
    if names != ["growth"]:
        print("| Work | Ours | Memory | Against | That | Memory | Ratio |\n" + "|---" * 7 + "|")
    for name in names:
        with tempfile.TemporaryDirectory(prefix="qcrbox-suite-bench-") as folder:
            os.chdir(folder)
            BENCHMARKS[name]()
            os.chdir(Path(folder).parent)


if __name__ == "__main__":
    main()
