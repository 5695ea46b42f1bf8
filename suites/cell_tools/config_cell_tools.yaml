name: Cell tools
slug: cell_tools
version: "1.0"
description: Adds the cell volume or the density to a CIF. Needs only sh and awk.
qcrbox_yaml_spec_version: "0.1"

commands:
  - name: volume
    implemented_as: cli_command
    call_pattern: awk -v task=volume -f ../cell_tools.awk {input_cif} > {output_cif}
    parameters:
      - {name: input_cif, dtype: QCrBox.cif_data_file, description: A CIF with a unit cell}
    outputs:
      - {name: output_cif, dtype: QCrBox.output_cif}

  - name: density
    implemented_as: cli_command
    call_pattern: awk -v task=density -f ../cell_tools.awk {input_cif} > {output_cif}
    parameters:
      - {name: input_cif, dtype: QCrBox.cif_data_file, description: "A CIF with a volume, Z and a formula weight"}
    outputs:
      - {name: output_cif, dtype: QCrBox.output_cif}
