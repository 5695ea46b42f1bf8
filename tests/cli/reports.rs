//! The files that a run writes.

use crate::common::*;

const HOSTILE: &str =
    r#""</script><img src=x onerror=document.title='taken'> & \e[31m\r::error::\u202E""#;

fn mixed() -> Project {
    let project = Project::local(&[
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
        ("fail", "printf '\\033[2J\\n::stop-commands::x <b>\\n' >&2; exit 1", &[]),
        ("absent", "no-such-program", &[]),
    ]);
    let within = "{result_type: cif_value, test_type: within, cif_entry_name: _x.y, min_value: 1, max_value: 2}";
    project.write("suites/ref.cif", "data_x _x.y 1");
    project.suite(
        "tool",
        &[
            case("fine", "copy", &input(1), &is(1)),
            case(
                HOSTILE,
                "copy",
                &input(3),
                &format!("{within}, {{result_type: cif_compare, reference: ref.cif}}"),
            ),
            case("noisy", "fail", "", SUCCEEDS),
            case("absent", "absent", "", SUCCEEDS),
        ],
    );
    project
}

#[test]
fn the_json_report_keeps_the_contract_also_from_the_cache() {
    let project = Project::new();
    project.suite("builtin", &echoes("read_cif", 1..2)).run("run", 0);
    let mut report = project.reported("run", 0).report;
    assert_eq!(
        report["summary"],
        json!({"passed": 1, "failed": 0, "error": 0, "blocked": 0, "skipped": 0, "executed": 0, "cached": 1})
    );
    let checks = json!([{"passed": true, "message": "_x.y is 1", "seen": "1"}]);
    let command = report["cases"][0].as_object_mut().unwrap().remove("command").unwrap();
    assert_eq!(command["arguments"], json!([["input_cif", "input_cif.cif"]]));
    assert_eq!(
        report["cases"],
        json!([{"suite": "suites/suite.yaml", "name": "case 1", "result": "passed", "cached": true, "seconds": 0.0, "message": null, "checks": checks, "index": 0}])
    );
}

#[test]
fn names_and_outputs_stay_text_on_the_terminal_and_in_ci() {
    let ran = mixed()
        .with_variable("GITHUB_ACTIONS", "true")
        .run("run", 1)
        .says("\\u{1b}[31m")
        .omits("\x1b")
        .omits("\r")
        .omits("\u{202E}");
    let commands: Vec<_> =
        ran.text.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert_eq!(commands.len(), 4, "{}", ran.text);
    assert!(commands.iter().all(|line| line.starts_with("::error file=suites/suite.yaml,")));
}

#[test]
fn junit_is_well_formed_and_counts_each_kind() {
    let Some(()) = needs("python3 -V") else { return };
    let project = mixed();
    project.run("run --junit out/junit.xml", 1);
    let script = "import xml.etree.ElementTree as E; print([[c.tag for c in t] for t in E.parse('out/junit.xml').iter('testcase')])";
    project
        .shell(&format!("python3 -c \"{script}\""))
        .says("[[], ['failure'], ['failure'], ['error']]");
}

#[test]
fn debug_saves_the_outputs_of_failures_even_from_the_cache() {
    let project = mixed();
    project.run("run", 1);
    project.run("run --debug --log-dir kept", 1).says("a summary are in kept/");
    let read = |name: &str| project.shell(&format!("cat kept/*/{name}")).exits(0);
    assert_eq!(read("2-*/out.cif").stdout, "data_x\n_x.y 3\n");
    read("3-noisy/stderr.txt").says("stop-commands");
    read("4-absent/stderr.txt").says("no-such-program");
    read("summary.log").says("noisy: failed").omits("fine");
}

#[test]
fn a_run_that_cannot_start_leaves_no_older_report() {
    let project = mixed();
    let line = "run --report-json r.json --junit r.xml --html r.html";
    project.run(line, 1);
    project.edit("suites/suite.yaml", "command_name", "comand_name").run(line, 2);
    assert!(["r.json", "r.xml", "r.html"].iter().all(|name| !project.path(name).exists()));
}

#[test]
fn a_report_never_replaces_a_suite_and_a_failed_merge_leaves_none() {
    let project = mixed();
    project.run("run --junit suites/suite.yaml", 2).says("not overwritten");
    project.run("run --shard 1/2 --report-json one.json --junit all.xml --filter fine", 0);
    project.run("merge one.json --junit all.xml --report-json one.json", 2).says("not overwritten");
    project.run("merge one.json --junit all.xml", 2).says("missing");
    assert_eq!(["one.json", "all.xml"].map(|name| project.path(name).exists()), [true, false]);
}
