"""The checks of crystal structures, beside gemmi merely reading them."""

from __future__ import annotations

import random
import sys

from inputs import case, suite, write
from measure import OURS, SHARED, measure, printed, row

READ_ALL = """
import gemmi, glob
for path in glob.glob("cifs/*.cif"):
    gemmi.read_small_structure(path)
"""


def structures() -> None:
    texts = [path.read_text() for path in sorted(SHARED.glob("structures/sound/*.cif"))]
    for n in range(10_000):
        # No two are equal, so that none is checked for another.
        write(f"cifs/{n}.cif", f"{texts[n % len(texts)]}# {n}\n")
    matrix = '    matrix: {cif: {files: "cifs/*.cif"}}\n'
    valid = case("a", "${{ matrix.cif }}", "      - {result_type: structure_valid}\n")
    suite("a.yaml", "builtin", [valid + matrix])
    ours = measure([OURS, "run", "a.yaml", "--no-cache"], runs=7)
    assert "10000 passed" in printed()
    theirs = measure([sys.executable, "-c", READ_ALL], runs=7)
    row("`structure_valid`: 10,000 real structures", ours, "gemmi's Python reading them", theirs)

    compare = "      - {result_type: structure_compare, reference: A.cif}\n"
    suite("b.yaml", "builtin", [case("a", "B.cif", compare)])
    costs = []
    for atoms in (10_000, 1000):
        for prefix in "AB":
            write(f"{prefix}.cif", scattered(atoms, prefix))
        costs.append(measure([OURS, "run", "b.yaml", "--no-cache"]))
    row("Pairing 10,000 atoms by position", costs[0], "1,000 atoms", costs[1], slowdown=True)


def scattered(atoms: int, prefix: str) -> str:
    """The same atoms for any prefix, in another order and under other labels."""
    rng, edge = random.Random(5), (72 * atoms) ** (1 / 3)
    sites = [f"C {rng.random():.5f} {rng.random():.5f} {rng.random():.5f}" for _ in range(atoms)]
    random.Random(prefix).shuffle(sites)
    lines = ["data_x", *(f"_cell.length_{axis} {edge:.3f}" for axis in "abc")]
    lines += [f"_cell.angle_{angle} 90" for angle in ("alpha", "beta", "gamma")]
    lines += ["loop_ _space_group_symop.operation_xyz"]
    lines += ["x,y,z", "-x,y+1/2,-z+1/2", "-x,-y,-z", "x,-y+1/2,z+1/2"]
    names = ["label", "type_symbol", "fract_x", "fract_y", "fract_z"]
    lines += ["loop_", *(f"_atom_site.{name}" for name in names)]
    return "\n".join(lines + [f"{prefix}{n} {site}" for n, site in enumerate(sites)]) + "\n"
