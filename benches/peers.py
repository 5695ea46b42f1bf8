"""Each path that users call, beside its best peer or its physical limit."""

from __future__ import annotations

import random
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import inputs
from inputs import HKL, STATUS, case, check, miller, suite, write
from measure import CHECKOUT, OURS, QCRBOX_TEST, SHARED, Cost, measure, once, printed, row, stand_in

LOOP_ROWS = 1_180_000


def compile_many() -> None:
    inputs.many_cases(100, 100, 1000)
    work, ours = "`compile`: 10,000 cases, 1,000 inputs", measure([OURS, "compile"])
    each = "import pathlib\nkept = [{} for p in pathlib.Path('suites').glob('*.yaml')]"
    load = "import yaml\n" + each.format("yaml.load(p.read_text(), yaml.CSafeLoader)")
    row(work, ours, "PyYAML's C loader", measure([sys.executable, "-c", load], runs=0))
    if QCRBOX_TEST:
        load = "from qcrbox_cmd_tester.models import TestSuite\n"
        load += each.format("TestSuite.from_yaml_file(p)")
        python = str(Path(QCRBOX_TEST).with_name("python"))
        row(work, ours, "`qcrbox-test` loading them", measure([python, "-c", load], runs=0))


def ninja_no_op() -> Cost:
    edges = "".join(f"build out/{n}: touch suites/in/{n % 1000}.cif\n" for n in range(10_000))
    write("build.ninja", "rule touch\n  command = : > $out\n" + edges)
    return measure(["ninja"], runs=41)


def cached_plan() -> None:
    inputs.many_cases(100, 100, 1000)
    once([OURS, "compile"], [0])
    with stand_in([f"app{n}" for n in range(20)]) as url:
        execute = [OURS, "execute", "--qcrbox-url", url]
        once(execute, [0])
        ours = measure(execute, runs=41)
        assert "0 commands ran, 10000 cases from the cache" in printed()
        row("`execute`: that plan, all cached", ours, "ninja's no-op", ninja_no_op())


def query() -> None:
    write("big.cif", inputs.reflections(range(LOOP_ROWS)))
    where = [f"--where={name}={index}" for name, index in zip(HKL, miller(LOOP_ROWS - 1))]
    against_gemmi("`query`: last row of a 53 MB loop", ["_refln.f_meas", *where])
    write("big.cif", inputs.macromolecule(600_000))
    against_gemmi("`query`: 50 MB like mmCIF", ["_atom_site.x", "--where=_atom_site.id=599999"])
    write("big.cif", inputs.text_fields(100_000))
    against_gemmi("`query`: 50 MB of text fields", ["_note.text", "--where=_note.id=99999"])
    shutil.copy(SHARED / "cif/real/shelxl2016.cif", "big.cif")
    against_gemmi("`query`: a real 1.3 MB SHELXL file", ["_cell_length_a"])


def against_gemmi(work: str, arguments: list[str]) -> None:
    ours = measure([OURS, "query", "big.cif", *arguments])
    tools = {"validate -f": ["validate", "-f"], "grep -c": ["grep", "-c", arguments[0]]}
    costs = {name: measure(["gemmi", *words, "big.cif"], runs=7) for name, words in tools.items()}
    best = min(costs, key=lambda name: costs[name].seconds)
    row(work, ours, f"`gemmi {best}`", costs[best])


def compare() -> None:
    rows = list(range(LOOP_ROWS))
    write("reference.cif", inputs.reflections(rows))
    tolerant = "{result_type: cif_compare, reference: reference.cif, allowed_deviation: 0.02}"
    suite("a.yaml", "builtin", [case("a", "output.cif", f"      - {tolerant}\n")])
    for order in ("in order", "shuffled"):
        write("output.cif", inputs.reflections(rows, noise=0.01))
        once([OURS, "compile", "a.yaml"], [0])
        ours = measure([OURS, "execute", "--no-cache"], runs=5)
        theirs = measure(["gemmi", "validate", "reference.cif", "output.cif"], runs=3)
        row(f"`cif_compare`: two 53 MB files, {order}", ours, "`gemmi validate`", theirs)
        random.Random(3).shuffle(rows)


def checks_on_real_output() -> None:
    shutil.copy(SHARED / "cif/real/qcrbox_ylid.cif", "ylid.cif")
    checks = [check("within", f"_cell.length_{axis}", min_value=1, max_value=99) for axis in "abc"]
    for column in ("fract_x", "fract_y", "fract_z", "occupancy", "type_symbol", "adp_type"):
        checks.append(check("present", f"_atom_site.{column}", {"_atom_site.label": '"C9"'}))
    suite("a.yaml", "app", [case("a", "ylid.cif", STATUS + "".join(checks), 0)])
    with stand_in(["app"], "2025") as url:
        flags = ["--test-location", "a.yaml", "--qcrbox-url", url]
        ours = measure([OURS, "run", "--no-cache", *flags]).by_cpu()
        if QCRBOX_TEST:
            theirs = measure([QCRBOX_TEST, *flags], runs=1).by_cpu()
            row("10 checks on a real 774 KB output (CPU)", ours, "`qcrbox-test`", theirs)


