# yaml-language-server: $schema=../docs/suite.schema.json
application_slug: builtin
application_version: "1"
description: One case for each file, with checks on whole columns.

test_cases:
  - name: atoms lie in the cell
    matrix:
      cif: {files: cifs/*.cif}
    command_name: read_cif
    input_parameters:
      - {name: input_cif, type: external_file, value: "${{ matrix.cif }}"}
    expected_results:
      - result_type: cif_loop_value
        test_type: within
        cif_entry_name: _atom_site.fract_x
        rows: all
        min_value: 0
        max_value: 1
      - result_type: cif_loop_value
        test_type: row_count
        cif_entry_name: _atom_site.label
        min_value: 2
