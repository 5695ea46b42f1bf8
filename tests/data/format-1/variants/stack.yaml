application_slug: demo
application_version: "1"
x-first: &first {name: input_cif, type: internal_file, value: "data_x\n_x.y 1\n"}
x-second: &second {name: other_cif, type: internal_file, value: "data_x\n_x.y 2\n"}
test_cases:
  - name: an output
    command_name: echo
    input_parameters: [*first]
    expected_results: [{result_type: cif_value, test_type: match, cif_entry_name: _x.y, expected_value: 1}]
  - name: two files
    command_name: pair
    input_parameters: [*first, *second]
    expected_results: [{result_type: status, expected: successful}]
  - name: no output
    command_name: silent
    expected_results: [{result_type: status, expected: successful}]
  - name: a failure
    command_name: crash
    expected_results: [{result_type: status, expected: failed}]
