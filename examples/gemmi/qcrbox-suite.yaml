applications:
  cell_tools: {spec: ../../suites/cell_tools/config_cell_tools.yaml, backend: local}
  gemmi: {spec: config_gemmi.yaml, backend: local}
