//! Picking cases, and what is printed of them.

use crate::common::*;

fn project() -> Project {
    let project = Project::local(&[
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
        ("refuse", "echo Traceback >&2; exit 1", &[]),
    ]);
    let tagged =
        |name, tags| with(case(name, "copy", &input(name), &is(name)), &format!("tags: {tags}"));
    project.suite(
        "tool",
        &[tagged("urea", "[quick]"), tagged("urea_2", "[slow, big]"), tagged("quartz", "slow")],
    );
    project
}

#[test]
fn tags_names_and_exclusions_select_alike_in_run_and_execute() {
    let project = project();
    project.run("compile suites -o all.bin", 0);
    for start in ["run suites", "execute all.bin"] {
        let names = |options: &str| {
            project.reported(&format!("{start} {options}"), 0).of_cases("name").join(" ")
        };
        assert_eq!(names("--tag slow"), "urea_2 quartz");
        assert_eq!(names("--tag slow --exclude-tag big"), "quartz");
        assert_eq!(names("--exclude UREA"), "quartz");
        assert_eq!(names("--filter ./suites/suite.yaml::urea"), "urea");
        project.run(&format!("{start} --tag slwo"), 2).says("`slow`");
        project.run(&format!("{start} --filter suites/suite.yaml::ure --filter quartz"), 2);
        project.run(&format!("{start} --tag big --exclude-tag slow"), 2);
    }
    assert_eq!(project.reported("run suites/suite.yaml::urea", 0).of_cases("name"), ["urea"]);
    project
        .shell("cd side && qcrbox-suite run ../suites/suite.yaml::urea")
        .exits(0)
        .says("1 passed");
}

#[test]
fn a_failed_command_is_told_once_with_the_line_that_reruns_it() {
    let project = project();
    let checks = [SUCCEEDS.into(), is(1), is(2).replace("_x.y", "_x.z")].join(", ");
    project.write("suites/more.yaml", suite("tool", &[case("it's broken", "refuse", "", &checks)]));
    let ran = project.run("run suites -q -j 1", 1).says("Traceback").omits("✗").omits("urea");
    let line = ran.text.lines().find_map(|line| line.trim().strip_prefix("rerun: ")).unwrap();
    project.shell(line).exits(1).gives("failed");
}

#[test]
fn a_missing_reference_costs_only_its_own_case() {
    let project = project();
    let lacking =
        case("lacking", "copy", &input(1), "{result_type: cif_compare, reference: no.cif}");
    project.write("suites/more.yaml", suite("tool", &[lacking]));
    project.run("run suites", 3).gives("error passed passed passed").says("--update-references");
    project.run("run suites --filter urea", 0);
    project.run("validate suites", 2);
}

#[test]
fn another_version_is_tried_without_editing_the_suites() {
    let project = project();
    project.edit("app/config_tool.yaml", r#""version":"1""#, r#""version":"2""#);
    project.run("run suites", 2);
    project.run("run suites --application-version tool=2", 0).ran(3, 0);
    project
        .run(
            "validate suites/suite.yaml --application-version tool=2 --application-version tol=2",
            2,
        )
        .says("`tool`");
}
