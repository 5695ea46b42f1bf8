//! `known_failure`, `skip` and `--baseline`: gating on a suite that does not pass whole.

use crate::common::*;

fn project() -> Project {
    Project::local(&[
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
        ("make", "echo data_x _x.y {v} > {out}", &["v"]),
        ("refuse", "echo 'no such atom' >&2; exit 1", &[]),
        ("stall", "sleep 60", &[]),
    ])
}

fn wrong(name: &str) -> String {
    case(name, "copy", &input(1), &is(2))
}

fn right(name: &str) -> String {
    case(name, "copy", &input(1), &is(1))
}

#[test]
fn a_known_failure_is_shown_apart_in_every_report_and_keeps_the_run_green() {
    let project = project();
    let refused = with(case("refused", "refuse", "", SUCCEEDS), "known_failure: upstream bug");
    let skipped = with(case("slow", "stall", "", SUCCEEDS), "skip: takes a minute");
    project.suite(
        "tool",
        &[right("a"), with(wrong("b"), "known_failure: off by one"), refused, skipped],
    );
    let ran = project
        .reported("run suites --junit junit.xml", 0)
        .gives("passed known_failure known_failure skipped");
    assert_eq!(ran.of_cases("result")[1], "known_failure");
    ran.says("(off by one)")
        .says("(takes a minute)")
        .says("1 passed, 2 known failures, 1 skipped")
        .omits("no such atom");
    assert!(project.read("junit.xml").contains("known failure: off by one"));
    project.run("run suites -v", 0).says("no such atom").ran(0, 3);
}

#[test]
fn a_known_failure_that_passes_or_cannot_be_judged_is_red() {
    let project = project();
    project.suite("tool", &[with(right("mended"), "known_failure: off by one")]);
    for _ in 0..2 {
        project.run("run suites", 1).gives("failed").says("remove its `known_failure`");
    }
    let stalled = with(
        with(case("stalled", "stall", "", SUCCEEDS), "timeout_seconds: 0.1"),
        "known_failure: x",
    );
    let lacking = case(
        "lacking",
        "copy",
        &input(1),
        &format!("{}, {{result_type: cif_compare, reference: no.cif}}", is(2)),
    );
    project.suite("tool", &[stalled, with(lacking, "known_failure: x")]);
    project.run("run suites", 3).gives("error error").says("does not excuse an error");
}

#[test]
fn marks_and_exclusions_can_hold_for_some_entries_of_a_matrix() {
    let project = project();
    let matrix = with(
        case("n", "make", "{name: v, value: '${{ matrix.n }}'}", &is(1)),
        "matrix: {n: [1, 2, 3, 4, 5]}",
    );
    let marks = "known_failure: {reason: wrong, when: {n: [2, 3]}}\n    skip: {reason: slow, when: {n: 4}}\n    exclude: [{n: 5}]";
    project.suite("tool", &[with(matrix, marks)]);
    project.run("run suites", 0).gives("passed known_failure known_failure skipped");
    project.edit("suites/suite.yaml", "[2, 3]", "[2]").run("run suites", 1);
    project.edit("suites/suite.yaml", "[2]", "[7]");
    assert_eq!(project.findings("suites"), ["matrix-condition"]);
}

#[test]
fn a_baseline_excuses_only_what_failed_in_it_in_the_same_way() {
    let project = project();
    project.suite("tool", &[right("a"), wrong("b"), wrong("c"), right("d")]);
    project.run("run suites --report-json old.json", 1);
    project.suite("tool", &[right("a"), wrong("b"), right("c")]);
    let ran = project.run("run suites --baseline old.json", 0).says("0 worse, 1 mended, 1 gone");
    ran.says("mended: suites/suite.yaml::c").says("gone: suites/suite.yaml::d");
    project
        .run("run suites --baseline old.json --filter ::a --filter suites/suite.yaml::b", 0)
        .says("1 gone");

    let twice =
        case("b", "copy", &input(1), &format!("{}, {}", is(2), is(3).replace("_x.y", "_x.z")));
    for (worse, name) in [(wrong("a"), "a"), (wrong("new"), "new"), (twice, "b")] {
        project.suite("tool", &[worse]);
        project
            .run("run suites --baseline old.json", 1)
            .says(&format!("worse: suites/suite.yaml::{name}"));
    }
    let before = project.read("old.json");
    project.run("run suites --baseline old.json --report-json old.json", 2);
    project.run("run suites --baseline none.json", 2).says("cannot read none.json");
    project.write("old.json", format!("\u{feff}{before}")).run("run suites --baseline old.json", 1);
}

