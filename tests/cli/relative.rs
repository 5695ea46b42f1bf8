//! Checks that read an input or a step, and checks that call a command.

use crate::common::*;

/// `less` takes 1 off `_x.y`, and `judge` refuses a value below `app/least`.
fn project() -> Project {
    let project = Project::local(&[
        ("less", "awk '$1 == \"_x.y\" {{ $2 -= 1 }} 1' {input_cif} > {out}", &["input_cif"]),
        ("same", "cp {input_cif} {out}", &["input_cif"]),
        (
            "judge",
            "test $(sed -n 's/_x.y //p' {input_cif}) -ge $(cat ../least) && echo fine",
            &["input_cif"],
        ),
    ]);
    project.write("app/least", "0");
    project
}

fn value(test: &str) -> String {
    format!("{{result_type: cif_value, cif_entry_name: _x.y, test_type: {test}}}")
}

#[test]
fn a_value_or_a_reference_may_be_the_inputs() {
    for (command, check, code) in [
        ("less", value("at_most, max_value: {input: input_cif}"), 0),
        ("less", value("at_least, min_value: {input: input_cif}"), 1),
        ("less", value("within, min_value: 4.5, max_value: {input: input_cif}"), 1),
        ("less", value("within, expected_value: {input: input_cif}, allowed_deviation: 1"), 0),
        ("less", value("non-match, forbidden_value: {input: input_cif}"), 0),
        ("same", value("non-match, forbidden_value: {input: input_cif}"), 1),
        ("same", value("match, expected_value: {input: input_cif, cif_entry_name: _x.z}"), 3),
        ("same", value("within, expected_value: {input: input_cif}, allowed_su: 3"), 3),
        ("same", value("match, expected_value: {input: input_ci}"), 2),
        ("same", "{result_type: cif_compare, reference: {input: input_cif}}".into(), 0),
        ("less", "{result_type: cif_compare, reference: {input: input_cif}}".into(), 1),
    ] {
        project().suite("tool", &[case("a", command, &input(5), &check)]).run("run", code);
    }
}

#[test]
fn an_input_is_read_in_any_notation_and_each_case_has_its_own() {
    let project =
        Project::local(&[("go", "echo data_x _x.y 5.03 loop_ _a.b 1 2 > {out}", &["input_cif"])]);
    let checks = [
        value("within, expected_value: {input: input_cif}, allowed_su: 3"),
        "{result_type: cif_loop_value, cif_entry_name: _a.b, test_type: row_count, expected_value: {input: input_cif}}".into(),
    ];
    let files = "{name: input_cif, type: external_file, value: '${{ matrix.cif }}'}";
    project
        .write("suites/1.cif", "data_x _x_y 5.00(1) loop_ _a_b 7 8")
        .write("suites/2.cif", "data_x _x_y 5 _x_y_su 0.009 loop_ _a_b 7 8");
    project.write("suites/3.cif", "data_x _x_y 5.00(1) _a_b 7");
    project.suite(
        "tool",
        &[with(case("a", "go", files, &checks.join(", ")), "matrix: {cif: {files: '*.cif'}}")],
    );
    project.run("run", 1).gives("passed failed failed").says("from 4.973 to 5.027");
}

#[test]
fn a_reference_may_be_a_step_that_comes_after_the_same_command() {
    let again = |command| {
        let steps = format!(
            r#"setup: [{{id: once, command_name: {command}, input_parameters: [{}]}},
            {{id: twice, command_name: {command}, input_parameters: [{{name: input_cif, type: step_output, value: "${{{{ setup.once.output }}}}"}}]}}]"#,
            input(5)
        );
        let checks = format!(
            "{{result_type: cif_compare, reference: {{step: twice}}, output: out}}, {}",
            value("within, min_value: {step: twice}, max_value: {input: input_cif}")
        );
        with(case(command, command, &input(5), &checks), &steps)
    };
    let project = project();
    project.suite("tool", &[again("same"), again("less")]);
    project
        .run("run", 1)
        .gives("passed failed")
        .says("equals the output of the step `twice`")
        .omits("warning");
    project.run("run", 1).gives("passed failed").ran(0, 2);
    project
        .edit("suites/suite.yaml", "twice, command_name: same", "twice, command_name: judge")
        .run("run --filter same", 3)
        .says("the step `twice`");
}

