//! Checks on which a verdict is easily wrong.

use crate::common::*;

#[test]
fn every_shared_check_comes_out_right() {
    let Some(root) = shared("faults/checks") else { return };
    for row in table(&root.join("expected.tsv")) {
        let ran = Project::new()
            .copy(root.join(&row["folder"]), "suites")
            .start("run")
            .finish()
            .gives(&row["right"]);
        match row["folder"].as_str() {
            "dotted-name-compare" => ran.says("only in the spelling"),
            "res-one-line-changed" => ran.says("of line "),
            "global-keyword" => ran.says("STAR").omits("in quotes"),
            _ => ran,
        };
    }
}

/// Each row is an output, the keys of its case's checks, and what the failure says, if it fails.
#[track_caller]
fn assert_rows(rows: &[(&str, &[&str], &str)]) {
    let project = Project::new();
    for (output, checks, complaint) in rows {
        let check = |keys: &&str| {
            format!(
                "{{result_type: {}, cif_entry_name: {keys}}}",
                if keys.contains("row") { "cif_loop_value" } else { "cif_value" }
            )
        };
        let checks: Vec<_> = checks.iter().map(check).collect();
        project.write("suites/out.cif", output);
        project.suite(
            "builtin",
            &[case(
                "a",
                "read_cif",
                "{name: input_cif, type: external_file, value: out.cif}",
                &checks.join(", "),
            )],
        );
        project.run("run", i32::from(!complaint.is_empty())).says(complaint);
    }
}

#[test]
fn an_output_does_not_choose_its_own_tolerance() {
    let (given, plain) = (
        "_a, test_type: within, expected_value: 5.640(1), allowed_su: 3",
        "_a, test_type: within, expected_value: 5.640, allowed_su: 3",
    );
    assert_rows(&[
        ("data_x _a 5.643", &[given], ""),
        ("data_x _a 5.644(9)", &[given], "from 5.637 to 5.643"),
        ("data_x _a 250(90)", &[plain], "from 5.583 to 5.697"),
        ("data_x _a 5.697 _a_su 4", &[plain], ""),
        ("data_x _a 5.644(1)", &[plain], "from 5.637 to 5.643"),
    ]);
}

#[test]
fn missing_sees_every_spelling_and_every_frame() {
    let (missing, converted) = ("_c_a, test_type: missing", "_C.a, test_type: present");
    assert_rows(&[
        ("data_x _c.a 1", &[missing], "spelt _c.a"),
        ("data_x _c.a 1", &[missing, converted], ""),
        ("data_x _c.a 1 _c_a 1", &[missing, converted], "the output has it"),
        ("data_x _b 1 save_f _c_a 1 save_", &[missing], "the output has it"),
        ("data_x _c.ab 1", &[missing], ""),
    ]);
}

#[test]
fn no_block_hides_another() {
    let phases = "data_a loop_ _s.id _s.u C1 1 O1 ? data_b loop_ _s.id _s.u C1 -1 O1 2";
    let of =
        |atom| format!("_s.u, row_lookup: [{{row_entry_name: _s.id, row_entry_value: {atom}}}]");
    assert_rows(&[
        ("data_a _v ? data_b _v 1", &["_v, test_type: match, expected_value: 1"], ""),
        (
            "data_a _v ? data_b _v 1",
            &["_v, test_type: match, expected_value: '?'"],
            "it is 1 in data_b",
        ),
        ("data_a _v 2 data_b _v 1", &["_v, test_type: non-match, forbidden_value: 1"], "in data_b"),
        (phases, &[&format!("{}, test_type: match, expected_value: 2", of("O1"))], ""),
        (phases, &[&format!("{}, test_type: match, expected_value: 1", of("C1"))], ""),
        (
            phases,
            &[&format!("{}, rows: all, test_type: at_least, min_value: 0", of("C1"))],
            "in data_b",
        ),
        ("data_a _v ' P 1'", &["_v, test_type: regex, pattern: '^P'"], "matches /^P/"),
    ]);
}

#[test]
fn a_variable_in_a_variable_is_filled_in_or_refused() {
    let project = Project::new();
    let check = "{result_type: cif_value, test_type: non-match, cif_entry_name: _x.y, forbidden_value: '${{ env.b }}'}";
    let with_env = |env: &str| {
        project.write(
            "suites/a.yaml",
            format!(
                "env: {env}\n{}",
                suite("builtin", &[case("a", "read_cif", &input("v1"), check)])
            ),
        )
    };
    with_env("{a: 1, b: 'v${{ env.a }}'}").run("run", 1).says("is not");
    project.run("run --var a=2", 0);
    for env in ["{b: '${{ env.b }}'}", "{b: '${{ matrix.a }}'}", "{b: '${{ setup.s.output }}'}"] {
        assert_eq!(with_env(env).findings(""), ["unknown-variable"], "{env}");
    }
}

#[test]
fn no_suggestion_inverts_a_check() {
    let project = Project::new();
    for keys in [
        "test_type: not_contain, expected_value: a",
        "test_type: match, forbidden_value: a",
        "test_type: at_least, max_value: 1",
    ] {
        let check = format!("{{result_type: cif_value, cif_entry_name: _a, {keys}}}");
        project
            .suite("builtin", &[case("a", "read_cif", &input(1), &check)])
            .run("validate", 2)
            .omits("did you mean");
    }
}

#[test]
fn help_points_the_right_way_for_common_slips() {
    let project = Project::new();
    let file = |path: &str| format!("{{name: input_cif, type: external_file, value: '{path}'}}");
    let read = |input: &str, check: &str| case("a", "read_cif", input, check);
    let of_matrix = |axis: &str| with(read(&file("${{ matrix.cif.stem }}"), SUCCEEDS), axis);
    for (case, help) in [
        (
            read("{name: input_cif, type: internal_file, value: C,H}", SUCCEEDS),
            "whole value in quotes",
        ),
        (read(&file("${ matrix.cif }"), SUCCEEDS), "two pairs of braces"),
        (
            read(&input(1), "{result_type: cif_compare, reference: input_cif}"),
            "`{input: input_cif}`",
        ),
        (
            read(
                &input(1),
                "{result_type: structure_compare, reference: {input: input_cif}, allowed_deviation: 1}",
            ),
            "did you mean `allowed_shift`",
        ),
        (of_matrix("matrix: {cif: '*.cif'}"), "`{files: PATTERN}`"),
        (of_matrix("matrix: {cif: ['*.cif']}"), "`{files: PATTERN}`"),
    ] {
        project.suite("builtin", &[case]).run("validate", 2).says(help);
    }
}
