# The variants that ../../suites/all.yaml lacks.
application_slug: tool
application_version: "1"
x-input: &input {name: input_cif, type: internal_file, value: "data_a\n_a 1.5(2)\n_b ?\n"}
test_cases:
  - name: a float, quoted text and no cache
    command_name: mark
    cache: false
    input_parameters:
      - *input
      - {name: text, value: "7"}
      - {name: count, value: 3}
      - {name: ratio, type: float, value: 0.25}
      - {name: flag, value: yes}
    expected_results:
      - {result_type: cif_value, cif_entry_name: _b, test_type: present, allow_unknown: true}
      - {result_type: cif_value, cif_entry_name: _a, test_type: within, min_value: -.inf, max_value: .inf}
      - {result_type: text, source: stdout, test_type: contain, expected_value: 3 0.25 True}
  - name: a warning never comes
    description: It fails.
    command_name: refuse
    input_parameters: [*input]
    expected_results: [{result_type: status, expected: warning}]
  - name: blocked by its step
    manual_precondition: a licence
    setup: [{id: first, command_name: refuse, input_parameters: [*input]}]
    command_name: refuse
    input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]
    expected_results: [{result_type: status, expected: failed}]
  - name: out of time
    command_name: refuse
    timeout_seconds: 0.000000001
    input_parameters: [{name: input_cif, type: internal_file, value: data_late}]
    expected_results: [{result_type: status, expected: failed}]
