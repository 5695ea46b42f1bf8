# Copies a one-block CIF and appends its cell volume or its density.

{ print }

/^_/ && NF == 2 { item[tolower($1)] = $2 }

function number(name) {
    if (!(name in item)) {
        print "the input has no " name | "cat >&2"
        exit 1
    }
    return item[name] + 0  # drops an uncertainty in brackets
}

function cosine(name) { return cos(number(name) * atan2(0, -1) / 180) }

END {
    if (task == "volume") {
        a = cosine("_cell.angle_alpha"); b = cosine("_cell.angle_beta"); c = cosine("_cell.angle_gamma")
        box = number("_cell.length_a") * number("_cell.length_b") * number("_cell.length_c")
        printf "_cell.volume %.3f\n", box * sqrt(1 - a * a - b * b - c * c + 2 * a * b * c)
    } else {
        # One dalton per cubic angstrom is 1.66054 g/cm3.
        mass = number("_cell.formula_units_z") * number("_chemical_formula.weight")
        printf "_exptl_crystal.density_diffrn %.3f\n", 1.66054 * mass / number("_cell.volume")
    }
}
