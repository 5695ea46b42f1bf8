//! Finding suites, reading them, and the plan that they make.

use crate::common::*;
use std::fs;

fn reads(path: &str) -> [String; 1] {
    [case(
        "a",
        "read_cif",
        &format!("{{name: input_cif, type: external_file, value: '{path}'}}"),
        SUCCEEDS,
    )]
}

#[test]
fn the_same_sources_give_the_same_bytes_anywhere() {
    let plans = [(); 2].map(|()| {
        let project = Project::new();
        project.write(".git", "").copy("suites", "suites").run("compile", 0);
        Project::new().run(
            &format!(
                "compile '{}' -o '{}'",
                project.path("suites").display(),
                project.path("from_outside.bin").display()
            ),
            0,
        );
        ["build/plan.bin", "from_outside.bin"].map(|plan| fs::read(project.path(plan)).unwrap())
    });
    assert!(plans[0] == plans[1]);
}

#[test]
fn a_plan_runs_and_points_at_its_source_without_the_checkout() {
    let (project, elsewhere) = (Project::new(), Project::new());
    project
        .write("suites/a.cif", b"data_x\r\n_x.y 1 # caf\xE9\r\n")
        .suite("builtin", &[reads("a.cif")[0].replace(SUCCEEDS, &is(2))])
        .run("compile", 0);
    elsewhere
        .copy(project.path("build/plan.bin"), "plan.bin")
        .run("execute plan.bin", 1)
        .says("suites/suite.yaml:7:")
        .says("expected_value: 2");
    elsewhere.run("inspect plan.bin --extract inputs", 0);
    assert_eq!(
        fs::read(&files_under(&elsewhere.path("inputs"))[0]).unwrap(),
        fs::read(project.path("suites/a.cif")).unwrap()
    );
}

#[test]
fn equal_actions_and_files_are_stored_once() {
    let project = Project::new();
    project
        .write("suites/a.cif", "data_a")
        .write("suites/b.cif", "data_a")
        .suite("builtin", &reads("a.cif"))
        .write("suites/b.yaml", suite("builtin", &reads("./b.cif")));
    project
        .write("suites/c.yaml", suite("builtin", &reads("a.cif', upload_filename: 'other.cif")))
        .run("compile", 0);
    project.run("inspect", 0).says("3 cases, 2 actions, 1 file");
}

#[test]
fn a_failed_compile_leaves_no_plan_and_deletes_nothing_else() {
    let project = Project::new();
    for failing in [
        "compile missing",
        "compile --config missing.yaml",
        "compile broken.yaml",
        "run broken.yaml",
    ] {
        project
            .suite("builtin", &echoes("read_cif", 0..1))
            .write("broken.yaml", "test_cases: [")
            .run("compile", 0);
        project.run(failing, 2);
        project.run("execute", 2).says("there is no plan");
    }
    project.run("compile broken.yaml -o suites/suite.yaml", 2);
    project.run("compile -o suites/suite.yaml", 2).says("one of the sources");
    project.run("validate", 0);
}

#[test]
fn other_yaml_is_passed_over_but_a_broken_suite_never_is() {
    let project = Project::new();
    let good = suite("builtin", &echoes("read_cif", 0..1));
    project.write(".git/HEAD", "").write(".gitignore", "*").write("suites/deep/er/a.YML", &good);
    project
        .write("suites/docker-compose.yml", "services: {a: {image: b}}")
        .write("suites/config_x.yaml", "slug: x\ncommands: []")
        .write("suites/chart.yaml", "a: {{ b }\n\t");
    project.run("validate", 0).says("1 case in 1 suite");
    project.run("validate suites/docker-compose.yml suites/deep", 0);
    project.write("qcrbox-suite.yaml", "applications: {}").run("validate .", 0);
    let misspelt = good
        .replace("application_slug", "aplication_slug")
        .replace("application_version", "version")
        .replace("test_cases", "tests");
    for broken in [
        misspelt,
        good.replace("  - name", "\t- name"),
        good.replace("]\n", "\n"),
        format!("{good}---\n{good}"),
        echoes("x", 0..1).concat(),
        format!("{good}\0"),
    ] {
        project.write("suites/b.yaml", broken).run("validate", 2).says("suites/b.yaml:");
    }
}

