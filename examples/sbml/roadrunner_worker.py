"""libroadrunner as a qcrbox-suite worker.

    qcrbox-suite run CASES --worker 'python3 roadrunner_worker.py'

Given the five usual arguments, it is a one-case wrapper instead:

    qcrbox-suite run CASES --wrapper 'python3 roadrunner_worker.py %d %n %o %l %v'
"""

from __future__ import annotations

import json
import math
import os
import re
import sys
from pathlib import Path
from typing import Any

# Idle BLAS threads would spin on the cores that the other workers need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import roadrunner

Settings = dict[str, str]
NOT_THE_CLOCK = "time_variable"


def read_settings(path: str) -> Settings:
    lines = (line.partition(":") for line in Path(path).read_text("utf-8-sig").splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def names(listed: str) -> list[str]:
    return listed.replace(",", " ").split()


def load(path: str, settings: Settings) -> Any:
    if "time" not in names(settings["variables"]):
        return roadrunner.RoadRunner(path)
    # libroadrunner takes a variable of this name for the clock.
    pattern = r'((?:id|variable|symbol|species)="|<ci>\s*)time\b'
    return roadrunner.RoadRunner(re.sub(pattern, rf"\1{NOT_THE_CLOCK}", Path(path).read_text()))


def simulate(model: Any, settings: Settings) -> Any:
    """One run: a column of times, and then one for each variable."""
    concentrations = names(settings["concentration"])
    ids = [NOT_THE_CLOCK if name == "time" else name for name in names(settings["variables"])]
    wanted = [f"[{name}]" if name in concentrations else name for name in ids]
    start, duration, steps = (
        float(settings["start"]),
        float(settings["duration"]),
        int(settings["steps"]),
    )
    values = np.array(model.simulate(start, start + duration, steps + 1, wanted)).reshape(
        steps + 1, -1
    )
    return np.column_stack([start + np.arange(steps + 1) * duration / steps, values])


def time_course(model: Any, settings: Settings) -> tuple[list[str], Any]:
    model.integrator.relative_tolerance = 1e-10
    model.integrator.absolute_tolerance = 1e-16
    return names(settings["variables"]), simulate(model, settings)


def statistics(model: Any, settings: Settings, repeats: int, seed: int) -> tuple[list[str], Any]:
    """The mean and the deviation of each variable over many runs."""
    if model.model.getNumReactions() > 0:
        model.setIntegrator("gillespie")
        model.integrator.variable_step_size = False
    model.setSeed(seed)
    runs = []
    for _ in range(repeats):
        model.resetAll()
        runs.append(simulate(model, settings))
    samples, variables = np.array(runs), names(settings["variables"])
    columns = [samples[0, :, 0]]
    for output in names(settings["output"]):
        name, _, statistic = output.rpartition("-")
        logarithm = re.fullmatch(r"ln\((.*)\)", name)
        values = samples[:, :, 1 + variables.index(logarithm[1] if logarithm else name)]
        if logarithm:
            values = np.log(np.where(values > 0, values, 1))
        columns.append(values.mean(axis=0) if statistic == "mean" else values.std(axis=0, ddof=1))
    return names(settings["output"]), np.column_stack(columns)


def spell(value: float) -> str:
    return repr(value) if math.isfinite(value) else repr(value).upper().replace("NAN", "NaN")


def run_case(request: dict[str, Any]) -> None:
    settings = read_settings(request["settings"])
    if not settings["steps"]:
        raise ValueError("flux balance is not supported; pass --unsupported-tag fbc")
    model = load(request["model"], settings)
    if settings.get("output"):
        header, table = statistics(model, settings, request["repeats"], request["seed"])
    else:
        header, table = time_course(model, settings)
    rows = (",".join(map(spell, row)) for row in table.tolist())
    Path(request["output"]).write_text("\n".join([",".join(["time", *header]), *rows, ""]))


def serve() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        try:
            run_case(request)
            reply = {"id": request["id"], "ok": True}
        except Exception as error:  # One model's fault must not end the worker.
            reply = {"id": request["id"], "ok": False, "error": str(error)}
        # The line break first ends whatever the simulator left unfinished on standard output.
        print("\n" + json.dumps(reply), flush=True)


def wrap(cases: str, case: str, outputs: str, level: str, version: str) -> None:
    request = {
        "model": f"{cases}/{case}/{case}-sbml-l{level}v{version}.xml",
        "settings": f"{cases}/{case}/{case}-settings.txt",
        "output": f"{outputs}/{case}.csv",
        "repeats": int(os.environ.get("SBML_REPEATS", "0")),
        "seed": int(os.environ.get("SBML_SEED", "0")),
    }
    run_case(request)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        wrap(*sys.argv[1:])
    else:
        serve()
