use super::*;
use crate::samples::{CHAIN, edited, with_structure};

fn compared(edits: &[(&str, &str)], allowance: &Allowance) -> Comparison {
    with_structure(CHAIN, |reference| {
        with_structure(&edited(edits), |output| compare(reference, output, allowance))
    })
}

fn aspects(edits: &[(&str, &str)], allowance: &Allowance) -> Vec<Aspect> {
    compared(edits, allowance).differences.iter().map(|difference| difference.aspect).collect()
}

#[test]
fn each_allowance_admits_its_own_kind_of_change_up_to_its_limit() {
    type Loosen = fn(&mut Allowance, f64);
    let rows: [(_, _, _, Loosen, _); 7] = [
        ("0.2400(2)", "0.2410(2)", Aspect::Position, |it, by| it.shift = by, 0.01),
        ("0.2400(2)", "0.2410(99)", Aspect::Position, |it, by| it.su = by, 5.0),
        ("0.2100", "0.2200", Aspect::Position, |it, by| it.hydrogen_shift = Some(by), 0.1),
        ("0.0050(7)", "0.0070(7)", Aspect::Displacement, |it, by| it.adp = by, 0.002),
        ("1.0 Uiso", "0.9 Uiso", Aspect::Occupancy, |it, by| it.occupancy = by, 0.1),
        ("a 10.000(1)", "a 10.020(1)", Aspect::Cell, |it, by| it.cell_edge = by, 0.02),
        ("beta 90", "beta 90.5", Aspect::Cell, |it, by| it.cell_angle = by, 0.5),
    ];
    for (from, to, aspect, loosen, needed) in rows {
        for (part, expected) in [(0.9, vec![aspect]), (1.0, vec![])] {
            let mut allowance = Allowance::default();
            loosen(&mut allowance, part * needed);
            assert_eq!(aspects(&[(from, to)], &allowance), expected, "{to}");
        }
    }
}

#[test]
fn an_output_cannot_excuse_itself_by_few_digits_or_by_what_is_no_number() {
    for value in ["0.2(1)", "0.2", "nan", "?"] {
        let loose = Allowance { su: 3.0, ..Allowance::default() };
        assert_eq!(aspects(&[("0.2400(2)", value)], &loose), [Aspect::Position], "{value}");
    }
    assert_eq!(aspects(&[("0.2400(2)", "0.24004(15)")], &Allowance::default()), []);
}

#[test]
fn hydrogens_and_displacements_can_be_left_out() {
    let edits = [("H2 H 0.1000 0.2500 0.2100 1 Uiso 0.031", ""), ("0.0250(5)", "0.09")];
    assert_eq!(aspects(&edits, &Allowance::default()), [Aspect::LostAtom, Aspect::Displacement]);
    let blind =
        Allowance { ignores_hydrogens: true, ignores_displacements: true, ..Allowance::default() };
    assert_eq!(aspects(&edits, &blind), []);
}

#[test]
fn one_cause_of_many_differences_is_named() {
    let diagnosis = |edits: &[(&str, &str)]| {
        compared(edits, &Allowance::default()).diagnosis.unwrap_or_default()
    };
    let shifted = [("O 0.2400", "O 0.7400"), ("C 0.1000", "C 0.6000"), ("H 0.1000", "H 0.6000")];
    assert!(diagnosis(&shifted).contains("another origin"));
    let mirrored =
        [(" 0.1000(2) 0.1000(2) 1 ", " -0.1000(2) 0.1000(2) 1 "), (" 0.2500", " -0.2500")];
    assert!(diagnosis(&mirrored).contains("mirror image"));
    assert!(
        diagnosis(&[("a 10.000(1)", "a 14.142(1)"), ("beta 90", "beta 135")])
            .contains("another cell setting")
    );
    assert_eq!(diagnosis(&[("0.2400", "0.3400")]), "");
}
