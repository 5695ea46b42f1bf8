//! Input past a limit is refused, under a 2 GB cap on memory.

use crate::common::*;

fn refusal(project: &Project) -> Ran {
    project.shell("ulimit -v 2000000; qcrbox-suite compile").exits(2)
}

#[test]
fn nesting_aliases_matrices_and_exponents() {
    let project = Project::new();
    let good = suite("builtin", &echoes("read_cif", 0..1));
    let laughs: String = (1..30)
        .map(|n| format!("x-{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", ")))
        .collect();
    let deep_aliases: String = (1..200).map(|n| format!("x-{n}: &a{n} [*a{}]\n", n - 1)).collect();
    let axes: Vec<_> = (0..70).map(|axis| format!("a{axis}: [1, 2]")).collect();
    let steps: Vec<_> = (0..1001)
        .map(|n| format!("{{id: s{n}, command_name: read_cif, input_parameters: [{}]}}", input(1)))
        .collect();
    for (text, limit) in [
        (format!("{good}x-deep: {}", "[".repeat(1_000_000)), "nested more than 64"),
        (format!("{good}x-deep:\n{}", "- ".repeat(100_000)), "nested more than 64"),
        (format!("x-0: &a0 ha\n{deep_aliases}{good}"), "nested more than 64"),
        (format!("x-0: &a0 ha\n{laughs}{good}"), "aliases expand"),
        (format!("{good}x-long: [{}]", "a,".repeat(1_000_001)), "more than 1000000 entries"),
        (with(good.clone(), &format!("matrix: {{{}}}", axes.join(", "))), "more than 200000 cases"),
        (with(good.clone(), &format!("setup: [{}]", steps.join(", "))), "more than 1000 steps"),
        (
            good.replace(
                &is(0),
                &is("1e999999999, allowed_deviation: 1").replace("match", "within"),
            ),
            "within 1000",
        ),
    ] {
        refusal(project.write("suites/a.yaml", text)).says(limit);
    }
    refusal(project.write("qcrbox-suite.yaml", format!("x-0: &a0 ha\n{laughs}")))
        .says("aliases expand");
}

#[test]
fn large_files_and_things_that_are_not_files() {
    let project = Project::new();
    let sparse = |name: &str, size| {
        std::fs::File::create(project.path(name)).unwrap().set_len(size).unwrap()
    };
    project.suite(
        "builtin",
        &[case("a", "read_cif", "{name: input_cif, type: external_file, value: in.cif}", SUCCEEDS)],
    );
    sparse("suites/in.cif", 3 << 30);
    refusal(&project).says("limit of 512 MiB");
    project.shell("rm suites/in.cif && mkfifo suites/in.cif").exits(0);
    refusal(&project).says("not a regular file");
    sparse("suites/suite.yaml", 3 << 30);
    refusal(&project).says("limit of 64 MiB");
}

#[test]
fn cases_share_their_checks_descriptions_and_steps() {
    let project = Project::new();
    let values: Vec<_> = (0..40).map(|value| value.to_string()).collect();
    let checks: Vec<_> = (0..100)
        .map(|n| format!("{{result_type: cif_value, test_type: missing, cif_entry_name: _n{n}}}"))
        .collect();
    let output = |n: usize| {
        format!("{{name: input_cif, type: step_output, value: '${{{{ setup.s{n}.output }}}}'}}")
    };
    let steps: Vec<_> = (0..50)
        .map(|n| {
            format!(
                "{{id: s{n}, command_name: read_cif, input_parameters: [{}]}}",
                if n == 0 { input(1) } else { output(n - 1) }
            )
        })
        .collect();
    let case = with(
        case("a", "read_cif", &output(49), &checks.join(", ")),
        &format!("description: {}", "x".repeat(100_000)),
    );
    let case = with(case, &format!("matrix: {{a: [{0}], b: [{0}]}}", values.join(", ")));
    project.write(
        "suites/a.yaml",
        format!("setup: [{}]\n{}", steps.join(", "), suite("builtin", &[case])),
    );
    assert_eq!(project.run("run", 0).count("passed"), 1600);
    assert!(project.path("build/plan.bin").metadata().unwrap().len() < 200_000);
}

#[test]
fn variables_cannot_grow_a_small_suite_without_bound() {
    let values: Vec<_> = (0..100).map(|value| value.to_string()).collect();
    let case = case("a", "read_cif", &input(1), &is("'${{ matrix.a }}${{ env.long }}'"));
    let case = with(case, &format!("matrix: {{a: [{0}], b: [{0}]}}", values.join(", ")));
    let text = format!("env: {{long: {}}}\n{}", "x".repeat(900_000), suite("builtin", &[case]));
    refusal(Project::new().write("suites/a.yaml", text)).says("more than 512 MiB");
}

#[test]
fn a_large_run_stores_no_file_for_each_tiny_case_and_still_sees_a_change() {
    let project = Project::new();
    for number in 0..1100 {
        project.write(&format!("suites/in/{number}.cif"), format!("data_{number} _x.y 1"));
    }
    let input = "{name: input_cif, type: external_file, value: '${{ matrix.cif }}'}";
    let each = with(case("a", "read_cif", input, &is(1)), "matrix: {cif: {files: in/*.cif}}");
    project.suite("builtin", &[each]).run("run", 0).ran(1100, 0);
    assert!(files_under(&project.path("build/cache")).len() < 20);
    project.run("run", 0).ran(0, 1100);
    project.write("suites/in/7.cif", "data_7 _x.y 2").run("run", 1).says("1099 passed, 1 failed");
}

#[test]
fn a_long_suite_keeps_every_case_and_the_place_of_a_mistake() {
    let project = Project::new();
    let mut cases: Vec<_> =
        (0..3000).map(|n| case(&format!("n{n}"), "read_cif", &input(1), &is(1))).collect();
    cases[2999] = case("last", "read_cif", &input(1), &is(2));
    project.suite("builtin", &cases).run("run -q", 1).says("2999 passed, 1 failed").says(":12003:");
    project
        .edit("suites/suite.yaml", "name: last", "name: 'last")
        .run("validate", 2)
        .says(":12000:");
}
