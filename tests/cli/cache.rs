//! What is reused, and what must not be.

use crate::common::*;
use std::fs;

pub fn copier() -> Project {
    Project::local(&[
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
        ("mark", "(cat {input_cif}; echo _x.z 1) > {out}", &["input_cif"]),
        ("fail", "exit 1", &[]),
        ("wait", "sleep 0.3", &[]),
    ])
}

#[test]
fn only_what_changed_runs_and_a_rebuild_passes_nothing() {
    Server::each(|server| {
        // An older server has to run one command to show which build it has.
        let probe = u64::from(!server.is_latest);
        let project = Project::on(server);
        project.suite("demo", &echoes("echo", 0..3)).run("run", 0).ran(3, 0);
        project.run("run", 0).ran(probe, 3 - probe);
        project
            .edit("suites/suite.yaml", &is(1), &is(9))
            .run("run", 1)
            .gives("passed failed passed")
            .ran(probe, 3 - probe);
        project
            .edit("suites/suite.yaml", &input(1), &input(9))
            .run("run --explain", 0)
            .ran(1, 2)
            .says("input `input_cif` changed");
        project.edit("suites/suite.yaml", "case 2", "renamed").run("run", 0).ran(probe, 3 - probe);
        server.break_echo();
        project
            .run("run --explain", 1)
            .ran(3, 0)
            .gives("failed failed failed")
            .says("application rebuilt");
    });
}