#[test]
fn a_check_may_be_a_command_which_is_cached_and_can_fail_its_case() {
    let said = "{result_type: text, source: stdout, test_type: contain, expected_value: fine}";
    let judged = format!(
        "{{result_type: command, command_name: judge, input_parameters: [{OWN_OUTPUT}], expected_results: [{said}]}}"
    );
    let project = project();
    project.write(
        "qcrbox-suite.yaml",
        "applications:\n  tool: {spec: app/config_tool.yaml, backend: local}\n",
    );
    project.suite(
        "tool",
        &[
            case("a", "less", &input(5), &judged),
            case("b", "less", &input(1), &format!("{}, {judged}", is(0))),
        ],
    );
    project.run("run", 0).ran(4, 0);
    let ran = project.reported("run", 0).ran(0, 2);
    assert_eq!(ran.report["cases"][1]["checks"].as_array().unwrap().len(), 2);
    project.write("app/least", "3");
    project.run("run --dry-run", 0).says("2 cases would run");
    project.run("run", 1).gives("passed failed").ran(2, 0).says("in the command `judge` of tool");
    project.run("run --rerun-failed", 1).gives("failed");

    project
        .write("app/least", "0")
        .edit("suites/suite.yaml", "fine", "good")
        .run("run", 1)
        .gives("failed failed");
    project
        .edit("suites/suite.yaml", "case.output", "setup.a.output")
        .run("run", 2)
        .says("not given the case's output");
}

#[test]
fn no_reference_is_written_from_a_case_whose_command_check_fails() {
    let project = project();
    let checks = format!(
        "{{result_type: command, command_name: judge, input_parameters: [{OWN_OUTPUT}], expected_results: [{SUCCEEDS}]}},
        {{result_type: cif_compare, reference: ref.cif}}"
    );
    project
        .suite("tool", &[case("a", "less", &input(0), &checks)])
        .run("run --update-references", 1);
    assert!(!project.path("suites/ref.cif").exists());
    project
        .suite("tool", &[case("a", "less", &input(1), &checks)])
        .run("run --update-references", 0);
    assert!(project.read("suites/ref.cif").contains("_x.y 0"));
}

#[test]
fn a_value_that_several_blocks_of_an_input_have_is_not_guessed() {
    let project = Project::local(&[("go", "echo data_b _x.y 5 > {out}", &["input_cif"])]);
    let file = "{name: input_cif, type: external_file, value: in.cif}";
    let at_most = |more| value(&format!("at_most, max_value: {{input: input_cif}}{more}"));
    project.write("suites/in.cif", "data_a _x.y 9 data_b _x.y 3");
    project
        .suite("tool", &[case("a", "go", file, &at_most(""))])
        .run("run", 3)
        .says("its blocks differ");
    project.write("suites/in.cif", "data_a _x.y ? data_b _x.y 5").run("run", 0);
    project.write("suites/in.cif", "data_a _x.y 9 data_b _x.y 3");
    project.suite("tool", &[case("a", "go", file, &at_most(", data_block: b"))]).run("run", 1);
}

#[test]
fn a_case_that_is_never_cached_runs_its_command_check_again() {
    let judged = format!(
        "{{result_type: command, command_name: judge, input_parameters: [{OWN_OUTPUT}], expected_results: [{SUCCEEDS}]}}"
    );
    let project = project();
    project.suite("tool", &[with(case("a", "same", &input(5), &judged), "cache: false")]);
    project.run("run", 0).ran(2, 0);
    project.run("run", 0).ran(2, 0);
}
