//! What makes a structure sound. A rule about an optional item holds where that is absent.

mod adp_positive;
mod angles;
mod atom_labels;
mod bonds;
mod cell;
mod density;
mod formula;
mod occupancy;
mod symmetry;
mod u_equiv;

use crate::Structure;

pub struct Rule {
    pub name: &'static str,
    /// What it asks, and what a breach usually means.
    pub explanation: &'static str,
    /// Many sound structures break it, so a check has to ask for it.
    pub is_optional: bool,
    pub check: fn(&Structure) -> Vec<Breach>,
}

pub struct Breach {
    pub message: String,
    /// The labels of the sites concerned.
    pub atoms: Vec<String>,
}

impl Breach {
    fn new(message: impl ToString) -> Self {
        Breach { message: message.to_string(), atoms: Vec::new() }
    }

    /// A check may ignore the rule `cell`, and must not then pass over the others in silence.
    fn without_cell(has_values: bool) -> Vec<Self> {
        Vec::from_iter(
            has_values.then(|| Breach::new("its values cannot be checked without a cell")),
        )
    }

    fn at(atoms: impl IntoIterator<Item: ToString>, message: String) -> Self {
        Breach { message, atoms: atoms.into_iter().map(|label| label.to_string()).collect() }
    }
}

pub const RULES: [Rule; 10] = [
    cell::RULE,
    symmetry::RULE,
    atom_labels::RULE,
    occupancy::RULE,
    adp_positive::RULE,
    u_equiv::RULE,
    bonds::RULE,
    angles::RULE,
    density::RULE,
    formula::RULE,
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{CHAIN, edited, with_structure};

    const NEED_A_CELL: [&str; 5] = ["cell", "u-equiv", "bonds", "angles", "density"];

    fn broken(text: &str) -> Vec<&'static str> {
        let is_broken = |rule: &&Rule| !with_structure(text, rule.check).is_empty();
        RULES.iter().filter(is_broken).map(|rule| rule.name).collect()
    }

    #[test]
    fn each_fault_breaks_its_rules_and_no_others() {
        assert!(broken(CHAIN).is_empty(), "{:?}", broken(CHAIN));
        for (from, to, rules) in [
            ("_cell_length_b 10.000(1)", "", &NEED_A_CELL[..]),
            ("1000.0(2)", "1002.0(2)", &["cell"]),
            ("1000.0(2)", "2000(999)", &["cell"]),
            ("_cell_length_b", "_space_group_IT_number 4 _cell_length_b", &[]),
            ("_cell_length_b", "_symmetry_Int_Tables_number 11 _cell_length_b", &["symmetry"]),
            ("_cell_length_b", "_space_group_name_H-M_alt C2 _cell_length_b", &["symmetry"]),
            ("0.1000 0.2500 0.2100", "1e20 0.2500 0.2100", &["atom-labels", "formula"]),
            ("gamma 90", "gamma 180", &NEED_A_CELL),
            ("1.400(3)", "2.5(9)", &["bonds"]),
            ("90.0(2)", "40(90)", &["angles"]),
            ("0.0300(5)", "5(9)", &["u-equiv"]),
            ("1.0 Uiso", "-5(9) Uiso", &["occupancy", "formula"]),
            ("-x,y+1/2,-z", "_space_group_name_H-M_alt 'P 1 21 1'", &["symmetry", "formula"]),
            ("-x,y+1/2,-z", "_space_group_name_H-M_alt 'P 1'", &["formula"]),
            ("-x,y+1/2,-z", "-x,y+1/3,-z", &["symmetry"]),
            ("-x,y+1/2,-z", "-x,y+1/2,-z x,y", &["symmetry"]),
            ("H2 H", "C2 H", &["atom-labels"]),
            ("0.1000 0.2500 0.2100", "nan 0.2500 0.2100", &["atom-labels", "formula"]),
            ("0.1000 0.2500 0.2100", "? ? ?", &["atom-labels", "formula"]),
            ("O1 0.0200", "O9 0.0200", &["atom-labels"]),
            ("1.0 Uiso", "1.02 Uiso", &["occupancy"]),
            ("0.031", "-0.031", &["adp-positive"]),
            ("0.0050(7)", "0.0250(7)", &["adp-positive"]),
            ("0.0300(5)", "0.0320(5)", &["u-equiv"]),
            ("1.400(3)", "1.415(3)", &["bonds"]),
            ("1_555", "1_655", &["bonds"]),
            ("1_555", "3_555", &["bonds"]),
            ("90.0(2)", "91.0(2)", &["angles"]),
            ("0.136", "0.272", &["density"]),
            ("C2 H O", "C2 H2 O", &["formula"]),
        ] {
            assert_eq!(broken(&edited(&[(from, to)])), rules, "{to}");
        }
    }

    #[test]
    fn operators_must_fit_the_cell_and_what_is_unknown_breaks_nothing() {
        assert!(broken(&edited(&[("gamma 90", "gamma 91")])).contains(&"symmetry"));
        assert!(
            broken(&edited(&[("1000.0(2)", "?"), ("0.136", "."), ("1.500(3) 1_555", "9 ?")]))
                .is_empty()
        );
    }
}
