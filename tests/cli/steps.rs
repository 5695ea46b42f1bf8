//! Chains, matrices and variables.

use crate::common::*;

fn chained() -> Project {
    Project::local(&[
        (
            "add",
            "awk -v n={n} '/^_x.y/ {{ $2 += n }} 1' {input_cif} > {out}; echo data_log _x.y 40 > {log}",
            &["input_cif", "n"],
        ),
        ("constant", "echo data_x > {out}; echo _x.y 5 >> {out}", &["ignored"]),
        ("fail", "echo no licence >&2; exit 1", &[]),
        ("nothing", "true", &[]),
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
    ])
}

fn from(step: &str) -> String {
    format!(r#"{{name: input_cif, type: step_output, value: "${{{{ setup.{step} }}}}"}}"#)
}

fn step(id: &str, command: &str, parameters: &str) -> String {
    format!("{{id: {id}, command_name: {command}, input_parameters: [{parameters}]}}")
}

fn after(name: &str, steps: &str, output: &str, expected: i32) -> String {
    with(case(name, "copy", &from(output), &is(expected)), &format!("setup: [{steps}]"))
}

#[test]
fn equal_steps_run_once_across_cases_and_suites() {
    let project = chained();
    let one = step("one", "add", &format!("{}, {{name: n, value: 1}}", input(1)));
    let two = step("two", "add", &format!("{}, {{name: n, value: 10}}", from("one.output")));
    project.suite(
        "tool",
        &[
            after("a", &format!("{two}, {one}"), "two.output", 12),
            after("b", &one, "one.outputs.log", 40),
        ],
    );
    project.write(
        "suites/z.yaml",
        format!(
            "setup: [{one}]\n{}",
            suite("tool", &[case("c", "copy", &from("one.output"), &is(2))])
        ),
    );
    project.run("run", 0).ran(5, 0);
    project.run("run --filter a", 0).ran(0, 3);
}

#[test]
fn a_step_that_gives_the_same_bytes_reruns_nothing_after_it() {
    let project = chained();
    project
        .suite(
            "tool",
            &[after("a", &step("s", "constant", "{name: ignored, value: first}"), "s.output", 5)],
        )
        .run("run", 0)
        .ran(2, 0);
    project
        .edit("suites/suite.yaml", "first", "second")
        .run("run --explain", 0)
        .ran(1, 1)
        .says("step `s`: argument `ignored` changed from \"first\" to \"second\"");
    project.shell("rm -r build/cache/v2/blobs build/cache/v2/history").exits(0);
    project.run("run", 0).ran(1, 1);
}

#[test]
fn a_step_without_an_output_blocks_its_cases_only() {
    let project = chained();
    let mut cases = vec![
        after("a", &step("licence", "fail", ""), "licence.output", 1),
        after("b", &step("mute", "nothing", ""), "mute.output", 1),
    ];
    cases.extend(echoes("copy", 0..1));
    project
        .suite("tool", &cases)
        .run("run", 3)
        .gives("blocked blocked passed")
        .says("blocked by the step `licence`")
        .says("no licence")
        .says("`mute`: the command left no output");
    project.edit("suites/suite.yaml", &is(0), &is(9)).run("run", 1).gives("blocked blocked failed");
}

#[test]
fn a_chain_crosses_applications_and_backends() {
    Server::each(|server| {
        let project = chained().with_variable("QCRBOX_API_URL", &server.url);
        let elsewhere = |id, slug, command, parameters: &str| {
            step(id, command, parameters).replacen(
                ',',
                &format!(", application_slug: {slug}, application_version: '1',"),
                1,
            )
        };
        let steps = [
            elsewhere("a", "other", "echo", &input(1)),
            elsewhere("b", "tool", "add", &format!("{}, {{name: n, value: 2}}", from("a.output"))),
        ];
        project
            .suite(
                "demo",
                &[after("chain", &steps.join(", "), "b.output", 3)
                    .replace("command_name: copy", "command_name: echo")],
            )
            .run("run", 0)
            .ran(3, 0);
        assert_eq!(project.run("run", 0).count("executed"), if server.is_latest { 0 } else { 2 });
    });
}

#[test]
fn a_matrix_makes_named_cases_and_variables_can_be_overridden() {
    let project = chained();
    let parameters = r#"{name: input_cif, type: external_file, value: "${{ matrix.cif }}"}, {name: n, value: "${{ matrix.n }}"}"#;
    let sums = with(
        case("sum", "add", parameters, &is("'${{ env.total }}'")),
        "matrix: {cif: {files: 'in/**/*.cif'}, n: [1.0, 2]}",
    );
    project
        .write("suites/in/b.cif", "data_x\n_x.y 2")
        .write("suites/in/sub/a.cif", "data_x\n_x.y 1")
        .write("suites/in/.hidden.cif", "");
    project.write("suites/suite.yaml", format!("env: {{total: 3.0}}\n{}", suite("tool", &[sums])));
    let ran = project.reported("run", 1).gives("passed failed failed passed");
    assert_eq!(
        ran.of_cases("name"),
        [
            "sum [cif=in/b.cif, n=1.0]",
            "sum [cif=in/b.cif, n=2]",
            "sum [cif=in/sub/a.cif, n=1.0]",
            "sum [cif=in/sub/a.cif, n=2]"
        ]
    );
    project.run("run --var total=4", 1).gives("failed passed failed failed").ran(0, 4);
    project.run("run --var totl=4", 2).says("did you mean `total`?");
}

#[test]
fn inline_files_are_never_interpolated() {
    let project = Project::new();
    project
        .suite(
            "builtin",
            &[case("a", "read_cif", &input("'${{ env.x }}'"), &is("'$${{ env.x }}'"))],
        )
        .run("run", 0);
}

#[test]
fn inspect_and_diff_explain_a_plan() {
    let project = chained();
    let chain =
        after("chain", &step("s", "constant", "{name: ignored, value: first}"), "s.output", 5);
    project
        .suite("tool", &[&echoes("copy", 0..4)[..], &[chain]].concat())
        .run("compile -o old.bin", 0);
    project
        .edit("suites/suite.yaml", "case 0", "'new \"one\"'")
        .edit("suites/suite.yaml", &input(1), &input(7))
        .edit("suites/suite.yaml", &is(2), &is(8));
    project.edit("suites/suite.yaml", "first", "second").run("compile", 0);
    let ran = project
        .run("diff old.bin build/plan.bin", 0)
        .says("1 added, 1 removed, 2 to rerun, 1 to recheck, 1 unchanged");
    ran.says("input `input_cif` changed")
        .says("check added: _x.y is 8")
        .says("step `s`: argument `ignored` changed");
    assert_eq!(
        project.run("diff old.bin old.bin --format json", 0).json(),
        json!({"changes": [], "unchanged": 5})
    );

    let listed = project.run("inspect --format json", 0).json();
    assert_eq!(
        ["cases", "actions", "blobs"].map(|key| listed[key].as_array().unwrap().len()),
        [5, 6, 4]
    );
    assert_eq!(listed["blobs"][0]["size"], 14);
    if needs("dot -V").is_some() {
        project
            .shell("qcrbox-suite inspect --format dot | dot -Tplain")
            .exits(0)
            .says("tool 1: constant")
            .says("new \\\"one\\\"");
    }
}
