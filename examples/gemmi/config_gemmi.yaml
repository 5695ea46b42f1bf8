name: gemmi as a validator
slug: gemmi
version: "1"
commands:
  - name: find_space_group
    implemented_as: cli_command
    call_pattern: python3 ../find_space_group.py {input_cif}
    parameters:
      - {name: input_cif, dtype: QCrBox.cif_data_file}
