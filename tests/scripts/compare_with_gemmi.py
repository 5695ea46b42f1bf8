"""Usage: compare_with_gemmi.py COUNT

Generates seeded CIF 1.1 files, some of them broken, and compares `qcrbox-suite query` with gemmi.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

from gemmi import cif

BARE = ["1.25(3)", "-0.5", "O5'", "1_555", "a#b", "x;y", "loopy", "kFc[1+x]", "?", ".", "C" * 70]
QUOTED = ["'it's'", '"a b"', "''", "'_name'", "'#'", '"loop_"', "'a\"b'"]
FIELDS = ["\n;\nloop_\n_inner 1\n ;\n;\n", "\n;one line\n;\n", "\n;\n# data_x\n;\n"]
BLANKS = [" ", " ", "  ", "\t", "\n", " # _remark 'x\n"]
BREAKAGES = [
    "\n_lonely\n_next 1\n",
    "\n_q 'open\n",
    "\nloop_ _u _v 1 2 3\n",
    "\n_n0_0 1\n",
    "\n_t\n;",
]


def generate(rng):
    def value():
        return rng.choice(rng.choices([BARE, QUOTED, FIELDS], [20, 3, 1])[0]) + rng.choice(BLANKS)

    text = "data_generated\n"
    for table in range(rng.randint(1, 3)):
        names = [f"_n{table}_{column}" for column in range(rng.randint(1, 3))]
        if rng.random() < 0.3:
            text += "".join(f"\n{name} {value()}" for name in names)
        else:
            values = (value() for _ in range(len(names) * rng.choice([1, 7, 900])))
            text += "\nloop_\n" + "\n".join(names) + "\n" + "".join(values)
    return text + (rng.choice(BREAKAGES) if rng.random() < 0.2 else "")


def query(*names):
    command = ["qcrbox-suite", "query", "generated.cif", *names, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout or "null")


for seed in range(int(sys.argv[1])):
    Path("generated.cif").write_text(generate(random.Random(seed)))
    try:
        block = cif.read_file("generated.cif").sole_block()
    except (ValueError, RuntimeError):
        assert query() is None, f"seed {seed}: only gemmi refuses it"
        continue
    names = [name for item in block for name in (item.loop.tags if item.loop else item.pair[:1])]
    assert query() == names, f"seed {seed}"
    for name in names:
        theirs = [
            raw if cif.is_null(raw) else cif.as_string(raw) for raw in block.find_values(name)
        ]
        assert query(name) == theirs, f"seed {seed}: {name}"
print(sys.argv[1], "files agree")
