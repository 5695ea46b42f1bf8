"""Times whole commands, and starts stand-in servers."""

from __future__ import annotations

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
SHARED = CHECKOUT.parent / "shared"
OURS = os.environ.get("QCRBOX_SUITE") or str(CHECKOUT / "target/release/qcrbox-suite")
QCRBOX_TEST = os.environ.get("QCRBOX_TEST")


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float = 0.0
    megabytes: float | None = None

    def cells(self) -> str:
        took = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.1f} ms"
        return f"{took} | " + (f"{self.megabytes:.0f} MB" if self.megabytes else "")

    def by_cpu(self) -> Cost:
        return Cost(self.cpu_seconds, self.cpu_seconds, self.megabytes)


def once(command: Sequence[str], codes: Sequence[int]) -> tuple[float, float]:
    with open("printed.log", "wb") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        took = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in codes:
        sys.exit(f"{command} exited {process.returncode}:\n{printed()[-3000:]}")
    return took, usage.ru_utime + usage.ru_stime


def printed() -> str:
    return Path("printed.log").read_text()


def measure(command: Sequence[str], runs: int = 15, codes: Sequence[int] = (0,)) -> Cost:
    """Medians of `runs`, after one more that warms up and gives the peak memory.

    With no `runs`, that one is the measurement.
    """
    first = once(["time", "-f", "%M", "-o", "memory.log", *command], codes)
    megabytes = int(Path("memory.log").read_text().split()[-1]) / 1000
    walls, cpus = zip(*([once(command, codes) for _ in range(runs)] or [first]))
    return Cost(statistics.median(walls), statistics.median(cpus), megabytes)


def row(work: str, ours: Cost, against: str, theirs: Cost, slowdown: bool = False) -> None:
    ratio = theirs.seconds / ours.seconds
    verdict = f"{1 / ratio:.2f}x its time" if slowdown else f"{ratio:.1f}x faster"
    print(f"| {work} | {ours.cells()} | {against} | {theirs.cells()} | {verdict} |", flush=True)


@contextlib.contextmanager
def stand_in(slugs: Sequence[str], generation: str = "latest") -> Iterator[str]:
    """A registry whose applications each have `echo`, which takes `seconds`. Yields its URL."""
    command: dict[str, Any] = {
        "name": "echo",
        "parameters": [
            {"name": "input_cif", "dtype": "QCrBox.cif_data_file"},
            {"name": "seconds", "dtype": "float"},
        ],
        "behaviour": {"kind": "echo", "parameter": "input_cif"},
        "duration": {"argument": "seconds"},
    }
    applications = [{"slug": slug, "version": "1", "commands": [command]} for slug in slugs]
    Path("registry.json").write_text(json.dumps({"applications": applications}))
    script = SHARED / "qcrbox/stand_in_registry.py"
    line = [sys.executable, str(script), "registry.json", "--generation", generation]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
