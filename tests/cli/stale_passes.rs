//! A failure that we have seen is never followed by a cached pass.

use crate::common::*;

fn flaky() -> Project {
    let project = Project::local(&[("go", UNSEEN_VALUE, &[])]).with_variable("CI_VALUE", "1");
    project.suite("tool", &[case("a", "go", "", &is(1))]);
    project
}

#[test]
fn a_failure_under_any_flag_withdraws_the_stored_pass() {
    for flag in ["--no-cache", "--repeat 2"] {
        let project = flaky();
        project.write("suites/twin.yaml", project.read("suites/suite.yaml")).run("run", 0);
        let project = project.with_variable("CI_VALUE", "2");
        project.run("run", 0).ran(0, 2);
        project.run(&format!("run suites/suite.yaml {flag}"), 1);
        project.run("run suites/twin.yaml", 1);
        project.run("run", 1).gives("failed failed");
    }
}

#[test]
fn a_remote_cache_does_not_bring_it_back() {
    let project = flaky();
    project.run("run --remote-cache remote --remote-cache-write", 0);
    let project = project.with_variable("CI_VALUE", "2");
    project.run("run --remote-cache remote --no-cache", 1);
    project.run("run --remote-cache remote", 1);
    project.run("run --remote-cache remote --rerun-failed", 1);
    project.run("run --remote-cache remote", 1);
}

#[test]
fn a_cancelled_case_counts_as_not_passed() {
    let project = Project::local(&[
        ("go", "cp {input_cif} {out}", &["input_cif"]),
        ("wait", "sleep 600", &[]),
    ]);
    project.suite(
        "tool",
        &[case("wrong", "go", &input(1), &is(2)), case("waits", "wait", "", SUCCEEDS)],
    );
    project.run("run --fail-fast -j 2", 1);
    project.run("run --rerun-failed --timeout 0.5", 1).gives("failed error");
}

#[test]
fn a_dry_run_that_shows_a_failure_is_red() {
    let project = flaky();
    let project = project.with_variable("CI_VALUE", "2");
    project.run("run --dry-run", 0).says("1 case would run");
    project.run("run", 1);
    project.run("run --dry-run", 1).says("FAIL");
}

#[test]
fn a_rebuild_of_one_stack_reruns_its_cases() {
    let servers = [Server::fake(true), Server::fake(true)];
    let project = Project::new();
    let line = format!("run --qcrbox-url {} --qcrbox-url {}", servers[0].url, servers[1].url);
    project.suite("demo", &echoes("echo", 0..8)).run(&line, 0);
    project.run(&line, 0).ran(0, 8);
    servers[1].break_echo();
    project.run(&line, 1);
    project.write(
        "qcrbox-suite.yaml",
        "applications: {demo: {fingerprint: {command: [printenv, QCRBOX_API_URL]}}}",
    );
    project.run(&line, 2).says("one build for");
}

#[test]
fn shards_of_different_builds_do_not_merge() {
    let project = Project::local(&[("go", "cp {input_cif} {out}", &["input_cif"])]);
    project.suite("tool", &echoes("go", 0..2)).run("run --shard 1/2 --report-json 1.json", 0);
    project.write("app/version.txt", "2").run("execute --shard 2/2 --report-json 2.json", 0);
    project.run("merge 1.json 2.json", 2).says("another build of tool");
    project.run("execute --shard 1/2 --report-json 1.json", 0);
    project.run("merge 1.json 2.json", 0);
}

#[test]
fn a_configuration_among_the_suites_is_not_passed_over() {
    let project = Project::new();
    project
        .suite("builtin", &echoes("read_cif", 0..1))
        .write("suites/qcrbox-suite.yaml", "jobs: 1");
    project.run("run", 2).says("--config suites/qcrbox-suite.yaml");
    project.run("validate suites/suite.yaml", 0).says("not in use");
    project.run("run --config suites/qcrbox-suite.yaml", 0);
    project
        .shell("mkdir suites/below && cd suites/below && qcrbox-suite run ..")
        .exits(0)
        .says("0 commands ran");
    assert!(
        project.path("suites/build/cache").is_dir()
            && !project.path("suites/below/build/cache").exists()
    );
}

#[test]
fn what_may_have_been_a_test_is_a_finding() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
    let project = Project::new();
    project.suite(
        "builtin",
        &[case("a", "read_cif", "{name: input_cif, type: external_file, value: in.hkl}", SUCCEEDS)],
    );
    project.write("suites/in.hkl", pointer).run("run", 2).says("git lfs pull");
    project.write("suites/in.hkl", "data_x").run("run", 0);
    for (content, complaint) in
        [("", "is empty"), ("# test_cases:\n", "is empty"), (pointer, "git lfs pull")]
    {
        project.write("suites/olex2.yaml", content).run("run", 2).says(complaint);
    }
    project.copy("examples/sbml/cases", "cases").run("validate cases", 0);
    project
        .shell("rm cases/00001/00001-results.csv; qcrbox-suite validate cases")
        .exits(2)
        .says("lacks 00001-results.csv");
}
