slug: tool
version: "1"
commands:
  - name: mark
    implemented_as: cli_command
    call_pattern: ( cat {input_cif}; echo _mark {text} ) > {out}; echo {count} {ratio} {flag} | tee {log}
    parameters:
      - {name: input_cif, dtype: QCrBox.cif_data_file}
      - {name: text, dtype: str}
      - {name: count, dtype: int}
      - {name: ratio, dtype: float}
      - {name: flag, dtype: bool}
    outputs:
      - {name: out, dtype: QCrBox.output_cif}
      - {name: log, dtype: QCrBox.output_text}
  - name: refuse
    implemented_as: cli_command
    call_pattern: echo refused >&2; exit 4
    parameters: [{name: input_cif, dtype: QCrBox.cif_data_file}]
