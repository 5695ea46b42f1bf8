//! No option costs a user a file.

use crate::common::*;

const OPTIONS: [&str; 5] = ["-o", "--report-json", "--junit", "--html", "--zip"];

fn project() -> Project {
    let project = Project::new();
    let file = |name| format!("{{name: input_cif, type: external_file, value: {name}}}");
    project.write("suites/in.inp", "data_x _x.y 1").write("suites/other", "");
    project.suite(
        "builtin",
        &[
            case("a", "read_cif", &file("in.inp"), &is(1)),
            case("b", "read_cif", &file("other"), SUCCEEDS),
        ],
    );
    project
}

#[test]
fn an_output_replaces_only_an_older_one_of_its_kind() {
    let project = project();
    project.write("notes.md", "mine").shell("ln -s notes.md link").exits(0);
    for option in OPTIONS {
        for name in ["suites/in.inp", "suites/other", "notes.md", "link"] {
            let before = project.read(name);
            project.run(&format!("run {option} {name}"), 2).says("not overwritten");
            assert_eq!(project.read(name), before);
        }
        for _ in 0..2 {
            project.run(&format!("run {option} out{option}"), 0);
        }
    }
    project.run("run --junit out--html", 2).says("not overwritten");
    project.run("run --junit same --html ./same", 2).says("both write");
    project.run("execute out-o --report-json out-o", 2).says("not overwritten");
    project.run("merge out--report-json --report-json out--report-json", 2).says("not overwritten");
    project.run("merge out--report-json", 0);
}

#[test]
fn a_report_that_a_suite_reads_is_an_input_too() {
    let project = project();
    project.run("run --report-json suites/report", 0);
    let report =
        project.edit("suites/suite.yaml", "value: other", "value: report").read("suites/report");
    project.run("run --report-json suites/report", 2).says("one of the sources");
    assert_eq!(project.read("suites/report"), report);
}

#[test]
fn links_pipes_and_devices_are_written_through() {
    let project = project();
    for option in OPTIONS {
        let script = format!(
            "set -e; rm -f link real pipe; ln -s real link; mkfifo pipe; cat pipe > piped &
             for to in link link pipe /dev/null; do qcrbox-suite run {option} $to; done; wait
             test -L link -a -s real -a -p pipe -a -s piped -a -c /dev/null"
        );
        project.shell(&script).exits(0);
    }
}

#[test]
fn a_slip_on_the_command_line_keeps_the_plan() {
    let project = project();
    project.run("compile", 0);
    for slip in [
        "run build/plan.bin",
        "run --shrad 1/2",
        "run suits",
        "run --config qcrbox-suit.yaml",
        "compile build/plan.bin",
        "compile build/plan.bin --shard 1/2",
    ] {
        project.run(slip, 2);
        project.run("execute", 0);
    }
}

#[test]
fn a_reference_is_written_only_from_a_sound_case_that_needs_it() {
    let project = Project::new();
    let compare = "{result_type: cif_compare, reference: ref.cif, allowed_deviation: 0.5}";
    project.write("suites/ref.cif", "data_x _x.y 1 # mine");
    let update = |value: f64, other: f64, code| {
        project.suite(
            "builtin",
            &[case("a", "read_cif", &input(value), &format!("{compare}, {}", is(other)))],
        );
        project.run("run --update-references", code);
        project.read("suites/ref.cif")
    };
    assert!(update(1.2, 1.2, 0).contains("mine"));
    assert!(update(5.0, 6.0, 1).contains("mine"));
    assert!(update(5.0, 5.0, 0).contains("_x.y 5"));
}

#[test]
fn a_reference_keeps_the_blocks_that_are_not_compared() {
    let (project, reference) = (Project::new(), "data_x _x.y 1 data_mine _x.y 7");
    let compare = "{result_type: cif_compare, reference: ref.cif, data_block: x}";
    project.write("suites/ref.cif", reference);
    project.suite("builtin", &[case("a", "read_cif", &input(2), compare)]);
    project.run("run --update-references", 1).says("`mine` is not compared");
    assert_eq!(project.read("suites/ref.cif"), reference);
    project.write("suites/ref.cif", "data_x _x.y 1").run("run --update-references", 0);
}

#[test]
fn the_cache_folder_is_marked_unless_it_holds_a_users_file() {
    let project = project();
    project.run("run", 0);
    assert!(
        project
            .read("build/cache/CACHEDIR.TAG")
            .starts_with("Signature: 8a477f597d28d172789f06886806bc55")
    );
    assert_eq!(project.read("build/cache/.gitignore"), "*\n");
    project.run("run --cache-dir suites", 0);
    assert!(!project.path("suites/.gitignore").exists());
}
