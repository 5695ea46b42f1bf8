# yaml-language-server: $schema=../../docs/suite.schema.json
application_slug: cell_tools
application_version: "1.0"
description: A matrix, a chain, a comparison and an expected failure, on a real local program.

env:
  tolerance: 0.01

test_cases:
  - name: volume of ${{ matrix.crystal.file }}
    matrix:
      crystal:
        - {file: rock_salt, volume: 179.43}
        - {file: quartz, volume: 113.01}
        - {file: urea, volume: 145.06}
    command_name: volume
    input_parameters:
      - {name: input_cif, type: external_file, value: "../cifs/${{ matrix.crystal.file }}.cif"}
    expected_results:
      - result_type: cif_value
        test_type: within
        cif_entry_name: _cell.volume
        expected_value: ${{ matrix.crystal.volume }}
        allowed_deviation: ${{ env.tolerance }}

  # The step equals one of the cases above, so it runs once for both.
  - name: density after volume
    setup:
      - id: cell
        command_name: volume
        input_parameters:
          - &quartz {name: input_cif, type: external_file, value: ../cifs/quartz.cif}
    command_name: density
    input_parameters:
      - {name: input_cif, type: step_output, value: "${{ setup.cell.output }}"}
    expected_results:
      - result_type: cif_value
        test_type: within
        cif_entry_name: _exptl_crystal.density_diffrn
        min_value: 2.64
        max_value: 2.66
      - result_type: cif_compare
        reference: ../cifs/quartz.cif
        entries: [_cell.length_*, _cell.angle_*, _atom_site.*]

  - name: density needs a volume
    command_name: density
    input_parameters: [*quartz]
    expected_results:
      - {result_type: status, expected: failed}
      - {result_type: text, source: stderr, test_type: contain, expected_value: _cell.volume}
