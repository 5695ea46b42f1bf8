# Runs the example application in suites/ on this machine.
applications:
  cell_tools:
    spec: suites/cell_tools/config_cell_tools.yaml
    backend: local
