//! The checks beyond those of the verdict table, each passing and failing.

use crate::common::*;

const OUTPUT: &str = "data_one
_cell.a 10.234(3)
_cell.b 8.5
_cell.b_su 0.02
_cell.c 7.0
_cell.quoted '7.0'
_cell.huge 1e999999
_name 'P 21/c'
loop_ _atom.label _atom.type _atom.x _atom.x_su
O1 O 0.25 0.001
H1 H 0.50 0.01
H2 H 0.75 ?
loop_ _empty.id
data_two
_cell.a 5
";

/// Each row is a check's keys, and for a failure some of what it must say.
fn assert_rows(project: &Project, rows: &[(&str, &str)]) {
    for (check, complaint) in rows {
        project.suite(
            "builtin",
            &[case(
                "a",
                "read_cif",
                "{name: input_cif, type: external_file, value: out.cif}",
                &format!("{{{check}}}"),
            )],
        );
        let ran = project.start("run").finish();
        assert_eq!(ran.code, i32::from(!complaint.is_empty()), "{check}\n{}", ran.text);
        ran.says(complaint);
    }
}

fn assert_on_output(prefix: &str, rows: &[(&str, &str)]) {
    let rows: Vec<_> =
        rows.iter().map(|(check, complaint)| (format!("{prefix}{check}"), *complaint)).collect();
    assert_rows(
        Project::new().write("suites/out.cif", OUTPUT),
        &rows.iter().map(|(check, complaint)| (check.as_str(), *complaint)).collect::<Vec<_>>(),
    );
}

#[test]
fn single_values() {
    assert_on_output(
        "result_type: cif_value, cif_entry_name: ",
        &[
            ("_cell.a, test_type: within, expected_value: 10.243, allowed_su: 3", ""),
            (
                "_cell.a, test_type: within, expected_value: 10.244, allowed_su: 3",
                "from 10.235 to 10.253",
            ),
            ("_cell.b, test_type: within, expected_value: 8.54, allowed_su: 2", ""),
            ("_cell.b, test_type: within, expected_value: 8.55, allowed_su: 2", "it is 8.5"),
            (
                "_cell.c, test_type: within, expected_value: 7.0, allowed_su: 3",
                "no standard uncertainty",
            ),
            ("_cell.huge, test_type: within, expected_value: 7.0, allowed_su: 3", "past the limit"),
            ("_cell.huge, test_type: at_most, max_value: 1", "it is 1e999999"),
            ("_cell.c, test_type: at_least, min_value: 7", ""),
            ("_cell.c, test_type: at_least, min_value: 7.001", "at least 7.001"),
            ("_cell.c, test_type: at_most, max_value: 7", ""),
            ("_cell.quoted, test_type: at_most, max_value: 7", "quoted and so is text"),
            ("_cell.quoted, test_type: non-match, forbidden_value: 7", "it is '7.0'"),
            ("_name, test_type: regex, pattern: '^P 21/[cn]$'", ""),
            ("_name, test_type: regex, pattern: '^21'", "it is 'P 21/c'"),
            ("_cell.a, data_block: TWO, test_type: match, expected_value: 5", ""),
            ("_cell.b, data_block: two, test_type: missing", ""),
            ("_cell.b, data_block: tow, test_type: missing", "did you mean `two`?"),
            ("_cell.b, output: output_cif, test_type: present", ""),
            ("_cell_a, test_type: present", "the nearest name there is _cell.a"),
        ],
    );
}

#[test]
fn rows_of_a_loop() {
    let hydrogen = |rest: &str| {
        format!("_atom.x, row_lookup: [{{row_entry_name: _atom.type, row_entry_value: H}}], {rest}")
    };
    let nitrogen = |rest: &str| hydrogen(rest).replace("value: H", "value: N");
    assert_on_output(
        "result_type: cif_loop_value, cif_entry_name: ",
        &[
            ("_atom.x, rows: all, test_type: within, min_value: 0, max_value: 1", ""),
            (
                "_atom.x, rows: all, test_type: at_least, min_value: 0.6",
                "2 of 3 rows fail; in row 1 (_atom.label = O1)",
            ),
            ("_atom.x, rows: any, test_type: at_least, min_value: 0.6", ""),
            ("_atom.x, rows: any, test_type: at_least, min_value: 0.8", "3 of 3 rows fail"),
            ("_atom.x, rows: any, test_type: within, expected_value: 0.52, allowed_su: 2", ""),
            ("_atom.x_su, rows: all, test_type: present", "it is ?"),
            ("_empty.id, rows: all, test_type: present", "has no rows"),
            (&hydrogen("rows: all, test_type: at_least, min_value: 0.5"), ""),
            (&nitrogen("rows: all, test_type: at_least, min_value: 0"), "no row has"),
            ("_atom.x, test_type: row_count, expected_value: 3", ""),
            ("_atom.x, test_type: row_count, min_value: 4, max_value: 9", "it is 3"),
            ("_empty.id, test_type: row_count, expected_value: 0", ""),
            ("_atom.z, test_type: row_count, expected_value: 0", "there is no _atom.z"),
            (&hydrogen("test_type: row_count, expected_value: 2"), ""),
            (&hydrogen("test_type: row_count, expected_value: 0"), "it is 2"),
            (&nitrogen("test_type: row_count, expected_value: 0"), ""),
            (
                &nitrogen("test_type: row_count, expected_value: 0")
                    .replace("_atom.type", "_atom.typo"),
                "there is no _atom.typo",
            ),
            (
                "_atom.x, test_type: present, row_lookup: [{row_entry_name: _atom.label, row_entry_value: o1}]",
                "the nearest row has _atom.label = O1",
            ),
        ],
    );
}

