//! Commands on a QCrBox server, with every trap of its API.

use crate::common::*;

pub fn slow(name: &str, seconds: f64) -> String {
    case(name, "slow", &format!("{}, {{name: seconds, value: {seconds}}}", input(name)), &is(name))
}

#[test]
fn outcomes_never_mix() {
    Server::each(|server| {
        let cases = [
            case("passes", "echo", &input(1), &is(1)),
            case("fails", "echo", &input(2), &is(3)),
            case("early success", "early", &input(4), &is(4)),
            case("no output", "silent", "", SUCCEEDS),
            case("expected failure", "crash", "", FAILS),
            case("unexpected failure", "crash", "", SUCCEEDS),
            with(
                case("never started", "broken", "", FAILS),
                "manual_precondition: [build the glue]",
            ),
            case("main of several", "several", &input(5), &is(5)),
        ];
        let ran = Project::on(server)
            .suite("demo", &cases)
            .run("run", 1)
            .gives("passed failed passed passed passed failed error passed")
            .ran(7, 0);
        let ran = ran
            .says("suites/suite.yaml:11:")
            .says("expected: 3")
            .says("actual:   2")
            .says("no module glue")
            .says("precondition: build the glue");
        ran.says(if server.is_latest { "it diverged" } else { "container's log" });
    });
}

#[test]
fn a_misfit_is_one_cases_error_and_is_never_invoked() {
    Server::each(|server| {
        let project = Project::on(server);
        let cases = [
            case("a", "ecko", "", SUCCEEDS),
            case("b", "slow", &input(1), SUCCEEDS),
            case("c", "echo", "{name: input_cif, value: 3}", SUCCEEDS),
        ];
        project.suite("demo", &[&cases[..], &echoes("echo", 0..1)].concat());
        project.write(
            "suites/version.yaml",
            suite("other", &echoes("echo", 0..1)).replace("\"1\"", "2"),
        );
        project.write("suites/wrong_slug.yaml", suite("dmeo", &echoes("echo", 0..1)));
        let ran = project
            .run("run", 3)
            .gives("error error error passed error error")
            .says("did you mean `echo`?")
            .says("needs the parameter `seconds`");
        ran.says("takes a file")
            .says("set `application_version` to `1`")
            .says("did you mean `demo`?");
        assert_eq!(server.stat("invocations"), 1);
    });
}

#[test]
fn suites_of_either_generation_run_on_both() {
    Server::each(|server| {
        let named = format!("{}, {{name: output_cif_name, value: out.cif}}", input(1));
        Project::on(server)
            .suite(
                "demo",
                &[
                    case("older", "named", &named, &is(1)),
                    case("newer", "named", &input(2), &is(2)),
                ],
            )
            .run("run", 0);
    });
}

#[test]
fn parameters_arrive_as_their_types() {
    Server::each(|server| {
        let untyped = "{name: text, value: 2024.10}, {name: count, value: 010}, {name: ratio, value: 1e-3}, {name: flag, value: NO}";
        let typed = "{name: text, type: str, value: 0.250}, {name: count, type: int, value: '7'}, {name: ratio, type: float, value: 2}, {name: flag, type: int, value: true}";
        Project::on(server)
            .suite(
                "demo",
                &[case("a", "typed", untyped, SUCCEEDS), case("b", "typed", typed, SUCCEEDS)],
            )
            .run("run", 0)
            .says("boolean-as-int");
        let sent: Value = server
            .calculations()
            .iter()
            .map(|calculation| calculation["command_arguments"].clone())
            .collect();
        assert_eq!(
            sent,
            json!([{"text": "2024.10", "count": 10, "ratio": 0.001, "flag": false}, {"text": "0.250", "count": 7, "ratio": 2.0, "flag": true}])
        );
    });
}

#[test]
fn applications_run_side_by_side_and_share_one_upload() {
    Server::each(|server| {
        let project = Project::on(server);
        let cases = [0.4, 0.41].map(|seconds| {
            slow("same", seconds).replace("name: same", &format!("name: after {seconds}"))
        });
        project.suite("demo", &cases).write("suites/other.yaml", suite("other", &cases));
        project
            .run(
                "run --qcrbox-url $URL --test-location suites"
                    .replace("$URL", &format!("{}/api/", server.url))
                    .as_str(),
                0,
            )
            .ran(4, 0);
        assert_eq!(
            ["uploads", "peak_concurrency", "busy_refusals"].map(|name| server.stat(name)),
            [1, 2, 0]
        );
    });
}

#[test]
fn artifacts_and_streams_are_checked_where_the_server_has_them() {
    Server::each(|server| {
        let report = "{result_type: text, output: report, test_type: contain, expected_value: R1}";
        let view = is("view").replace('}', ", output: a_view.cif}");
        let stderr = "{result_type: text, source: stderr, test_type: regex, pattern: 'diverged|implemented'}";
        let cases = [
            case("a", "several", &input(1), report),
            case("b", "several", &input(1), &view),
            case("c", "crash", "", &format!("{FAILS}, {stderr}")),
            case("d", "silent", "", stderr),
        ];
        let ran = Project::on(server)
            .suite("demo", &cases)
            .start("run")
            .finish()
            .says("QCrBox does not report stderr");
        ran.gives(if server.is_latest {
            "passed passed passed error"
        } else {
            "failed failed error error"
        });
    });
}

#[test]
fn a_timeout_stops_the_command_and_is_not_a_failure() {
    Server::each(|server| {
        let stuck = with(slow("stuck", 600.0).replace(&is("stuck"), FAILS), "timeout_seconds: 0.2");
        Project::on(server)
            .suite("demo", &[stuck, slow("next", 0.0)])
            .run("run", 3)
            .gives("error passed")
            .says("timed out after 0.2 s");
        assert_eq!(server.stat("stops"), 1);
    });
}

#[test]
fn a_long_job_is_polled_about_once_a_second() {
    let server = Server::fake(true);
    let project = Project::on(&server);
    let running = project.suite("demo", &[slow("long", 16.0)]).start("run");
    server.await_running();
    std::thread::sleep(std::time::Duration::from_secs(12));
    let polls = || {
        server.get("/_control/stats")["requests"]["GET /api/calculations/{id}"].as_u64().unwrap()
    };
    let before = polls();
    running.finish().exits(0);
    // A slow machine only makes these fewer.
    assert!(polls() - before <= 6, "{} polls", polls() - before);
}

#[test]
fn the_trace_has_requests_and_decisions_and_no_secret() {
    let server = Server::fake(true);
    let project = Project::new()
        .with_variable("QCRBOX_API_URL", &server.url.replace("//", "//me:hunter2@"))
        .with_variable("QCRBOX_SERVICE_TOKEN", "hunter3")
        .with_variable("QCRBOX_COOKIE", "session=hunter4");
    project
        .suite("demo", &echoes("echo", 0..1))
        .run("run --trace", 0)
        .says("/api/commands")
        .says("DEBUG")
        .omits("hunter");
    project.run("run", 0).omits("DEBUG");
}
