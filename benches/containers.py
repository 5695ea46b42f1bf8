"""An application in containers, beside the same work on a stack."""

from __future__ import annotations

import json
import subprocess

import inputs
from inputs import STATUS, case, suite, write
from measure import OURS, Cost, measure, once, printed, row, stand_in

IMAGE = "qcrbox-suite-benchmark"
PATTERNS = {
    "sleeps": "sleep {seconds}",
    "works": "awk 'BEGIN {{for (i = 0; i < 4e7; i++) x += i}}'",
    "instant": ":",
}


def package(pattern: str) -> None:
    parameters = [
        {"name": "input_cif", "dtype": "QCrBox.cif_data_file"},
        {"name": "seconds", "dtype": "float"},
    ]
    command = {
        "name": "echo",
        "implemented_as": "cli_command",
        "call_pattern": pattern + "; cp {input_cif} {out}",
        "parameters": parameters,
        "outputs": [{"name": "out", "dtype": "QCrBox.output_cif"}],
    }
    write("app/config_app.yaml", json.dumps({"slug": "app", "version": "1", "commands": [command]}))
    write("app/Dockerfile", "FROM qcrbox-suite-test-base\nCOPY . /opt/qcrbox/\n")
    once(["docker", "build", "-t", IMAGE, "app"], [0])


def run(count: int, *options: str) -> Cost:
    suite("a.yaml", "app", (case(str(n), "in.cif", STATUS, 2 + n * 1e-6) for n in range(count)))
    return measure([OURS, "run", "a.yaml", *options], runs=0)


def containers() -> None:
    write("in.cif", inputs.reflections(range(400)))
    write("images.yaml", f"applications: {{app: {{backend: container, image: {IMAGE}}}}}")
    ours = ["--config", "images.yaml"]
    with stand_in(["app"]) as url:
        stack = run(16, "--qcrbox-url", url)
        package(PATTERNS["sleeps"])
        row("16 commands of 2 s in containers, `-j 8`", run(16, *ours, "-j8"), "a stack", stack)
    cached = measure([OURS, "run", "a.yaml", *ours])
    assert "0 commands ran" in printed()
    row("The same, cached", cached, "`docker image inspect`", inspection(), slowdown=True)

    package(PATTERNS["works"])
    one, two = (run(8, *ours, "--no-cache", f"-j{jobs}") for jobs in (1, 2))
    row("8 commands that fill a core, `-j 2`", two, "`-j 1`", one)

    package(PATTERNS["instant"])
    few, many = (run(count, *ours, "--no-cache", "-j1") for count in (1, 501))
    each = Cost((many.seconds - few.seconds) / 500)
    row("Each instant case in a container that is up", each, "the first", few)
    subprocess.run(["docker", "rmi", IMAGE], check=True, capture_output=True)


def inspection() -> Cost:
    return measure(["docker", "image", "inspect", IMAGE])