#[test]
fn only_a_fingerprint_command_outlives_a_restart() {
    Server::each(|server| {
        let project = Project::on(server);
        project.suite("demo", &echoes("echo", 0..2)).write("image", "one");
        project
            .write(
                "qcrbox-suite.yaml",
                "applications: {demo: {fingerprint: {value: 1.10, files: [image]}}}",
            )
            .run("run", 0);
        server.control("restart", Value::Null);
        project.run("run", 0).ran(2, 0);
        project.edit("qcrbox-suite.yaml", "1.10", "1.1").run("run", 0).ran(2, 0);

        project.write("qcrbox-suite.yaml", r#"applications: {demo: {fingerprint: {command: [sh, -c, 'test -n "$QCRBOX_API_URL" && cat image']}}}"#).run("run", 0).ran(2, 0);
        server.control("restart", Value::Null);
        project.run("run", 0).ran(0, 2);
        project.write("image", "two").run("run", 0).ran(2, 0);
    });
}

#[test]
fn a_fingerprint_that_identifies_nothing_is_refused() {
    for (fingerprint, cause) in [
        ("{files: ['*.py']}", "matches no file"),
        ("{command: ['false']}", "failed"),
        ("{command: ['true']}", "printed nothing"),
        ("{}", "is empty"),
    ] {
        copier()
            .edit("qcrbox-suite.yaml", "{files: [app/version.txt]}", fingerprint)
            .suite("tool", &echoes("copy", 0..1))
            .run("run", 2)
            .says(cause);
    }
}

#[test]
fn the_spec_and_the_files_on_its_command_line_count() {
    let project = Project::local(&[("script", "sh ../script.sh > {out}", &[])]);
    project
        .write("app/script.sh", "echo data_x _x.y 1")
        .suite("tool", &[case("a", "script", "", &is(1))])
        .run("run", 0);
    project.run("run", 0).ran(0, 1);
    project.edit("app/config_tool.yaml", "sh ../", "sh -e ../").run("run", 0).ran(1, 0);
    project.edit("app/script.sh", "1", "2").run("run", 1).ran(1, 0);
}

#[test]
fn a_result_made_while_the_fingerprint_changes_is_not_kept() {
    for change in
        ["echo 2 > version.txt", "echo 2 > version.txt; sleep 0.05; printf 1 > version.txt"]
    {
        let change = format!("cd \"$TEST_SIDE/../app\"; {change}");
        let project = Project::local(&[("drift", &change, &[])]);
        project
            .suite("tool", &[case("a", "drift", "", SUCCEEDS)])
            .run("run", 0)
            .says("changed during the run");
        project.write("app/version.txt", "1").run("run", 0).ran(1, 0);
    }
}

#[test]
fn a_failure_is_reused_only_by_a_case_that_expects_it() {
    let project = copier();
    project.suite("tool", &[case("a", "fail", "", FAILS)]).run("run", 0);
    project.edit("suites/suite.yaml", "name: a", "name: b").run("run", 0).ran(0, 1);
    project
        .suite("tool", &[case("a", "fail", "", SUCCEEDS)])
        .run("run --explain", 1)
        .ran(1, 0)
        .says("failed last time");
}

#[test]
fn a_shorter_timeout_is_not_met_from_the_cache_or_by_another_case() {
    let project = copier();
    let hasty = with(case("hasty", "wait", "", SUCCEEDS), "timeout_seconds: 0.05");
    project
        .suite("tool", &[case("patient", "wait", "", SUCCEEDS), hasty.clone()])
        .run("run", 3)
        .gives("passed error")
        .ran(1, 0);
    project.suite("tool", &[hasty]).run("run", 3).says("timed out");
}

#[test]
fn a_case_an_application_or_a_run_can_opt_out() {
    let project = copier();
    let [kept, fresh] = echoes("copy", 0..2).try_into().unwrap();
    project.suite("tool", &[kept, with(fresh, "cache: false")]).run("run", 0);
    project.run("run", 0).ran(1, 1);
    project.run("run --no-cache", 0).ran(2, 0);
    project
        .edit("qcrbox-suite.yaml", "backend: local", "backend: local, cache: false")
        .run("run", 0)
        .ran(2, 0);
}

#[test]
fn verdicts_hold_only_for_this_exact_build() {
    let project = copier();
    project.suite("tool", &echoes("copy", 0..1)).run("run", 0);
    // Only the suite's record of its verdicts is left to answer.
    fs::remove_dir_all(project.path("build/cache/v2/results")).unwrap();
    project.run("run", 0).ran(0, 1);
    project
        .shell(&format!("cp '{BINARY}' other && echo >> other && ./other run"))
        .exits(0)
        .ran(1, 0);
}

#[test]
fn damage_anywhere_in_the_cache_is_a_miss() {
    let project = copier();
    project
        .suite(
            "tool",
            &[case("right", "mark", &input(1), &is(1)), case("wrong", "mark", &input(2), &is(1))],
        )
        .write("suites/z.yaml", suite("tool", &echoes("copy", 5..6)));
    project.run("run", 1);
    let files = files_under(&project.path("build/cache"));
    let mut random = fastrand::Rng::with_seed(3);
    for file in &files {
        let whole = fs::read(file).unwrap();
        let mut flipped = whole.clone();
        flipped[random.usize(..whole.len())] ^= 1 << random.u8(..8);
        let another = fs::read(random.choice(&files).unwrap()).unwrap();
        for damaged in [
            Some(flipped),
            Some(whole[..whole.len() / 2].into()),
            Some(Vec::new()),
            Some(another),
            None,
        ] {
            damaged.map_or_else(|| fs::remove_file(file), |bytes| fs::write(file, bytes)).unwrap();
            project.run("execute", 1).gives("passed failed passed");
        }
        fs::write(file, whole).unwrap();
    }
    project.run("execute", 1).ran(0, 3);
}

#[test]
fn it_survives_kill_9_and_four_runs_at_once() {
    let project = copier();
    let cases: Vec<_> =
        (0..120).map(|n| case(&n.to_string(), "mark", &input(n), &is(n - n % 2))).collect();
    let expected = ["passed failed"; 60].join(" ");
    project.suite("tool", &cases).run("compile", 0);
    let mut random = fastrand::Rng::with_seed(11);
    let litter = tempfile::tempdir().unwrap();
    let project = project.with_variable("TMPDIR", litter.path().to_str().unwrap());
    for _ in 0..10 {
        let running = project.start("execute");
        std::thread::sleep(std::time::Duration::from_millis(random.u64(5..120)));
        drop(running);
    }
    project.run("execute", 1).gives(&expected);
    project.write("app/version.txt", "2");
    let runs =
        ["run", "run", "run", "run", "cache prune --max-size 0"].map(|line| project.start(line));
    runs.map(|running| running.finish())
        .into_iter()
        .take(4)
        .for_each(|ran| drop(ran.gives(&expected)));
    project.shell("rm -r \"$TMPDIR\"").exits(0);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_a_warning() {
    let project = copier();
    project
        .suite("tool", &echoes("copy", 0..3))
        .write("blocked", "a file where the folder should be");
    let ran = project.run("run --cache-dir blocked", 0).ran(3, 0);
    assert_eq!(ran.text.matches("cannot write to the cache").count(), 1);
}

#[test]
fn a_full_disk_and_a_read_only_cache_change_no_verdict() {
    let Some(()) = needs("unshare -rm mount -t tmpfs none /tmp") else { return };
    let project = copier();
    project.suite(
        "tool",
        &[&echoes("copy", 0..20)[..], &[case("wrong", "copy", &input(1), &is(2))]].concat(),
    );
    let on_disk = |size: &str, script: &str| {
        project.shell(&format!("mkdir -p disk && unshare -rm sh -c 'mount -t tmpfs -o size={size} none disk && {script}'"))
    };
    let run = "qcrbox-suite run --cache-dir disk";
    on_disk("16k", &format!("{run} >/dev/null; {run}"))
        .exits(1)
        .says("20 passed, 1 failed")
        .says("No space left");
    on_disk("4m", &format!("{run} >/dev/null; mount -o remount,ro disk && {run}"))
        .exits(1)
        .says("20 passed, 1 failed")
        .says("0 commands ran");
    on_disk("4k", "echo > disk/full; qcrbox-suite compile -o disk/plan.bin; ls -A disk")
        .says("No space left")
        .omits("unfinished");
}

#[test]
fn pruning_touches_only_the_caches_own_files() {
    let project = copier();
    project.suite("tool", &echoes("copy", 0..3)).run("run", 0);
    project
        .write("build/cache/notes.txt", "mine")
        .write("build/cache/v2/blobs/0/notes.txt", "mine");
    project.run("cache info", 0).says("3 results and 3 outputs");
    project.run("cache prune --max-age 30d", 0).says("removed 0 results");
    project.shell("touch -t 202001010000 build/cache/v2/results/*/*").exits(0);
    project.run("cache prune --max-age 30d", 0).says("removed 3 results and 0 outputs");
    project.run("cache prune --max-size 0", 0).says("kept 0 results and 0 outputs");
    assert_eq!(
        [project.read("build/cache/notes.txt"), project.read("build/cache/v2/blobs/0/notes.txt")],
        ["mine"; 2]
    );
    project.run("run", 0).ran(3, 0);
}

#[test]
fn it_stays_under_its_size_by_itself() {
    let project = copier();
    project
        .write("qcrbox-suite.yaml", project.read("qcrbox-suite.yaml") + "cache_max_size: 40KiB\n");
    for first in [0, 4, 8] {
        project.suite("tool", &echoes("copy", first..first + 4)).run("run", 0);
        assert!(files_under(&project.path("build/cache/v2")).len() <= 11);
    }
}

#[test]
fn every_program_of_a_pattern_counts_and_a_file_that_it_appends_to_does_not() {
    let project = Project::local(&[(
        "piped",
        "echo run >> ../runs.log; echo data_x | our-filter > {out}",
        &[],
    )]);
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let project = project.with_variable("PATH", &path);
    project
        .write("app/runs.log", "")
        .write("bin/our-filter", "#!/bin/sh\ncat; echo _x.y 1")
        .shell("chmod +x bin/*")
        .exits(0);
    project.suite("tool", &[case("a", "piped", "", &is(1))]).run("run", 0);
    project.run("run", 0).ran(0, 1);
    project.edit("bin/our-filter", "1", "2").run("run", 1).ran(1, 0);
}