def many_lookups() -> None:
    write("big.cif", inputs.reflections(range(LOOP_ROWS)))
    rows = random.Random(1).sample(range(LOOP_ROWS), 1000)
    checks = [check("present", "_refln.f_meas", dict(zip(HKL, miller(n)))) for n in rows]
    costs = []
    for count in (1000, 1):
        suite("a.yaml", "builtin", [case("a", "big.cif", "".join(checks[:count]))])
        once([OURS, "compile", "a.yaml"], [0])
        costs.append(measure([OURS, "execute", "--no-cache"]))
    row("1,000 lookups on a 53 MB loop", costs[0], "one lookup", costs[1], slowdown=True)


def validate_small() -> None:
    ours = measure([OURS, "validate", str(SHARED / "qcrbox/suites/test_qcrboxtools.yaml")], runs=41)
    if QCRBOX_TEST:
        theirs = measure([QCRBOX_TEST, "--help"], runs=7)
        row("`validate`: one real suite", ours, "`qcrbox-test --help`", theirs)


def timed_jobs(counts: list[int]) -> float:
    """Writes jobs of 0.5 to 2 s, so many for each application. Returns the busiest's total."""
    rng, totals = random.Random(2), []
    write("suites/in.cif", inputs.reflections(range(400)))
    for number, count in enumerate(counts):
        times = [rng.uniform(0.5, 2) for _ in range(count)]
        cases = [case(f"job {n}", "in.cif", STATUS, took) for n, took in enumerate(times)]
        suite(f"suites/{number}.yaml", f"app{number}", cases)
        totals.append(sum(times))
    return max(totals)


def server() -> None:
    busiest = Cost(timed_jobs([9, 7, 5, 4, 3, 2]))
    with stand_in([f"app{n}" for n in range(6)], "2025") as url:
        flags = ["--test-location", "suites", "--qcrbox-url", url]
        work, ours = "30 jobs on 6 applications", measure([OURS, "run", "--no-cache", *flags], 0)
        row(work, ours, "the busiest one's total", busiest, slowdown=True)
        if QCRBOX_TEST:
            row(work, ours, "`qcrbox-test`", measure([QCRBOX_TEST, *flags], runs=0))

        def per_case(program: list[str], count: int) -> Cost:
            for n in range(count):
                write(f"quick/{n}.cif", inputs.reflections(range(n, n + 400)))
            suite(
                "quick/a.yaml", "app0", [case(str(n), f"{n}.cif", STATUS, 0) for n in range(count)]
            )
            cost = measure([*program, "--test-location", "quick", "--qcrbox-url", url], runs=0)
            return Cost(cost.seconds / count, megabytes=cost.megabytes)

        work, ours = "each case with an instant command", per_case([OURS, "run"], 200)
        row(work, ours, "the goal", Cost(0.02), slowdown=True)
        if QCRBOX_TEST:
            row(work, ours, "`qcrbox-test`", per_case([QCRBOX_TEST], 5))


def two_stacks() -> None:
    timed_jobs([16])
    with stand_in(["app0"]) as first, stand_in(["app0"]) as second:
        alone = [OURS, "run", "--no-cache", "--qcrbox-url", first]
        half = Cost(measure(alone, runs=0).seconds / 2)
        both = measure([*alone, "--qcrbox-url", second], runs=0)
    row("16 jobs on two stacks", both, "half of one stack's time", half, slowdown=True)


def sbml_project() -> None:
    """The SBML Test Suite in `semantic`, with the example worker on this Python."""
    with tarfile.open(SHARED / "sbml/semantic-all.tar.xz") as archive:
        archive.extractall(filter="data")
    for name in ("roadrunner_worker.py", "qcrbox-suite.yaml"):
        text = (CHECKOUT / "examples/sbml" / name).read_text()
        write(name, text.replace("[python3,", f"[{sys.executable},"))


def sbml() -> None:
    sbml_project()
    # A random case may fail by chance.
    workers = measure([OURS, "run", "semantic", "--zip", "all.zip"], runs=0, codes=(0, 1))
    tally = printed().splitlines()[-1].split(" in ")[0]
    rerun = measure([OURS, "run", "semantic"], runs=5, codes=(0, 1))
    shutil.unpack_archive("all.zip", "outputs")
    scoring = [OURS, "run", "semantic", "--outputs", "outputs", "--no-cache"]
    scored = measure(scoring, runs=7, codes=(0, 1))

    Path("serial").mkdir()
    calls = []
    for model in sorted(Path("semantic").glob("*/[0-9][0-9][0-9][0-9][0-9]-sbml-l?v?.xml")):
        arguments = f"semantic {model.parent.name} serial {model.stem[-3]} {model.stem[-1]}"
        calls.append(
            subprocess.list2cmdline([sys.executable, "roadrunner_worker.py"]) + f" {arguments}"
        )
    write("serial.sh", "\n".join([*calls, "true"]))
    serial = measure(["sh", "serial.sh"], runs=0)
    row(f"SBML suite with workers ({tally})", workers, "a process per case", serial)
    row("SBML suite again, cached", rerun, "a process per case", serial)
    row("SBML: compile and score all outputs", scored, "Java, on another machine", Cost(1.46))
