"""What it costs to observe commands, and what it saves."""

from __future__ import annotations

import os
import shutil
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

import inputs
from inputs import STATUS, write
from measure import CHECKOUT, OURS, SHARED, Cost, measure, once, printed, row
from peers import ninja_no_op, sbml_project


def cold(work: str, command: Sequence[str], runs: int, codes: Sequence[int] = (0,)) -> None:
    """The two sides take turns, since the difference is less than the machine's drift."""
    observed, plain = [], []
    for _ in range(runs):
        plain.append(once([*command, "--no-cache"], codes)[0])
        shutil.rmtree("build/cache", ignore_errors=True)
        observed.append(once(command, codes)[0])
    ours, theirs = (Cost(statistics.median(times)) for times in (observed, plain))
    row(work, ours, "not observed or cached", theirs, slowdown=True)


def qcrboxtools() -> None:
    python = os.environ.get("QCRBOXTOOLS_PYTHON")
    if not python:
        return print("skipped: QCRBOXTOOLS_PYTHON is not set", file=sys.stderr)
    shutil.copytree(SHARED / "qcrbox/suites", "suites")
    write("app/config.yaml", (SHARED / "qcrbox/apps/config_qcrboxtools.yaml").read_text())
    shutil.copy(CHECKOUT / "tests/scripts/configure_qcrboxtools.py", "app")
    head, first = Path("suites/test_qcrboxtools.yaml").read_text().split("\n  - name:")[:2]
    body = first.split("\n", 1)[1]
    # Another upload name makes each case another action.
    named = "type: external_file\n        upload_filename: in{}.cif"
    cases = (
        f"\n  - name: case {n}\n" + body.replace("type: external_file", named.format(n), 1)
        for n in range(25)
    )
    write("suites/many.yaml", head + "".join(cases))
    settings = f"applications:\n  qcrboxtools:\n    spec: app/config.yaml\n    python: {python}\n"
    write("qcrbox-suite.yaml", settings + "    backend: local\n")
    run = [OURS, "run", "suites/many.yaml"]
    cold("25 cases on QCrBoxTools, cold", run, runs=5)
    assert "25 commands ran" in printed()
    ours = measure(run)
    assert "0 commands ran" in printed()
    freeze = f"    fingerprint: {{command: [{python}, -m, pip, freeze]}}\n"
    write("qcrbox-suite.yaml", Path("qcrbox-suite.yaml").read_text() + freeze)
    row("The same, cached", ours, "with a `pip freeze` fingerprint", measure(run, runs=5))


def roadrunner() -> None:
    sbml_project()
    # A random case may fail by chance.
    cold("SBML suite on libroadrunner, cold", [OURS, "run", "semantic"], runs=3, codes=(0, 1))


def many_local_cases() -> None:
    parameters = "[{name: input_cif, dtype: QCrBox.cif_data_file}, {name: seconds, dtype: float}]"
    write(
        "app/config.yaml",
        "slug: app\nversion: '1'\ncommands:\n- name: echo\n  implemented_as: cli_command\n"
        f"  call_pattern: cp {{input_cif}} {{out}}\n  parameters: {parameters}\n"
        "  outputs: [{name: out, dtype: QCrBox.output_cif}]\n",
    )
    write("qcrbox-suite.yaml", "applications: {app: {spec: app/config.yaml, backend: local}}")
    for number in range(1000):
        write(f"suites/in/{number}.cif", inputs.reflections([number]))
    for file in range(100):
        numbers = range(file * 100, file * 100 + 100)
        cases = (inputs.case(f"case {n}", f"in/{n % 1000}.cif", STATUS, n) for n in numbers)
        inputs.suite(f"suites/s{file:03}.yaml", "app", cases)
    once([OURS, "run"], [0])
    ours = measure([OURS, "execute"], runs=41)
    assert "0 commands ran, 10000 cases from the cache" in printed()
    row("`execute`: 10,000 local cases, all cached", ours, "ninja's no-op", ninja_no_op())
