application_slug: cell_tools
application_version: "1.0"
test_cases:
  - name: the result keeps its space group
    command_name: volume
    input_parameters:
      - {name: input_cif, type: external_file, value: ../../suites/cifs/quartz.cif}
    expected_results:
      - result_type: command
        application_slug: gemmi
        application_version: "1"
        command_name: find_space_group
        input_parameters:
          - {name: input_cif, type: step_output, value: "${{ case.output }}"}
        expected_results:
          - {result_type: text, source: stdout, test_type: contain, expected_value: P 32 2 1}
