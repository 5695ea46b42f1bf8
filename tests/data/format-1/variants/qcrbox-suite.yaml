applications:
  tool: {spec: config_tool.yaml, backend: local, fingerprint: {value: fixed}}