#[test]
fn text_of_an_output() {
    assert_on_output(
        "result_type: text, ",
        &[
            ("output: output_cif, test_type: contain, expected_value: data_two", ""),
            (
                "output: output_cif, test_type: contain, expected_value: DATA_TWO",
                "contains \"DATA_TWO\"",
            ),
            ("output: output_cif, test_type: regex, pattern: '(?m)^H2 H'", ""),
            ("output: output_cif, test_type: match, expected_value: data_one", "it is \"data_one"),
            ("source: error, test_type: regex, pattern: '.*'", "did not fail"),
        ],
    );
}

#[test]
fn latin_1_is_never_guessed() {
    let check = |rest: &str| format!("result_type: cif_value, cif_entry_name: _a, {rest}");
    assert_rows(
        Project::new().write("suites/out.cif", b"data_x _a M\xFCller"),
        &[
            (&check("test_type: match, expected_value: Müller"), "not UTF-8"),
            (&check("test_type: non-match, forbidden_value: Müller"), "not UTF-8"),
            (&check("test_type: contain, expected_value: ller"), ""),
        ],
    );
}

const REFERENCE: &str = "data_a _cell.a 10.0(1) _name Urea _date 2020 _note ? loop_ _atom.label _atom.x O1 0.25 1E2 0.5 100 0.75 loop_ _op x,y -x,-y";

#[test]
fn a_whole_output_against_a_reference() {
    let project = Project::new();
    project.write("suites/ref.cif", REFERENCE);
    let reordered = "data_b loop_ _OP x,y -x,-y loop_ _atom.x _atom.label .75 100 0.250 'O1' 0.5 1E2 _note ? _date 2020 _name 'Urea' _cell.a 10.00(10)";
    let edited = |from, to| REFERENCE.replace(from, to);
    for (output, keys, complaint) in [
        (reordered.into(), "", ""),
        (edited("Urea", "urea"), "allowed_deviation: 9", "expected Urea, got urea"),
        (edited("?", "'?'"), "", "_note"),
        (edited("10.0(1)", "10.3(1)"), "", "_cell.a"),
        (edited("10.0(1)", "10.3(1)"), "allowed_deviation: 0.3", ""),
        (edited("10.0(1)", "10.3(1)"), "allowed_deviation: 0.29", "_cell.a"),
        (edited("10.0(1)", "10.3(1)"), "relative_deviation: 0.03", ""),
        (edited("10.0(1)", "10.3(1)"), "relative_deviation: 0.029", "_cell.a"),
        (edited("10.0(1)", "10.3(1)"), "allowed_su: 3", ""),
        (edited("10.0(1)", "10.3(1)"), "allowed_su: 2", "_cell.a"),
        (edited("0.25", "0.26"), "allowed_su: 99", "_atom.x of O1"),
        (
            edited("0.25", "0.26").replace("0.75", "0.95"),
            "allowed_deviation: 0.001",
            "2 differences; the worst is _atom.x of 100",
        ),
        (edited("1E2 0.5 100", "100 0.5 1E2"), "", "2 differences"),
        (edited("_cell.a 10.0(1)", ""), "", "_cell.a: expected 10.0(1), got (absent)"),
        (edited("_date", "_new 1 _date"), "", "_new: expected (absent)"),
        (edited("O1 0.25", ""), "entries: [_atom.x]", "of O1: expected a row"),
        (edited("O1 0.25", "O1 0.25 O1 0.25"), "", "got a row"),
        (
            edited(
                "_atom.label _atom.x O1 0.25 1E2 0.5 100 0.75",
                "_atom.label 100 O1 1E2 loop_ _atom.x 0.25 0.5 0.75",
            ),
            "",
            "not in that loop",
        ),
        (edited("100", "0100"), "", "of 100: expected a row"),
        (edited("x,y -x,-y", "-x,-y x,y"), "", "_op of row 1"),
        (edited("2020", "2021"), "ignore: [_DA*]", ""),
        (edited("2020", "2021"), "entries: [_cell.*, _atom.?]", ""),
        (REFERENCE.into(), "entries: [_cell.*, _cel_*]", "`_cel_*` in `entries` matches no name"),
        (REFERENCE.into(), "ignore: ['*']", "nothing was compared"),
        (format!("data_global _x 1 {REFERENCE}"), "", "data_global _x"),
        (format!("data_global _x 1 {REFERENCE}"), "data_block: a", ""),
    ] {
        assert_rows(
            project.write("suites/out.cif", output),
            &[(&format!("result_type: cif_compare, reference: ref.cif, {keys}"), complaint)],
        );
    }
}

