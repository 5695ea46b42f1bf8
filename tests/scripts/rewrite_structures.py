"""Rewrites and damages real structures with gemmi, and writes suites that compare the results.

Usage: rewrite_structures.py FOLDER. In the current folder, every case of `equal.yaml` and of
`confirmed.yaml` must then pass, and every case of `different.yaml` must fail.
"""

import json
import math
import random
import re
import sys
from pathlib import Path

import gemmi

RANDOM = random.Random(17)
PAIRS = ["11", "22", "33", "12", "13", "23"]
CELL = [f"_cell_length_{axis}" for axis in "abc"]
CELL += [f"_cell_angle_{angle}" for angle in ("alpha", "beta", "gamma")]
XYZ = [f"_atom_site_fract_{axis}" for axis in "xyz"]
TENSOR = [f"_atom_site_aniso_u_{pair}" for pair in PAIRS]
LABEL, TENSOR_LABEL, TYPE = "_atom_site_label", "_atom_site_aniso_label", "_atom_site_type_symbol"
OPERATOR = "_space_group_symop_operation_xyz"
U_ISO, OCCUPANCY = "_atom_site_u_iso_or_equiv", "_atom_site_occupancy"
number = gemmi.cif.as_number


class Unfit(Exception):
    """This structure cannot be changed in this way."""


class Model:
    """The cell, and the rows of the operators, sites and tensors, under old names."""

    def __init__(self, path):
        block = gemmi.cif.read(str(path))[0]
        columns = {}
        for item in block:
            for tag in [item.pair[0]] if item.pair else item.loop.tags if item.loop else []:
                name = tag.lower().replace(".", "_").replace("_symmetry_equiv_pos_as_xyz", OPERATOR)
                columns[name] = list(block.find_values(tag))

        def rows(names):
            names = [name for name in names if name in columns]
            return [dict(zip(names, row)) for row in zip(*(columns[name] for name in names))]

        self.items = {name: columns[name][0] for name in CELL}
        self.operators = rows([OPERATOR])
        self.sites = rows([LABEL, TYPE, *XYZ, U_ISO, OCCUPANCY])
        self.tensors = [
            row for row in rows([TENSOR_LABEL, *TENSOR]) if row.get(TENSOR[0], "?") not in "?."
        ]
        self.cell = gemmi.UnitCell(*(number(self.items[name]) for name in CELL))
        self.ops = [gemmi.Op(gemmi.cif.as_string(row[OPERATOR])) for row in self.operators]
        self.is_whole = not any("_aniso_b" in name or "_b_iso" in name for name in columns)
        self.is_whole &= all(
            math.isfinite(number(site[name])) for site in self.sites for name in XYZ
        )
        self.before = ""

    def text(self):
        lines = [self.before, "data_rewritten", *(f"{k} {v}" for k, v in self.items.items())]
        for rows in filter(None, [self.operators, self.sites, self.tensors]):
            lines += ["loop_", *rows[0], *(" ".join(row.values()) for row in rows)]
        return "\n".join(lines) + "\n"

    def tensor_of(self, site):
        return next((row for row in self.tensors if row[TENSOR_LABEL] == site[LABEL]), None)

    def turned(self, tensor, op):
        star = self.cell.reciprocal().parameters
        turn = [[op.rot[i][j] / op.DEN * star[j] / star[i] for j in range(3)] for i in range(3)]
        u = gemmi.SMat33d(*(number(tensor[name]) for name in TENSOR))
        return u.transformed_by(gemmi.Mat33(turn)).elements_pdb()

    def move_to_mate(self, site, op, turns=True):
        moved = op.apply_to_xyz([number(site[name]) for name in XYZ])
        site.update({name: f"{x + RANDOM.randint(-2, 2):.6f}" for name, x in zip(XYZ, moved)})
        if turns and (tensor := self.tensor_of(site)):
            tensor.update({name: f"{u:.6f}" for name, u in zip(TENSOR, self.turned(tensor, op))})


def pick(rows):
    if not rows:
        raise Unfit
    return RANDOM.choice(rows)


def add(row, name, amount):
    row[name] = f"{number(row[name]) + amount:.6f}"


def unified(model):
    def split(row):
        for name, value in list(row.items()):
            del row[name]
            name = re.sub("^(_cell|_atom_site_aniso|_atom_site|_space_group_symop)_", r"\1.", name)
            row[name] = value
            if re.search("fract|u_|occ|cell", name):
                parts = re.fullmatch(r"(-?\d*\.?(\d*))\((\d+)\)", value)
                row[name] = repr(float(parts[1])) if parts else value
                row[name + "_su"] = repr(float(f"{parts[3]}e-{len(parts[2])}")) if parts else "0"

    for row in [model.items, *model.operators, *model.sites, *model.tensors]:
        split(row)


def reordered(model):
    for rows in (model.operators, model.sites, model.tensors):
        RANDOM.shuffle(rows)


def respelt(model):
    for row, op in zip(model.operators, model.ops):
        row[OPERATOR] = "'" + op.translated([24, 0, -24]).triplet().upper().replace(",", ", ") + "'"


def mates(model):
    for site in model.sites:
        model.move_to_mate(site, pick(model.ops))


def relabelled(model):
    if TYPE not in model.sites[0]:
        raise Unfit
    mates(model)
    for index, site in enumerate(model.sites):
        (model.tensor_of(site) or {})[TENSOR_LABEL] = site[LABEL] = f"new{index}"
    reordered(model)