#[test]
fn a_failed_comparison_in_a_baseline_excuses_no_further_difference() {
    let project = project();
    project
        .write("suites/in.cif", "data_x _x.y 1 _x.z 1")
        .write("suites/a.cif", "data_x _x.y 2 _x.z 1");
    let input = "{name: input_cif, type: external_file, value: in.cif}";
    project
        .suite("tool", &[case("a", "copy", input, "{result_type: cif_compare, reference: a.cif}")]);
    project.run("run --report-json old.json", 1);
    project.run("run --baseline old.json", 0);
    project.edit("suites/in.cif", "z 1", "z 3").run("run --baseline old.json", 1).says("1 worse");
}

#[test]
fn only_a_case_that_should_pass_needs_its_reference_to_compile() {
    let project = project();
    let compare = |name: &str| format!("{{result_type: cif_compare, reference: '{name}.cif'}}");
    let matrix = with(case("n", "refuse", "", &compare("${{ matrix.n }}")), "matrix: {n: [1, 2]}");
    let marks = "known_failure: {reason: x, when: {n: 1}}\n    skip: {reason: x, when: {n: 2}}";
    let single = with(case("one", "refuse", "", &compare("3")), "known_failure: x");
    project.suite("tool", &[with(matrix, marks), single]).run("compile", 0);
    project.run("execute", 0).gives("known_failure skipped known_failure");
    project.edit("suites/suite.yaml", "[1, 2]", "[1, 2, 4]").run("compile", 2).says("`4.cif`");
}

#[test]
fn a_wrong_value_in_a_baseline_does_not_excuse_a_lost_output() {
    for check in ["{result_type: cif_compare, reference: a.cif}".into(), is(2)] {
        let project = Project::local(&[("sh", "eval {script} > {out}", &["script"])]);
        let printing =
            |script| [case("a", "sh", &format!("{{name: script, value: {script}}}"), &check)];
        project.write("suites/a.cif", "data_x _x.y 2");
        project.suite("tool", &printing("echo data_x _x.y 1")).run("run --report-json old.json", 1);
        for (script, code) in [("echo data_x _x.y 3", 0), ("echo junk", 1), ("exit 1", 1)] {
            project.suite("tool", &printing(script)).run("run --baseline old.json", code);
        }
    }
}

#[test]
fn a_baseline_excuses_no_other_atom_and_no_lost_cell() {
    let quartz = include_str!("../../suites/cifs/quartz.cif");
    let project = project();
    let input = "{name: input_cif, type: external_file, value: in.cif}";
    let compare = "{result_type: structure_compare, reference: a.cif}";
    project.write("suites/a.cif", quartz).suite("tool", &[case("a", "copy", input, compare)]);
    project.write("suites/in.cif", quartz.replace("0.785(1)", "0.795(1)"));
    project.run("run --report-json old.json", 1);
    for (from, to, code) in [("0.785", "0.796", 0), ("O1   O ", "O1   N ", 1), ("_cell.", "_x.", 1)]
    {
        project.write("suites/in.cif", quartz.replace(from, to));
        project.run("run --baseline old.json", code);
    }
}