#[test]
fn references_are_written_only_on_request_and_only_when_that_is_safe() {
    let project = Project::local(&[
        ("make", "echo data_x _x.y {v} > {out}; test {v} != 0", &["v"]),
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
    ]);
    let make = |name: &str, value, file| {
        case(
            name,
            "make",
            &format!("{{name: v, value: {value}}}"),
            &format!("{{result_type: cif_compare, reference: {file}}}"),
        )
    };
    project.suite("tool", &[make("a", 1, "refs/a.cif")]).run("run", 3).says("--update-references");
    project
        .run("run --update-references", 0)
        .ran(0, 1)
        .says("wrote the reference suites/refs/a.cif");
    project.run("run", 0).ran(0, 1);
    project.suite("tool", &[make("a", 2, "refs/a.cif")]).run("run", 1);
    project.run("run --update-references", 0).ran(0, 1);

    let uses_it = case(
        "b",
        "copy",
        "{name: input_cif, type: external_file, value: ./refs/../refs/a.cif}",
        SUCCEEDS,
    );
    for (other, arguments, reason) in [
        (uses_it.clone(), "", "uses it as input"),
        (make("b", 4, "refs/a.cif"), "", "two cases"),
        (make("zzz", 4, "refs/a.cif"), "--filter first", "did not run"),
    ] {
        project
            .suite("tool", &[make("first", 3, "refs/a.cif"), other])
            .run(&format!("run --update-references {arguments}"), 1)
            .says(reason);
    }
    for (other, reason) in
        [(uses_it, "uses it as input"), (make("b", 2, "refs/a.cif"), "outside this run")]
    {
        project.suite("tool", &[other]).shell("mv suites/suite.yaml suites/other.yaml").exits(0);
        project
            .suite("tool", &[make("first", 3, "refs/a.cif")])
            .run("run suites/suite.yaml --update-references", 1)
            .says(reason);
    }
    project.shell("rm suites/other.yaml").exits(0);
    project.run("run --update-references missing", 2).says("`--update-references=missing`");
    project
        .suite("tool", &[make("a", 0, "refs/a.cif")])
        .run("run --update-references", 1)
        .says("the command failed");
    assert_eq!(project.read("suites/refs/a.cif"), "data_x _x.y 2\n");
}

#[test]
fn keys_and_uncertainties_in_a_comparison() {
    let project = Project::new();
    for (reference, output, keys, complaint) in [
        (
            "loop_ _a.label _a.v C1 1",
            "loop_ _a.label _a.v O9 1",
            "entries: [_a.v]",
            "of C1: expected a row",
        ),
        ("loop_ _a.label _a.v C1 1", "_a.v 1 _a.label C1", "", ""),
        (
            "loop_ _r.index_h _r.f 1 5 -2 6",
            "loop_ _r.index_h _r.f -2 6 +1 5",
            "allowed_deviation: 9",
            "",
        ),
        (
            "loop_ _r.index_h _r.f 1 5 -2 6",
            "loop_ _r.index_h _r.f -2 6 2 5",
            "allowed_deviation: 9",
            "of 1: expected a row",
        ),
        ("_c.a 10.001 _c.a_su 0.005", "_c.a 10.002 _c.a_su 0.006", "allowed_su: 3", ""),
        ("_c.a 10.001 _c.a_su 0.005", "_c.a 11 _c.a_su 1", "allowed_su: 3", "_c.a_su"),
    ] {
        project
            .write("suites/ref.cif", format!("data_a {reference}"))
            .write("suites/out.cif", format!("data_a {output}"));
        assert_rows(
            &project,
            &[(&format!("result_type: cif_compare, reference: ref.cif, {keys}"), complaint)],
        );
    }
}
