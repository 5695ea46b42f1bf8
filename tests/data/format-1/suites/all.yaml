# Uses every kind of argument, source and check that a plan of format 1 can hold.
application_slug: tool
application_version: "1"
setup:
  - &marking
    id: marked
    command_name: mark
    input_parameters: &inputs
      - {name: input_cif, type: external_file, value: a.cif}
      - {name: text, type: str, value: seen}
      - {name: count, type: int, value: 3}
      - {name: ratio, value: 0.50}
      - {name: flag, type: bool, value: true}
test_cases:
  - name: every check
    description: All of them pass.
    manual_precondition: [a shell]
    command_name: mark
    input_parameters: *inputs
    expected_results:
      - {result_type: status, expected: successful}
      - {result_type: cif_value, cif_entry_name: _mark, test_type: match, expected_value: "seen", data_block: a, output: out}
      - {result_type: cif_value, cif_entry_name: _mark, test_type: non-match, forbidden_value: 1}
      - {result_type: cif_value, cif_entry_name: _mark, test_type: contain, expected_value: ee}
      - {result_type: cif_value, cif_entry_name: _mark, test_type: regex, pattern: ^s}
      - {result_type: cif_value, cif_entry_name: _gone, test_type: missing}
      - {result_type: cif_value, cif_entry_name: _cell.a, test_type: within, expected_value: 10.24, allowed_su: 2}
      - {result_type: cif_loop_value, cif_entry_name: _atom.x, test_type: present, row_lookup: [{row_entry_name: _atom.label, row_entry_value: O1}]}
      - {result_type: cif_loop_value, cif_entry_name: _atom.x, test_type: at_most, max_value: 0.5, rows: all}
      - {result_type: cif_loop_value, cif_entry_name: _atom.x, test_type: at_least, min_value: 0.5, rows: any}
      - {result_type: cif_loop_value, cif_entry_name: _atom.x, test_type: row_count, expected_value: 2}
      - {result_type: cif_compare, reference: a.cif, entries: [_*], ignore: [_mark], allowed_deviation: 0, relative_deviation: 0, allowed_su: 1}
      - {result_type: text, source: stdout, test_type: match, expected_value: 3 0.5 True}
      - {result_type: text, output: log, test_type: regex, pattern: "True"}
  - name: a chain that fails as it should
    command_name: refuse
    timeout_seconds: 30
    input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.marked.outputs.out }}"}]
    expected_results:
      - {result_type: status, expected: failed}
      - {result_type: text, source: stderr, test_type: contain, expected_value: refused}
      - {result_type: text, source: error, test_type: contain, expected_value: "4"}
  - name: two checks that fail
    command_name: mark
    input_parameters: *inputs
    expected_results:
      - {result_type: cif_value, cif_entry_name: _cell.a, test_type: within, min_value: 1, max_value: 2}
      - {result_type: cif_compare, reference: a.cif}