#[test]
fn a_baseline_sees_behind_an_error_and_into_a_command_check() {
    let project = Project::local(&[
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
        ("judge", "sh ../judge.sh", &["input_cif"]),
    ]);
    let checks = format!(
        "{{result_type: cif_compare, reference: none.cif}}, {}, {{result_type: command, \
        command_name: judge, input_parameters: [{OWN_OUTPUT}], expected_results: [{SUCCEEDS}]}}",
        is(1)
    );
    let cases =
        |value| [case("a", "copy", &input(value), &checks), case("b", "copy", &input(1), &is(1))];
    project.write("app/judge.sh", "true").suite("tool", &cases(1));
    project.run("run --report-json old.json", 3);
    project.run("run --baseline old.json", 0);
    project
        .write("app/judge.sh", "kill -SEGV $$")
        .run("run --baseline old.json", 1)
        .says("SIGSEGV");
    project.write("app/judge.sh", "true").suite("tool", &cases(2));
    project.run("run --baseline old.json", 1).says("1 worse");
}

#[test]
fn a_baseline_lists_new_skips_and_excuses_no_mark_that_has_to_go() {
    let project = project();
    project.suite("tool", &[wrong("a"), right("b"), right("c")]);
    project.write("suites/other.yaml", suite("tool", &[right("z")]));
    project.run("run --report-json old.json", 1);
    project.suite("tool", &[wrong("a"), with(right("b"), "skip: slow"), right("c")]);
    let ran = project.run("run suites/suite.yaml --baseline old.json", 0);
    ran.says("0 gone, 1 now skipped").says("now skipped: suites/suite.yaml::b");
    project.suite("tool", &[with(right("a"), "known_failure: off by one")]);
    project.reported("run --baseline old.json", 1).says("1 worse");
}

#[test]
fn false_marks_nothing_and_a_shard_of_skipped_cases_passes() {
    let project = project();
    let cases = [with(wrong("a"), "skip: false"), with(wrong("b"), "known_failure: no")];
    project.suite("tool", &cases).run("run", 1).gives("failed failed");
    project.suite("tool", &[with(right("a"), "skip: slow"), with(right("b"), "skip: slow")]);
    for shard in 1..=2 {
        project.run(&format!("run --shard {shard}/2 --report-json {shard}.json"), 0);
    }
    project.run("merge 1.json 2.json", 3);
}

#[test]
fn an_update_leaves_a_spec_a_known_failure_and_a_file_saved_meanwhile() {
    let project =
        Project::local(&[("sh", "eval {script}; echo data_x _x.y 1 > {out}", &["script"])]);
    let comparing = |script: &str, file: &str| {
        let check = format!("{{result_type: text_compare, reference: {file}}}");
        case("a", "sh", &format!("{{name: script, value: '{script}'}}"), &check)
    };
    let file = project.path("suites/a.txt");
    project.write("app/save.sh", format!("echo mine >> '{}'", file.display()));
    project.suite("tool", &[comparing("sh ../save.sh", "a.txt")]);
    project.run("run --update-references=missing", 3).says("changed since this run began");
    project.run("run --update-references --no-cache", 1).says("changed since this run began");
    assert_eq!(project.read("suites/a.txt"), "mine\nmine\n");
    project.suite("tool", &[comparing(":", "../app/config_tool.yaml")]);
    project.run("run --update-references", 1).says("uses it as input");
    project.suite("tool", &[with(comparing(":", "b.txt"), "known_failure: crashes")]);
    project.run("run --update-references", 3).says("remove `known_failure`");
}

#[test]
fn a_baseline_notices_a_check_whose_step_has_begun_to_fail() {
    let project = Project::local(&[
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
        ("model", "sh ../model.sh > {out}", &[]),
    ]);
    let checks = format!("{}, {{result_type: cif_compare, reference: {{step: model}}}}", is(2));
    let setup = "setup: [{id: model, command_name: model}]";
    project.suite("tool", &[with(case("a", "copy", &input(1), &checks), setup)]);
    project.write("app/model.sh", "echo data_x _x.y 1").run("run --report-json old.json", 1);
    project.run("run --baseline old.json", 0);
    project.write("app/model.sh", "exit 1").run("run --baseline old.json", 1).says("1 worse");
}
