"""How often our verdict on the stochastic SBML cases is wrong, in each direction.

    python3 benches/stochastic.py CASES [RUNS]

CASES is `cases/stochastic` of the SBML Test Suite. Needs numpy, and a release build.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import OURS

SAMPLER = Path(__file__).resolve().with_name("exact_sampler.py")
WITH_REACTIONS = ["--tag", "StochasticTimeCourse"]


def whole_run(cases: str, seed: int, factor: float, options: list[str]) -> list[dict[str, Any]]:
    worker = subprocess.list2cmdline([sys.executable, str(SAMPLER), str(factor)])
    with tempfile.TemporaryDirectory() as folder:
        command = [OURS, "run", cases, "--worker", worker, "--stochastic-seed", str(seed)]
        command += ["--no-cache", "--quiet", "--report-json", "report.json", *options]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False)
        report = json.loads(Path(folder, "report.json").read_text())
    scored = [case for case in report["cases"] if case["result"] != "skipped"]
    assert scored and all(case["result"] in ("passed", "failed") for case in scored)
    return scored


def row(cases: str, simulator: str, runs: int, factor: float, options: list[str]) -> None:
    results = [whole_run(cases, seed, factor, options) for seed in range(1, runs + 1)]
    failed = [sum(case["result"] == "failed" for case in run) for run in results]
    retried = sum("with a second" in json.dumps(case["checks"]) for run in results for case in run)
    scored = sum(map(len, results))
    print(
        f"| {simulator} | {sum(map(bool, failed))} of {runs} | {sum(failed)} of {scored} "
        f"| {retried} of {scored} |",
        flush=True,
    )


def main() -> None:
    cases, runs = str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if sys.argv[2:] else 200
    print("| Simulator | Runs that fail | Cases that fail | First samples that fail |")
    print("|---" * 4 + "|")
    few = ["--stochastic-repeats", "1000"]
    row(cases, "exact, n = 1,000", runs, 1, few)
    row(cases, "rates 2% high, n = 1,000", runs // 20, 1.02, few + WITH_REACTIONS)
    row(cases, "rates 2% high, n = 10,000", runs // 20, 1.02, WITH_REACTIONS)
    row(cases, "exact, n = 10,000", runs, 1, [])


if __name__ == "__main__":
    main()
