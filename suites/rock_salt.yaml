# yaml-language-server: $schema=../docs/suite.schema.json
application_slug: builtin
application_version: "1"
test_cases:
  - name: rock salt is cubic
    command_name: read_cif
    input_parameters:
      - {name: input_cif, type: external_file, value: cifs/rock_salt.cif}
    expected_results:
      - result_type: cif_value
        test_type: within
        cif_entry_name: _cell.length_a
        expected_value: 5.64
        allowed_su: 3