#[test]
fn without_a_path_the_usual_folders_are_tried_in_order() {
    let project = Project::new();
    project.run("run", 2).says("no path was given");
    fs::create_dir(project.path("suites")).unwrap();
    project.run("run", 2).says("no test case found");
    for folder in ["suites", "services/applications", "qcrbox_tests"] {
        let ran = project
            .write(&format!("{folder}/a.yaml"), suite("builtin", &echoes("read_cif", 0..1)))
            .reported("run", 0);
        assert_eq!(ran.of_cases("suite"), [format!("{folder}/a.yaml")]);
    }
}

#[test]
fn files_outside_the_project_or_hidden_in_it_need_permission() {
    let (project, outside) = (Project::new(), Project::new());
    outside.write("secret.cif", "data_secret");
    project
        .write(".git/config", "data_git")
        .write(".private/key.cif", "data_key")
        .write("data/fine.cif", "data_fine")
        .write("suites/x", "");
    let secret = outside.path("secret.cif").display().to_string();
    project.shell(&format!("ln -s '{secret}' suites/link.cif")).exits(0);
    for path in [
        &secret,
        "link.cif",
        "../.git/config",
        "../.private/key.cif",
        "../data/../.private/key.cif",
    ] {
        assert_eq!(
            project.suite("builtin", &reads(path)).findings(""),
            ["forbidden-path"],
            "{path}"
        );
    }
    project.run("validate --allow-path .private", 0);
    project
        .suite("builtin", &reads("link.cif"))
        .run(&format!("validate --allow-path '{}'", outside.path("").display()), 0);
    project
        .suite("builtin", &reads("../data/fine.cif"))
        .shell("cd suites && qcrbox-suite validate .")
        .exits(0);
    let compare =
        case("a", "read_cif", &input(1), "{result_type: cif_compare, reference: link.cif}");
    assert_eq!(project.suite("builtin", &[compare]).findings(""), ["forbidden-path"]);
    project.run("run --update-references", 2);
}

#[test]
fn anchors_and_merge_keys_work_and_repeat_no_finding() {
    let project = Project::new();
    let text = format!(
        "x-base: &base {{command_name: read_cif, input_parameters: [{}], expected_results: [&check {}]}}\n{}",
        input(1),
        is(1),
        suite("builtin", &["  - {<<: *base, name: a}\n  - {name: b, expected_results: [{<<: *check, expected_value: 2}], <<: [*base]}\n".into()])
    );
    project.write("suites/a.yaml", text).run("run", 1).gives("passed failed").ran(1, 0);
    assert_eq!(
        project.edit("suites/a.yaml", "cif_entry_name: _x.y", "cif_entry_name: x.y").findings(""),
        ["data-name"]
    );
}

#[test]
fn all_layers_report_at_once_and_one_mistake_is_one_finding() {
    let project = Project::new();
    let checks = format!(
        "{{result_typ: cif_valeu, test_type: within, cif_entry_name: x.y, min_value: 1,5, max_value: 2}}, 7, {}",
        is("[1]")
    );
    let cases = [
        case("a", "read_cif", "{name: input_cfi, type: external_file, value: gone.cif}", &checks),
        case("a", "read_cif", &input(1), SUCCEEDS).replace("input_parameters", "parameters"),
    ];
    let expected = [
        "unknown-parameter",
        "missing-file",
        "unknown-key",
        "unknown-word",
        "data-name",
        "decimal-comma",
        "wrong-type",
        "wrong-type",
        "duplicate-case",
        "unknown-key",
    ];
    assert_eq!(project.suite("builtin", &cases).findings(""), expected);
}

