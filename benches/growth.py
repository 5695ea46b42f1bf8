"""Each kind of large input, at its size and at ten times that."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

import inputs
from inputs import STATUS, case, check, suite, write
from measure import OURS, Cost, measure, once


def one_file(scale: int) -> Cost:
    inputs.many_cases(1, 5_000 * scale, 100)
    return measure([OURS, "compile"], runs=3)


def many_files(scale: int) -> Cost:
    inputs.many_cases(100 * scale, 100, 1000 * scale)
    return measure([OURS, "compile"], runs=3)


def findings(scale: int) -> Cost:
    write("in.cif", "data_x")
    slips = [check("presnt", "_a"), check("present", "a"), check("present", "_a", alow_unknown=1)]
    cases = (case(str(n), "in.cif", slips[n % 3]) for n in range(10_000 * scale))
    suite("a.yaml", "builtin", cases)
    return measure([OURS, "validate", "a.yaml"], runs=3, codes=[2])


def macromolecule(scale: int) -> Cost:
    write("a.cif", inputs.macromolecule(100_000 * scale))
    return measure([OURS, "query", "a.cif", "_atom_site.x", "--where=_atom_site.id=99999"], runs=5)


def text_fields(scale: int) -> Cost:
    write("a.cif", inputs.text_fields(20_000 * scale))
    return measure([OURS, "query", "a.cif", "_note.text", "--where=_note.id=19999"], runs=5)


def comparison(scale: int) -> Cost:
    write("reference.cif", inputs.reflections(range(100_000 * scale)))
    write("output.cif", inputs.reflections(reversed(range(100_000 * scale)), noise=0.01))
    compare = (
        "      - {result_type: cif_compare, reference: reference.cif, allowed_deviation: 0.02}\n"
    )
    suite("a.yaml", "builtin", [case("a", "output.cif", compare)])
    return measure([OURS, "run", "a.yaml", "--no-cache"], runs=3)


def html(scale: int) -> Cost:
    write("in.cif", inputs.reflections(range(9)))
    checks = [STATUS + check("at_most", "_cell.length_a", max_value=limit) for limit in (9, 11)]
    cases = (case(str(n), "in.cif", checks[n % 10 > 0]) for n in range(10_000 * scale))
    suite("a.yaml", "builtin", cases)
    once([OURS, "compile", "a.yaml"], [0])
    return measure([OURS, "execute", "--no-cache", "--html", "a.html"], runs=3, codes=[1])


def instant(scale: int) -> Cost:
    checks = STATUS + check("at_most", "_cell.length_a", max_value=11)
    for file in range(10 * scale):
        numbers = range(file * 1000, file * 1000 + 1000)
        for number in numbers:
            write(f"suites/{file}/{number}.cif", f"data_x\n_cell.length_a 10.{number}\n")
        cases = (case(str(number), f"{file}/{number}.cif", checks) for number in numbers)
        suite(f"suites/{file}.yaml", "builtin", cases)
    once([OURS, "compile"], [0])
    return measure([OURS, "execute", "--cache-dir", f"empty-{scale}"], runs=0)


def matrix(count: int, rows: int) -> Cost:
    body = inputs.reflections(range(rows))
    for number in range(count):
        write(f"in/{number}.cif", f"{body}_number {number}\n")
    each = case("a", "${{ matrix.cif }}", check("present", "_cell.length_a"))
    suite("a.yaml", "builtin", [each + "    matrix: {cif: {files: in/*.cif}}\n"])
    return measure([OURS, "run", "a.yaml", "--no-cache"], runs=1)


WORK: dict[str, Callable[[int], Cost]] = {
    "`compile`: one file of 5,000 cases": one_file,
    "`compile`: 100 files, 1,000 inputs": many_files,
    "`validate`: 10,000 findings": findings,
    "`query`: 100,000 atoms like mmCIF": macromolecule,
    "`query`: 20,000 text fields": text_fields,
    "`cif_compare`: 100,000 reflections, reordered": comparison,
    "`execute --html`: 10,000 cases, a tenth failing": html,
    "`execute`: 10,000 instant cases, none cached": instant,
    "`run`: a matrix of 10,000 CIFs of 9 KB, then of 90 KB": lambda n: matrix(10_000, 200 * n),
}


def at_ten_times() -> None:
    print("\n| Work | Time | Memory | At 10x | Memory | Growth |\n" + "|---" * 6 + "|")
    root = Path.cwd()
    for number, (work, run) in enumerate(WORK.items()):
        (root / str(number)).mkdir()
        os.chdir(root / str(number))
        small, large = run(1), run(10)
        growth = f"{large.seconds / small.seconds:.1f}x"
        print(f"| {work} | {small.cells()} | {large.cells()} | {growth} |", flush=True)
