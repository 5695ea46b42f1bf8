"""The two commands of QCrBox's qcrboxtools spec, as thin calls into the real library."""

from qcrboxtools.cif import cif2cif, merge
from qcrboxtools.cif import iso2aniso as adps


def iso2aniso(input_cif, select_elements, output_cif_name):
    elements = [symbol for symbol in select_elements.split(",") if symbol]
    adps.cif_iso2aniso(input_cif, "0", output_cif_name, select_elements=elements or None)
    return output_cif_name


def replace_structure_from_cif(input_cif, structure_cif, output_cif_name):
    cif2cif.cif_file_to_unified(structure_cif, "unified.cif")
    merge.replace_structure_from_cif(input_cif, 0, "unified.cif", 0, output_cif_name)
    return output_cif_name