#[test]
fn no_slip_in_a_suite_panics_or_sets_off_a_cascade() {
    let project = Project::new();
    project.copy("suites", "suites");
    let file = "suites/cell_tools/test_cell_tools.yaml";
    let whole = project.read(file);
    let keys: Vec<_> = whole
        .match_indices(':')
        .map(|(at, _)| at)
        .filter(|&at| at > whole.find("application_slug").unwrap())
        .collect();
    for at in keys.into_iter().filter(|&at| {
        !whole[..at].ends_with("file")
            && !whole[..at].ends_with("volume")
            && !whole[..at].ends_with("crystal")
            && !whole[..at].ends_with("tolerance")
    }) {
        project.write(file, format!("{}x{}", &whole[..at], &whole[at..]));
        assert_eq!(project.findings(file).len(), 1, "{}", &whole[at.saturating_sub(40)..at]);
    }
    let lines: Vec<_> = whole.lines().collect();
    for gone in 0..lines.len() {
        let ran = project
            .write(file, [&lines[..gone], &lines[gone + 1..]].concat().join("\n"))
            .start(&format!("validate {file}"))
            .finish();
        assert!(matches!(ran.code, 0 | 2), "{}", ran.text);
    }
}

#[test]
fn checks_that_can_hold_together_are_no_contradiction() {
    let project = Project::new();
    let check = |rest: &str| format!("{{result_type: cif_value, cif_entry_name: _x.y, {rest}}}");
    for (first, second, contradict) in [
        ("test_type: match, expected_value: 1", "test_type: match, expected_value: '1.0'", false),
        ("test_type: match, expected_value: 1", "test_type: match, expected_value: 2", true),
        (
            "test_type: match, expected_value: 1",
            "test_type: non-match, forbidden_value: '1'",
            false,
        ),
        ("test_type: match, expected_value: 1", "test_type: non-match, forbidden_value: 1.0", true),
        ("test_type: at_least, min_value: 1", "test_type: at_most, max_value: 1", false),
        ("test_type: at_least, min_value: 2", "test_type: at_most, max_value: 1", true),
        (
            "test_type: match, expected_value: 3",
            "test_type: within, min_value: 1, max_value: 2",
            true,
        ),
        ("test_type: present, data_block: a", "test_type: missing, data_block: b", false),
    ] {
        project.suite(
            "builtin",
            &[case("a", "read_cif", &input(1), &format!("{}, {}", check(first), check(second)))],
        );
        assert_eq!(project.findings("") == ["contradiction"], contradict, "{first} and {second}");
    }
    for checks in [format!("{SUCCEEDS}, {FAILS}"), format!("{FAILS}, {}", is(1))] {
        assert_eq!(
            project.suite("builtin", &[case("a", "read_cif", &input(1), &checks)]).findings(""),
            ["contradiction"]
        );
    }
}

#[test]
fn findings_come_in_four_formats_and_warnings_can_be_denied() {
    let project = Project::new();
    project.write(
        "suites/a,b.yaml",
        suite(
            "builtin",
            &[case(
                "\"100%\\n::x\"",
                "read_cif",
                &input(1),
                "{result_type: status, expected: warning}",
            )],
        ),
    );
    project.run("validate", 0).says("warning[status-warning]");
    project.run("compile --deny-warnings", 2);
    let finding = project.run("validate --format json", 0).json()["findings"][0].clone();
    assert_eq!(
        json!([finding["severity"], finding["file"], finding["line"], finding["column"]]),
        json!(["warning", "suites/a,b.yaml", 7, 56])
    );
    let ran = project
        .run("validate --format github", 0)
        .says("::warning file=suites/a%2Cb.yaml,line=7,col=56,title=status-warning::")
        .says("100%25%0A\\::x");
    assert_eq!(ran.stdout.lines().count(), 1);
    assert_eq!(
        project.run("validate --format sarif", 0).json()["runs"][0]["results"][0]["ruleId"],
        "status-warning"
    );
    assert_eq!(project.run("run --format json", 1).json()["findings"][0], finding);
}

