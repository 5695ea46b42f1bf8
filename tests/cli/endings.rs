//! Only a command that ended by itself gives a verdict, and none outlives its case.

use crate::common::*;

fn script(body: &str) -> Project {
    let project = Project::local(&[("go", "exec sh ../go.sh {out}", &[])]);
    project.write("app/go.sh", body);
    project
}

fn is_alive(project: &Project, pid_file: &str) -> bool {
    project
        .shell(&format!(
            "kill -0 $(cat {pid_file}) && ! grep -q ') Z' /proc/$(cat {pid_file})/stat"
        ))
        .code
        == 0
}

#[test]
fn only_a_programs_own_refusal_satisfies_expected_failed() {
    for (body, code, reason) in [
        ("exit 3", 0, ""),
        ("kill -SEGV $$", 1, "crashed"),
        ("sh -c 'kill -ABRT $$'; exit $?", 1, "crashed"),
        ("kill -TERM $$", 3, "killed"),
        ("kill -KILL $$", 3, "memory"),
        ("exec sh ../missing.sh", 3, "could not be started"),
        ("no-such-program", 3, "could not be started"),
        ("if then", 3, "could not be started"),
        ("cp /bin/sh /dev/full", 3, "disk was full"),
        ("echo > /dev/full", 3, "disk was full"),
        ("sh -c 'kill -SEGV $$' || exit 1", 1, "crashed"),
        (". ../missing.sh", 3, "could not be started"),
        ("cd ../missing && true", 3, "could not be started"),
    ] {
        let project = script(body);
        project.suite("tool", &[case("a", "go", "", FAILS)]).run("run", code).says(reason);
        assert_eq!(project.run("run", code).count("cached"), u64::from(code == 0), "{body}");
    }
}

#[test]
fn a_redirection_does_not_hide_that_a_command_never_started() {
    for redirection in ["2>&1", "> {log} 2>&1", "2> errors.txt", "> /dev/null 2>&1"] {
        let pattern = format!("awk -f ../go.awk {redirection}");
        let project = Project::local(&[("go", &pattern, &[])]);
        project.suite("tool", &[case("a", "go", "", FAILS)]).run("run", 3).says("not be started");
        project.write("app/go.awk", "BEGIN { exit 2 }").run("run", 0);
    }
    let project = Project::local(&[("go", "sh ../go.sh > {log} 2>&1", &[])]);
    project
        .write("app/go.sh", "if then")
        .suite("tool", &[case("a", "go", "", FAILS)])
        .run("run", 3);
}

#[test]
fn a_timeout_shows_what_was_printed() {
    let project = script("echo cycle 7 of many; sleep 600");
    project
        .suite("tool", &[case("a", "go", "", FAILS)])
        .run("run --timeout 2", 3)
        .says("cycle 7 of many");
}

#[test]
fn a_flood_of_output_is_ended_at_the_limit() {
    script("yes")
        .suite("tool", &[case("a", "go", "", FAILS)])
        .run("run", 3)
        .says("limit of 256 MiB");
}

#[test]
#[cfg(target_os = "linux")]
fn no_child_outlives_its_case_or_us() {
    let project = script(
        "setsid sh -c 'echo $$ > \"$TEST_SIDE/pid\"; exec sleep 600' & until [ -s \"$TEST_SIDE/pid\" ]; do sleep 0.01; done; sleep $NAP",
    );
    let project = project.with_variable("NAP", "0");
    project.suite("tool", &[case("a", "go", "", FAILS)]).start("run --no-cache").finish();
    assert!(!is_alive(&project, "side/pid"));

    project.shell("rm side/pid; mkdir tmp").exits(0);
    let temporary = project.path("tmp");
    let project =
        project.with_variable("NAP", "600").with_variable("TMPDIR", temporary.to_str().unwrap());
    let running = project.start("run");
    wait_until("the child runs", || {
        project.path("side/pid").metadata().is_ok_and(|file| file.len() > 0)
    });
    running.signal("KILL");
    running.finish();
    wait_until("the child is gone", || !is_alive(&project, "side/pid"));
    project
        .with_variable("NAP", "0")
        .shell("qcrbox-suite run; test -z \"$(find tmp -type f)\"")
        .exits(0);
}

#[test]
fn a_hangup_cleans_the_server_unless_under_nohup() {
    let server = Server::fake(true);
    let project = Project::on(&server);
    let slow = |seconds| {
        [case("a", "slow", &format!("{}, {{name: seconds, value: {seconds}}}", input(1)), &is(1))]
    };
    let running = project.suite("demo", &slow(600)).start("run");
    server.await_running();
    running.signal("HUP");
    running.finish().exits(130);
    server.assert_clean();

    let mut child = project
        .suite("demo", &slow(2))
        .command("nohup")
        .args([BINARY, "run"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    server.await_running();
    project.shell(&format!("kill -HUP {}", child.id()));
    assert!(child.wait().unwrap().success());
}

#[test]
fn what_a_command_does_above_its_folder_reaches_no_source_and_no_other_case() {
    let pattern = "test ! -e ../mark && touch ../mark && echo x >> ../version.txt && rm ../data/a && cp {input_cif} {out}";
    let project = Project::local(&[("go", pattern, &["input_cif"])]);
    project.write("app/data/a", "kept").suite("tool", &echoes("go", 0..4)).run("run", 0).ran(4, 0);
    assert_eq!([project.read("app/version.txt"), project.read("app/data/a")], ["1", "kept"]);
    assert!(!project.path("app/mark").exists());
}
