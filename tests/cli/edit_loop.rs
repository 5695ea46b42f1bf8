//! Choosing what to run, and running it again.

use crate::cache::copier;
use crate::common::*;

#[test]
fn filters_select_by_name_or_suite_and_must_select_something() {
    let project = copier();
    project
        .suite("tool", &echoes("copy", 0..3))
        .write("suites/remote.yaml", suite("demo", &echoes("echo", 7..8)));
    assert_eq!(
        project.reported("run --filter 'CASE 1' --filter 'e 2'", 0).of_cases("name"),
        ["case 1", "case 2"]
    );
    project.run("run --filter suite.yaml", 0).ran(1, 2);
    project.run("run --filter 'caes 1'", 2).says("did you mean `case 1`?");
}

#[test]
fn rerun_failed_runs_the_failures_afresh_and_keeps_the_new_result() {
    let project = Project::local(&[("read", UNSEEN_VALUE, &["n"])]).with_variable("CI_VALUE", "1");
    let cases = [1, 2]
        .map(|n| case(&format!("wants {n}"), "read", &format!("{{name: n, value: {n}}}"), &is(n)));
    project.suite("tool", &cases).run("run", 1);
    let project = project.with_variable("CI_VALUE", "2");
    project.run("run", 1).ran(0, 2);
    assert_eq!(project.reported("run --rerun-failed", 0).ran(1, 0).of_cases("name"), ["wants 2"]);
    project.run("run", 0).ran(0, 2);
    project.run("run --rerun-failed", 2).says("selects no case");
}

#[test]
fn fail_fast_cancels_the_rest() {
    let project = copier();
    let rest = (0..20).map(|n| case(&n.to_string(), "wait", "", SUCCEEDS));
    project
        .suite(
            "tool",
            &[case("bad", "fail", "", SUCCEEDS)].into_iter().chain(rest).collect::<Vec<_>>(),
        )
        .edit("app/config_tool.yaml", "0.3", "600");
    assert_eq!(
        project.run("run --fail-fast --jobs 1", 1).says("cancelled by --fail-fast").count("error"),
        20
    );
}

#[test]
fn a_dry_run_lists_and_runs_nothing() {
    Server::each(|server| {
        let project = Project::on(server);
        project
            .suite("demo", &echoes("echo", 0..2))
            .run("run --dry-run", 0)
            .says("RUN     case 1")
            .says("why: new")
            .says("2 cases would run");
        assert_eq!(server.stat("invocations") + server.stat("uploads"), 0);
        project.run("run", 0);
        project
            .edit("suites/suite.yaml", &input(1), &input(5))
            .run("run --dry-run", 0)
            .says("input `input_cif` changed")
            .says("1 case would run");
    });
}

#[test]
fn repeat_names_the_cases_whose_verdict_varies() {
    let project = Project::local(&[
        ("flip", "cd \"$TEST_SIDE\"; echo >> n; test $(wc -l < n) != 2", &[]),
        ("steady", "true", &[]),
    ]);
    project
        .suite("tool", &[case("coin", "flip", "", SUCCEEDS), case("rock", "steady", "", SUCCEEDS)]);
    project
        .run("run --repeat 3", 1)
        .ran(6, 0)
        .gives("failed passed")
        .says("2 passed, 1 failed")
        .says("varies between runs for: coin");
    project.run("run --repeat 2", 0).says("same result in all 2 runs");
}

#[test]
fn watch_reruns_what_a_saved_file_affects() {
    let project = copier();
    let from_file = case(
        "from file",
        "copy",
        "{name: input_cif, type: external_file, value: ../data/a.cif}",
        &is(1),
    );
    project
        .write("data/a.cif", "data_x _x.y 1")
        .suite("tool", &[&[from_file][..], &echoes("copy", 5..6)].concat());
    let running = project.start("run . --watch");
    let mut rounds = 0;
    let mut expect = |text: &str| {
        rounds += 1;
        wait_until(text, || running.printed().matches("Watching").count() >= rounds);
        let printed = running.printed();
        let last = printed
            .lines()
            .rfind(|line| line.contains(" ran, ") || line.contains("qcrbox-suite explain"))
            .unwrap();
        assert!(last.contains(text), "round {rounds}:\n{printed}");
    };
    // In one step, as editors save, so that a slow machine sees no half-written file.
    let save = |name: &str, content: &str| {
        std::fs::rename(project.write("draft", content).path("draft"), project.path(name)).unwrap()
    };
    let clean = project.read("suites/suite.yaml");
    expect("2 commands ran");
    save("data/a.cif", "data_x _x.y 2");
    expect("1 command ran");
    save("suites/suite.yaml", &clean.replace("command_name", "comand_name"));
    expect("2 errors");
    save("suites/suite.yaml", &clean);
    expect("0 commands ran");
    save("notes.txt", "of no concern");
    save("app/version.txt", "2");
    expect("2 commands ran");
    save("suites/new.yaml", &suite("tool", &echoes("copy", 8..9)));
    expect("1 command ran");
    running.signal("INT");
    assert_eq!(running.finish().exits(130).text.matches("Watching").count(), 6);
}
