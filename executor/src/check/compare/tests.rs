use super::*;
use cif::Document;
use plan::{Deviations, Place, Reference};

fn exactly() -> Comparison {
    Comparison {
        place: Place::default(),
        reference: Reference::Input("input_cif".into()),
        notation: Notation::Exact,
        entries: Vec::new(),
        ignore: Vec::new(),
        deviations: Deviations::default(),
        by_name: Vec::new(),
    }
}

fn within(deviation: &str) -> Comparison {
    Comparison {
        deviations: Deviations { absolute: Some(deviation.into()), ..Deviations::default() },
        ..exactly()
    }
}

/// Empty for a pass.
fn complaint(comparison: &Comparison, reference: &str, output: &str) -> String {
    let files = [reference, output].map(|body| format!("#\\#CIF_2.0\ndata_x\n{body}\n"));
    let [reference, output] =
        files.each_ref().map(|file| Document::parse(file.as_bytes()).unwrap());
    match compare(comparison, &Aliases::default(), [reference.blocks(), output.blocks()], 12) {
        Ok(_) => String::new(),
        Err(Verdict::Failed(failure)) => failure.reason,
        Err(other) => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_rows(comparison: &Comparison, rows: &[(&str, &str, &str)]) {
    for (reference, output, expected) in rows {
        let actual = complaint(comparison, reference, output);
        assert!(
            actual.contains(expected) && actual.is_empty() == expected.is_empty(),
            "{reference} | {output}: {actual}"
        );
    }
}

#[test]
fn an_uncertainty_is_part_of_its_value() {
    assert_rows(
        &exactly(),
        &[
            ("_a 1.0(2)", "_a 1.00(20)", ""),
            ("_a 1.0(2)", "_a 1.0(3)", "got 1.0(3)"),
            ("_a 1.0(2)", "_a 1.00(2)", "got 1.00(2)"),
            ("_a 1.0", "_a 1.0(2)", "got 1.0(2)"),
        ],
    );
    assert_rows(
        &within("5"),
        &[
            ("_a 1.0(2)", "_a 1.1(4)", ""),
            ("_a 1.0(2)", "_a 1.1(1)", ""),
            ("_a 1.0(2)", "_a 1.0(5)", "got 1.0(5)"),
            ("_a 1.0(2)", "_a 1.0(0)", "got 1.0(0)"),
            ("_a 1.0(2)", "_a 1.0", "got 1.0"),
            ("_a 1 _a_su 0.2", "_a 1 _a_su 0.4", ""),
            ("_a 1 _a_su 0.2", "_a 1 _a_su 0.41", "_a_su"),
            ("_a 1 _a_su 0.2", "_a 1 _a_su 0", "_a_su"),
            ("_a 1 _a_su 0.2", "_a 1 _a_su ?", "_a_su"),
        ],
    );
    let ignoring = Comparison { ignore: vec!["*_su".into()], ..exactly() };
    assert_rows(
        &ignoring,
        &[("_a 1.0(2) _b 1 _b_su 2", "_a 1.0 _b 1", ""), ("_a 1.0(2)", "_a 1.1(2)", "got 1.1(2)")],
    );
    assert_rows(
        &Comparison { entries: vec!["_a".into()], ..exactly() },
        &[("_a 1 _a_su 0.2", "_a 1 _a_su 0.3", "_a_su")],
    );
    assert_rows(
        &Comparison { entries: vec!["*_su".into()], ..exactly() },
        &[
            ("_a 1.0(1) _b_su 1", "_a 1.0(9) _b_su 1", "got 1.0(9)"),
            ("_a 1.0 _b_su 1", "_a 1.0(9) _b_su 1", "got 1.0(9)"),
            ("_a 1.0(1) _c 1", "_a 7.0(1) _c 2", ""),
        ],
    );
    assert_rows(&within("5"), &[("_a 1 _a_esd 0.2", "_a 1 _a_esd 0.9", "_a_esd")]);
    assert_rows(&ignoring, &[("_a 1 _a_esd 0.2", "_a 1 _a_esd 0.9", "")]);
}

#[test]
fn only_the_references_uncertainty_widens_the_tolerance() {
    let comparison = Comparison {
        deviations: Deviations { su: Some("3".into()), ..Deviations::default() },
        ignore: vec!["*_su".into()],
        ..exactly()
    };
    assert_rows(
        &comparison,
        &[
            ("_a 5.640(1)", "_a 5.643(90)", ""),
            ("_a 5.640(1)", "_a 250(90)", "got 250(90)"),
            ("_a 5.640", "_a 5.641(9)", "got 5.641(9)"),
            ("_a [1.0 2.0] _a_su [0.1 0]", "_a [1.3 2.0]", ""),
            ("_a [1.0 2.0] _a_su [0.1 0]", "_a [1.0 2.1]", "got [1.0 2.1]"),
        ],
    );
}

#[test]
fn kinds_elements_loops_and_frames_are_content() {
    assert_rows(
        &within("0.1"),
        &[
            ("_a abc", "_a 'abc'", ""),
            ("_a 1", "_a '1'", "got '1'"),
            ("_a [1 [2.0 x]]", "_a [ 1  [2.05 'x'] ]", ""),
            ("_a [1 2]", "_a [1 2 3]", "got [1 2 3]"),
            ("_a {'k':1 'l':2}", "_a {'l':2.0 'k':1}", ""),
            ("_a {'k':1}", "_a {'K':1}", "got {'K':1}"),
            ("_a []", "_a {}", "got {}"),
            ("loop_ _a _b 1 2", "_b 2 _a 1", ""),
            ("loop_ _a _b 1 2 3 4", "loop_ _a 1 3 loop_ _b 2 4", "got not in that loop"),
            ("loop_ _a 1 3 loop_ _b 2 4", "loop_ _a _b 1 2 3 4", "got in that loop"),
            ("save_f _a 1 save_", "save_F _a 1.05 save_", ""),
            ("_b 1 save_f _a 1 save_", "_b 1", "save_f _a"),
        ],
    );
    assert_rows(
        &within("3"),
        &[
            ("_cell.formula_units_Z 4", "_cell.formula_units_Z 2", "got 2"),
            ("_temperature 293", "_temperature 295", ""),
        ],
    );
}

#[test]
fn a_message_shows_what_differs() {
    assert_rows(
        &exactly(),
        &[
            (
                "_c_a 1 loop_ _s_label _s_x A 1 B 2",
                "_c.a 1 loop_ _s.label _s.x B 2 A 1",
                "only in the spelling of 3 names",
            ),
            ("_c_a 1", "_c.a 2", "expected 1, got 2"),
            ("_t\n;\na\nb 1\nc\n;", "_t\n;\na\nb 2\nc\n;", "line 2: expected 'b 1', got 'b 2'"),
            ("_t\n;\na\nb\n;", "_t\n;\na\n;", "line 2: expected 'b', got (no such line)"),
            ("_t 'a'", "_t 'a '", "got 'a·'"),
        ],
    );
}

#[test]
fn rows_in_any_order_give_the_differences_that_were_made() {
    let mut random = fastrand::Rng::with_seed(7);
    // The largest has keys that share a hash.
    for size in [1, 2, 5, 40, 150_000] {
        let rows: Vec<_> =
            (0..size).map(|row| format!("{} {} {row}.5\n", row % 997, row / 997)).collect();
        let mut changed = rows.clone();
        changed[random.usize(..size)] = "-1 -1 0\n".into();
        let file = |rows: &[String]| format!("loop_ _r.index_h _r.index_k _r.f\n{}", rows.concat());
        let mut shuffled = |rows: &[String]| {
            let mut rows = rows.to_vec();
            random.shuffle(&mut rows[size / 3..]);
            file(&rows)
        };
        assert_rows(
            &exactly(),
            &[
                (&file(&rows), &shuffled(&rows), ""),
                (&file(&rows), &shuffled(&changed), "2 differences"),
            ],
        );
    }
}
