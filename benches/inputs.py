"""Seeded inputs of any size."""

from __future__ import annotations

import random
from collections.abc import Iterable
from pathlib import Path

STATUS = "      - result_type: status\n        expected: successful\n"
HKL = ["_refln.index_h", "_refln.index_k", "_refln.index_l"]


def write(name: str, text: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def check(kind: str, name: str, lookup: dict[str, object] | None = None, **keys: object) -> str:
    lines = [f"- result_type: cif_{'loop_' if lookup else ''}value", f"  test_type: {kind}"]
    lines += [f'  cif_entry_name: "{name}"'] + ["  row_lookup:"] * bool(lookup)
    for key, value in (lookup or {}).items():
        lines += [f'    - row_entry_name: "{key}"', f"      row_entry_value: {value}"]
    lines += [f"  {key}: {value}" for key, value in keys.items()]
    return "".join(f"      {line}\n" for line in lines)


def case(name: str, path: str, checks: str, seconds: float | None = None) -> str:
    """Of the stand-in's `echo`, or of `read_cif` where there are no `seconds`."""
    command = "read_cif" if seconds is None else "echo"
    text = f'  - name: "{name}"\n    command_name: {command}\n    input_parameters:\n'
    text += f'      - name: input_cif\n        type: external_file\n        value: "{path}"\n'
    if seconds is not None:
        text += f"      - name: seconds\n        type: float\n        value: {seconds:.9f}\n"
    return f"{text}    expected_results:\n{checks}"


def suite(name: str, slug: str, cases: Iterable[str]) -> None:
    header = f'application_slug: {slug}\napplication_version: "1"\ntest_cases:\n'
    write(name, header + "".join(cases))


def miller(row: int) -> tuple[int, int, int]:
    return row // 10201 - 60, row // 101 % 101 - 50, row % 101 - 50


def reflections(rows: Iterable[int], noise: float = 0.0) -> str:
    def line(row: int) -> str:
        indices = "".join(f"{index:4}" for index in miller(row))
        f = row * 7919 % 100_000 / 10
        return f"{indices} {f + noise:10.2f} {f * 0.97:10.2f} {f**0.5:7.2f} o\n"

    columns = [*HKL, "_refln.f_meas", "_refln.f_calc", "_refln.f_sigma", "_refln.status"]
    head = "data_x\n_cell.length_a 10.234(3)\n_chemical.name_common 'an epoxide'\nloop_\n"
    return head + "\n".join(columns) + "\n" + "".join(map(line, rows))


def many_cases(files: int, cases_per_file: int, inputs: int, applications: int = 20) -> None:
    """Cases of five checks, each a different action, on inputs of 17 KB."""
    for number in range(inputs):
        write(f"suites/in/{number}.cif", reflections([*range(9), *range(9 + number, 380 + number)]))
    checks = (
        STATUS
        + check("within", "_cell.length_a", expected_value=10.234, allowed_deviation=0.001)
        + check("contain", "_chemical.name_common", expected_value='"epoxide"')
        + check("missing", "_refine_ls.extinction_coef")
        + check("match", "_refln.status", dict(zip(HKL, miller(3))), expected_value='"o"')
    )
    for file in range(files):
        numbers = range(file * cases_per_file, (file + 1) * cases_per_file)
        cases = (case(f"case {n}", f"in/{n % inputs}.cif", checks, n * 1e-9) for n in numbers)
        suite(f"suites/s{file:03}.yaml", f"app{file % applications}", cases)


def macromolecule(atoms: int) -> str:
    """As mmCIF has it: wide rows, placeholders, and quoted atom names."""
    rng = random.Random(1)
    names = ["N", "CA", "C", "O", "CB", '"O5\'"', '"C3\'"']
    columns = ["group", "id", "type", "atom", "alt", "comp", "asym", "seq", "ins"]
    columns += ["x", "y", "z", "occupancy", "b", "charge", "model"]

    def line(atom: int) -> str:
        x, y, z = (f"{rng.uniform(-99, 99):8.3f}" for _ in range(3))
        label = f"ATOM {atom:<7} C {rng.choice(names):6} . LEU A {atom // 8:<6}"
        return f"{label} ? {x} {y} {z} 1.00 23.45 ? 1\n"

    head = "data_x\nloop_\n" + "".join(f"_atom_site.{column}\n" for column in columns)
    return head + "".join(map(line, range(atoms)))


def text_fields(count: int) -> str:
    field = "\n;\n" + "TITL an embedded instruction file; with data_ and loop_ in it\n" * 8 + ";\n"
    return "data_x\nloop_ _note.id _note.text\n" + "".join(f"{n}{field}" for n in range(count))