def as_b(model):
    for row in model.sites + model.tensors:
        for name in [name for name in row if "_u_" in name]:
            b = number(row.pop(name)) * 8 * math.pi**2
            row[name.replace("_u_", "_b_")] = f"{b:.3f}" if math.isfinite(b) else "?"


def global_block(model):
    model.before = "data_global _journal_year 2000 _cell_length_a ?"


def moved(model):
    # With this many digits, the shift is beyond any rounding.
    add(
        pick([site for site in model.sites if "(" in site[XYZ[0]][-3:] and len(site[XYZ[0]]) > 8]),
        XYZ[0],
        0.003,
    )


def lost(model):
    site = pick(model.sites)
    model.tensors = [row for row in model.tensors if row is not model.tensor_of(site)]
    model.sites.remove(site)


def added(model):
    model.sites.append({**pick(model.sites), LABEL: "extra"})


def other_element(model):
    pick([site for site in model.sites if TYPE in site])[TYPE] = "Es"


def other_occupancy(model):
    add(
        pick([site for site in model.sites if site.get(OCCUPANCY, "?")[0] in "01"]), OCCUPANCY, -0.2
    )


def other_cell(model):
    add(model.items, pick(CELL), 0.2)


def other_group(model):
    model.operators.remove(pick(model.operators[1:]))


def other_tensor(model):
    add(pick(model.tensors), pick(TENSOR), 0.02)


def lost_tensor(model):
    model.tensors.remove(pick(model.tensors))


def not_turned(model):
    def shows(site, op):
        tensor = model.tensor_of(site)
        is_general = not model.cell.is_special_position(
            gemmi.Fractional(*(number(site[name]) for name in XYZ)), 0.3
        )
        pairs = zip(TENSOR, model.turned(tensor, op)) if tensor and is_general else []
        return any(abs(number(tensor[name]) - u) > 0.012 for name, u in pairs)

    give_symmetry(model)
    model.move_to_mate(
        *pick([(s, op) for s in model.sites for op in model.ops if shows(s, op)]), turns=False
    )


def give_symmetry(model):
    structure = gemmi.SmallStructure()
    structure.cell, structure.symops = model.cell, [op.triplet() for op in model.ops]
    structure.determine_and_set_spacegroup("S")
    model.cell = structure.cell


def mirrored(model):
    if len(model.sites) < 8 or any(op.det_rot() < 0 for op in model.ops):
        raise Unfit
    for site in model.sites:
        model.move_to_mate(site, gemmi.Op("-x,-y,-z"))


def case(name, path, checks):
    parameter = {"name": "input_cif", "type": "external_file", "value": path}
    return {
        "name": name,
        "command_name": "read_cif",
        "input_parameters": [parameter],
        "expected_results": checks,
    }


def confirmed(path):
    """With many digits, we must find gemmi's volume, U_eq and distances to the last of them."""
    model, checks = Model(path), []
    for row in [model.items, *model.tensors]:
        row.update({name: f"{number(row[name]):.9f}" for name in row if name != TENSOR_LABEL})
    model.items["_cell_volume"] = f"{model.cell.volume:.5f}"
    for site in model.sites:
        if U_ISO in site and (tensor := model.tensor_of(site)):
            u = gemmi.SMat33d(*(number(tensor[name]) for name in TENSOR))
            site[U_ISO] = f"{model.cell.calculate_u_eq(u):.8f}"
    for count, measure in [
        (2, gemmi.Position.dist),
        (3, gemmi.calculate_angle),
        (4, gemmi.calculate_dihedral),
    ]:
        atoms = [
            (site, pick(model.ops))
            for site in RANDOM.sample(model.sites, min(count, len(model.sites)))
        ]
        fractional = [op.apply_to_xyz([number(site[name]) for name in XYZ]) for site, op in atoms]
        if len(model.sites) >= 8:
            value = measure(
                *(model.cell.orthogonalize(gemmi.Fractional(*xyz)) for xyz in fractional)
            )
            names = [f"{gemmi.cif.as_string(site[LABEL])} {op.triplet()}" for site, op in atoms]
            middle, deviation = (value, 1e-5) if count == 2 else (math.degrees(value), 1e-3)
            test = {"test_type": "within", "expected_value": middle, "allowed_deviation": deviation}
            checks.append({"result_type": "geometry", "atoms": names, **test})
    Path(f"{path.stem}-confirmed.cif").write_text(model.text())
    return case(
        path.stem, f"{path.stem}-confirmed.cif", [{"result_type": "structure_valid"}, *checks]
    )


HARMLESS = [unified, reordered, respelt, mates, relabelled, as_b, global_block]
HARMFUL = [moved, lost, added, other_element, other_occupancy, other_cell, other_group]
HARMFUL += [other_tensor, lost_tensor, not_turned, mirrored]
suites = {"equal": [], "different": [], "confirmed": []}
for path in sorted(Path(sys.argv[1]).glob("*.cif")):
    if not Model(path).is_whole:
        continue
    Path(path.name).write_bytes(path.read_bytes())
    suites["confirmed"].append(confirmed(path))
    for change in HARMLESS + HARMFUL:
        model, name = Model(path), f"{path.stem}-{change.__name__}"
        try:
            change(model)
        except Unfit:
            continue
        Path(f"{name}.cif").write_text(model.text())
        checks = [{"result_type": "structure_compare", "reference": path.name}]
        suites["equal" if change in HARMLESS else "different"].append(
            case(name, f"{name}.cif", checks)
        )
for name, cases in suites.items():
    suite = {"application_slug": "builtin", "application_version": "1", "test_cases": cases}
    Path(f"{name}.yaml").write_text(json.dumps(suite, indent=1))
