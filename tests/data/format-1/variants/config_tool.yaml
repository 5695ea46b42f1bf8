# Programs are spelt as variables, so that the identity holds no file of one machine.
slug: tool
version: "1"
commands:
  - name: mark
    implemented_as: cli_command
    call_pattern: ( ${{C:-cat}} {input_cif}; ${{E:-echo}} _mark {text} ) > {out}; ${{E:-echo}} {count} {ratio} {flag} | ${{T:-tee}} {log}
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
    call_pattern: ${{E:-echo}} refused >&2; exit 4
    parameters: [{name: input_cif, dtype: QCrBox.cif_data_file}]
