"""Prints the space group that gemmi makes of a CIF's operators, and fails if they form none."""

import sys

import gemmi

block = gemmi.cif.read(sys.argv[1]).sole_block()
triplets = block.find_values("_space_group_symop.operation_xyz")
operators = [gemmi.Op(gemmi.cif.as_string(triplet)) for triplet in triplets]
group = gemmi.find_spacegroup_by_ops(gemmi.GroupOps(operators))
if not group:
    sys.exit("these operators form no space group")
print(group.hm)