#[test]
fn a_damaged_truncated_or_newer_plan_is_refused_with_its_cause() {
    let project = Project::new();
    project.suite("builtin", &echoes("read_cif", 0..1)).run("compile", 0);
    let whole = fs::read(project.path("build/plan.bin")).unwrap();
    for at in (12..whole.len()).step_by(11) {
        let mut flipped = whole.clone();
        flipped[at] ^= 0x10;
        project.write("bad.bin", flipped).run("execute bad.bin --no-cache", 2).says("the plan is");
        project.write("bad.bin", &whole[..at]).run("execute bad.bin", 2).says("truncated");
    }
    project
        .write("bad.bin", [&whole[..8], &[3], &whole[9..]].concat())
        .run("execute bad.bin", 2)
        .says("newer release");
    project.run("execute suites/suite.yaml", 2).says("not a plan");
}

#[test]
fn a_file_name_in_a_plan_cannot_lead_out_of_its_folder() {
    use plan::file::{Plan, Spool};
    let project = Project::new();
    project.suite("builtin", &echoes("read_cif", 0..1)).run("compile", 0);
    let honest = Plan::open(&project.path("build/plan.bin")).unwrap();
    let (mut suite, spool) = (honest.suites()[0].clone(), Spool::default());
    let mut body = honest.body(&suite).unwrap();
    let plan::Value::File { filename, .. } = &mut body.actions[0].arguments[0].1 else { panic!() };
    *filename = "../escaped".into();
    let bytes = plan::format::v2::encode(&body);
    suite.body = plan::Digest::of(&bytes);
    spool.put(suite.body, &bytes).unwrap();
    Plan::write(vec![suite], spool, Some(&project.path("forged.bin"))).unwrap();
    project.run("execute forged.bin", 2).says("lead out of its folder");
    project.run("inspect forged.bin --extract out", 2).says("lead out of its folder");
}

#[test]
fn a_suite_that_is_linked_into_two_folders_runs_in_both() {
    let project = Project::new();
    project.write("suites/a/in.cif", "data_x _x.y 1").write("suites/b/in.cif", "data_x _x.y 2");
    project.write(
        "suites/a/test.yaml",
        suite("builtin", &[reads("in.cif")[0].replace(SUCCEEDS, &is(1))]),
    );
    project.shell("ln -s ../a/test.yaml suites/b/ && ln -s a suites/same").exits(0);
    project.run("run suites suites/a", 1).gives("passed failed");
}

#[test]
fn a_mistake_in_a_spec_or_a_slug_is_not_silent() {
    let project = Project::local(&[("copy", "cp {input_cif} {out}", &["input_cif"])]);
    assert_eq!(project.suite("toll", &echoes("copy", 0..2)).findings(""), ["similar-application"]);
    project
        .suite("unrelated", &echoes("copy", 0..2))
        .run("validate", 0)
        .says("were not checked for unrelated");
    project.suite("tool", &echoes("copy", 0..2)).run("validate", 0).omits("not checked");
    assert_eq!(
        project.edit("app/config_tool.yaml", "parameters", "paramters").findings(""),
        ["invalid-spec"]
    );
}

#[test]
fn findings_stay_few_and_on_the_right_line() {
    let project = Project::new();
    let many = with(
        reads("gone/${{ matrix.n }}.cif")[0].clone(),
        &format!("matrix: {{n: {:?}}}", (0..50).collect::<Vec<_>>()),
    );
    assert_eq!(project.suite("builtin", &[many]).findings("").len(), 10);
    project.run("validate", 2).says("and 40 more like it");
    project
        .suite("builtin", &[reads("a.cif")[0].replace("    input_p", "\tinput_p")])
        .run("validate", 2)
        .says("suite.yaml:6:");
    let blank = case(
        "a",
        "read_cif",
        &input(1),
        "{result_type: cif_loop_value, test_type: present, cif_entry_name: _x.y, rows: any, row_lookup: }",
    );
    assert_eq!(project.suite("builtin", &[blank]).findings(""), ["wrong-type"]);
}
