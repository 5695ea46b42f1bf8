//! Faults of the server and of the way to it. None may give a wrong verdict, a second run or litter.

use crate::common::server::{call, reply, serve};
use crate::common::*;
use crate::server::slow;

const ROUTES: [&str; 9] = [
    "GET /api/applications",
    "POST /api/datasets",
    "POST /api/commands",
    "GET /api/calculations",
    "GET /api/calculations/{id}",
    "GET /api/datasets/{id}",
    "GET /api/data-files/{id}/download",
    "DELETE /api/datasets/{id}",
    "GET /api/container-instances",
];

fn routes(server: &Server) -> &'static [&'static str] {
    &ROUTES[..ROUTES.len() - usize::from(!server.is_latest)]
}

fn faults(route: &str) -> Vec<Value> {
    let mut faults = vec![
        json!({"kind": "status", "status": 502, "count": 2}),
        json!({"kind": "status", "status": 504, "after_effect": true}),
        json!({"kind": "status", "status": 500, "after_effect": true}),
        json!({"kind": "drop"}),
        json!({"kind": "drop", "after_effect": false}),
        json!({"kind": "truncate"}),
        json!({"kind": "delay", "seconds": 0.2}),
    ];
    faults.iter_mut().for_each(|fault| fault["route"] = route.into());
    faults
}

/// The one kind of litter that is allowed must be reported.
fn sweep_orphans(server: &Server, ran: &Ran) {
    assert!(server.sweep() == 0 || ran.text.contains("orphan"), "{}", ran.text);
}

#[test]
fn every_fault_on_every_route_is_survived() {
    Server::each(|server| {
        let project = Project::on(server);
        project.suite(
            "demo",
            &[
                case("no file", "silent", "", SUCCEEDS),
                case("right", "echo", &input(1), &is(1)),
                case("wrong", "echo", &input(2), &is(1)),
            ],
        );
        for fault in routes(server).iter().flat_map(|route| faults(route)) {
            let before = server.stat("invocations");
            server.control("faults", fault.clone());
            let ran = project.run("run --no-cache", 1).gives("passed passed failed");
            server.clear_faults();
            assert_eq!(server.stat("invocations") - before, 3, "{fault}");
            if fault["route"] == "POST /api/datasets" {
                sweep_orphans(server, &ran);
            }
            server.assert_clean();
        }
    });
}

#[test]
fn a_stop_is_repeated_through_faults() {
    Server::each(|server| {
        let project = Project::on(server);
        project.suite(
            "demo",
            &[with(slow("stuck", 600.0), "timeout_seconds: 0.05"), slow("next", 0.0)],
        );
        for fault in faults("POST /api/calculations/{id}/stop") {
            server.control("faults", fault);
            project.run("run --no-cache", 3).gives("error passed");
            server.assert_clean();
        }
    });
}

#[test]
fn a_seeded_mix_of_faults_over_300_cases_changes_no_verdict() {
    Server::each(|server| {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..120 {
            let route = random.choice(routes(server)).unwrap();
            let mut fault = random.choice(faults(route)).unwrap();
            fault["skip"] = random.u32(1..20).into();
            server.control("faults", fault);
        }
        let project = Project::on(server);
        let cases = |numbers: std::ops::Range<usize>| {
            numbers
                .map(|n| case(&n.to_string(), "echo", &input(n), &is(n + usize::from(n % 7 == 0))))
                .collect::<Vec<_>>()
        };
        project
            .write("suites/a.yaml", suite("demo", &cases(0..150)))
            .write("suites/b.yaml", suite("other", &cases(150..300)));
        let ran = project.run("run", 1).gives(
            &(0..300)
                .map(|n| if n % 7 == 0 { "failed" } else { "passed" })
                .collect::<Vec<_>>()
                .join(" "),
        );
        server.clear_faults();
        assert_eq!(server.stat("invocations"), 300);
        sweep_orphans(server, &ran);
    });
}

#[test]
fn a_lost_reply_never_adopts_an_older_calculation() {
    Server::each(|server| {
        let project = Project::on(server);
        project.suite("demo", &[case("a", "silent", "", SUCCEEDS)]).run("run", 0);
        server.control("rebuild", json!({"slug": "demo", "commands": {"silent": {"behaviour": {"kind": "fail", "message": "broken now"}}}}));
        server.control(
            "faults",
            json!({"route": "POST /api/commands", "kind": "drop", "after_effect": false}),
        );
        project.run("run", 1);
        assert_eq!(server.stat("invocations"), 2);
    });
}

#[test]
fn a_lost_invocation_is_an_error_and_is_not_sent_again() {
    Server::each(|server| {
        server.control("faults", json!({"route": "POST /api/commands", "kind": "lose"}));
        Project::on(server)
            .suite("demo", &[with(slow("lost", 0.0), "timeout_seconds: 0.3"), slow("next", 0.0)])
            .run("run", 3)
            .gives("error passed");
        assert_eq!(server.stat("invocations"), 2);
    });
}

#[test]
fn a_container_that_someone_else_keeps_busy_is_waited_for_but_not_for_ever() {
    Server::each(|server| {
        let theirs = Project::on(server);
        let running = theirs.suite("demo", &[slow("theirs", 600.0)]).start("run");
        server.await_running();
        let project = Project::on(server);
        project
            .suite("demo", &[with(slow("hasty", 0.0), "timeout_seconds: 1"), slow("patient", 0.0)]);
        let ours = project.start("run");
        wait_until("the first case gives up", || ours.printed().contains("stayed busy"));
        running.signal("TERM");
        running.finish().exits(130);
        ours.finish().exits(3).gives("error passed");
    });
}

#[test]
fn a_rebuild_or_restart_in_mid_run_poisons_nothing() {
    Server::each(|server| {
        let project = Project::on(server);
        let cut = with(
            slow("cut", 600.0),
            if server.is_latest {
                "description: noticed without a timeout"
            } else {
                "timeout_seconds: 6"
            },
        );
        project.suite("demo", &[&echoes("echo", 0..1)[..], &[cut], &echoes("echo", 1..2)].concat());
        let running = project.start("run");
        wait_until("the second case runs", || server.stat("invocations") == 2);
        server.await_running();
        server.break_echo();
        running.finish().gives("passed error failed");
        project.run("run --filter case", 1).gives("failed failed");
        server.control("restart", Value::Null);
        project.run("run --filter case", 1).ran(2, 0);
    });
}

#[test]
fn a_stopped_container_is_asked_once_and_costs_other_applications_nothing() {
    Server::each(|server| {
        server.control("rebuild", json!({"slug": "demo", "containers": 0}));
        let project = Project::on(server);
        project
            .suite("demo", &echoes("echo", 0..3))
            .write("suites/z.yaml", suite("other", &echoes("echo", 0..1)));
        project.run("run", 3).gives("error error error passed").says("no container of demo");
        assert_eq!(server.get("/_control/stats")["requests"]["POST /api/commands"], 2);
    });
}

#[test]
fn a_server_that_is_down_or_asks_for_a_login_is_one_error_for_all() {
    let project = Project::new();
    project.suite("demo", &echoes("echo", 0..200));
    assert_eq!(
        project.run("run", 3).says("start the stack").text.matches("cannot reach").count(),
        1
    );
    for status in [200, 302, 401] {
        let url = serve(move |_| reply(status, "text/html", b"<html>Sign in</html>"));
        assert_eq!(
            project
                .run(&format!("run --qcrbox-url {url}"), 3)
                .says("probably a login")
                .count("error"),
            200
        );
    }
}

#[test]
fn a_login_page_is_never_taken_for_an_output() {
    let server = Server::fake(true);
    server.control("faults", json!({"route": "GET /api/data-files/{id}/download", "kind": "status", "status": 200, "count": 1000}));
    Project::on(&server)
        .suite("demo", &[case("a", "echo", &input(1), SUCCEEDS)])
        .run("run", 3)
        .says("probably a login");
    server.assert_clean();
}

#[test]
fn an_interrupt_stops_cleans_up_reports_and_can_be_resumed() {
    Server::each(|server| {
        for signal in ["INT", "TERM"] {
            let project = Project::on(server);
            project.suite(
                "demo",
                &[slow("first", 0.0), slow("second", 0.0), slow("long", 600.0), slow("last", 0.0)],
            );
            let running = project.start("run --junit junit.xml");
            wait_until("two cases have passed", || running.printed().contains("second"));
            server.await_running();
            running.signal(signal);
            running.finish().exits(130).gives("passed passed error error").says("cancelled");
            assert!(project.read("junit.xml").contains("errors=\"2\""));
            server.assert_clean();
            project.edit("suites/suite.yaml", "600", "0").run("run", 0).ran(2, 2);
        }
    });
}

#[test]
fn a_second_interrupt_exits_without_waiting_for_the_server() {
    let server = Server::fake(true);
    server.control("faults", json!({"route": "POST /api/calculations/{id}/stop", "kind": "delay", "seconds": 600, "after_effect": false, "count": 9}));
    let project = Project::on(&server);
    let running = project.suite("demo", &[slow("long", 600.0)]).start("run");
    server.await_running();
    running.signal("INT");
    wait_until("it is cleaning up", || running.printed().contains("Interrupt again"));
    running.signal("INT");
    running.finish().exits(130).omits("passed");
}

#[test]
fn secrets_reach_the_server_and_nothing_else() {
    let url = serve(|request| {
        reply(
            403,
            "application/json",
            json!({"error": {"message": request.headers}}).to_string().as_bytes(),
        )
    });
    let project = Project::local(&[("leak", "env; exit 1", &[])])
        .with_variable("QCRBOX_SERVICE_TOKEN", "s3cret-token")
        .with_variable("PROXY_KEY", "s3cret-key");
    let project =
        project.with_variable("QCRBOX_API_URL", &url.replace("//", "//user:s3cret-password@"));
    project.write(
        "qcrbox-suite.yaml",
        project.read("qcrbox-suite.yaml")
            + "qcrbox_headers: {X-Key: {env: PROXY_KEY}, Cookie: session=s3cret-cookie}\n",
    );
    project
        .suite("demo", &echoes("echo", 0..1))
        .write("suites/tool.yaml", suite("tool", &[case("a", "leak", "", SUCCEEDS)]));
    let ran = project.run("run --debug --report-json r.json --junit r.xml --html r.html", 1);
    ran.says("x-qcrbox-service-token: [secret]")
        .says("x-key: [secret]")
        .says("cookie: [secret]")
        .says("authorization: basic [secret]")
        .omits("s3cret");
    for file in
        files_under(&project.path("")).iter().filter(|file| !file.ends_with("qcrbox-suite.yaml"))
    {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("s3cret"),
            "{}",
            file.display()
        );
    }
    for broken in [
        "qcrbox_headers: Bearer s3cret",
        "qcrbox_headers: {Key: \"s3cret}",
        "qcrbox_headers: {Key: [s3cret]}",
    ] {
        project.write("qcrbox-suite.yaml", broken).run("run", 2).omits("s3cret");
    }
}

#[test]
fn a_private_ca_is_trusted_only_when_given() {
    let Some(()) = needs("openssl version && python3 -c 'import ssl'") else { return };
    let project = Project::new();
    project.suite("demo", &echoes("echo", 0..1)).copy("tests/scripts/tls_front.py", "tls_front.py");
    let server = Server::fake(true);
    let certificates =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
    project.shell(&format!("{certificates} -subj /CN=ca -keyout ca.key -out ca.pem && {certificates} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE")).exits(0);
    let through_front = |settings: &str| {
        project.shell(&format!(
            "{settings} python3 tls_front.py {} qcrbox-suite run --no-cache",
            server.url
        ))
    };
    through_front("").exits(3).says("QCRBOX_CA_FILE");
    through_front("QCRBOX_CA_FILE=ca.pem").exits(0);
    through_front("QCRBOX_CA_FILE=ca.key").exits(2).says("no PEM certificate");
}

#[test]
fn a_file_name_from_the_server_stays_in_the_log_folder() {
    let server = Server::fake(true);
    server.control("rebuild", json!({"slug": "demo", "commands": {"echo": {"behaviour": {"kind": "echo", "parameter": "input_cif", "filename": "../../../escaped.cif"}}}}));
    let project = Project::on(&server);
    project.suite("demo", &[case("../../../up", "echo", &input(1), &is(2))]).run("run --debug", 1);
    let escaped: Vec<_> = files_under(&project.path(""))
        .into_iter()
        .filter(|file| file.to_string_lossy().contains("escaped"))
        .collect();
    assert!(
        matches!(&escaped[..], [only] if only.starts_with(project.path("logs"))),
        "{escaped:?}"
    );
}

#[test]
fn outputs_that_cannot_be_fetched_cost_other_cases_nothing() {
    let server = Server::fake(true);
    server.control(
        "faults",
        json!({"route": "GET /api/data-files/{id}/download", "kind": "status", "count": 100_000}),
    );
    let cases =
        [&echoes("echo", 0..5)[..], &[case("no download", "silent", "", SUCCEEDS)]].concat();
    Project::on(&server)
        .suite("demo", &cases)
        .run("run", 3)
        .gives("error error error error error passed");
    server.assert_clean();
}

#[test]
fn a_calculation_that_could_not_be_found_in_time_is_cleared_away_or_reported() {
    for (faults_end, remark) in [(true, "cleared away"), (false, "orphan calculation")] {
        let server = Server::fake(true);
        server.control("faults", json!({"route": "POST /api/commands", "kind": "drop"}));
        server.control("faults", json!({"route": "GET /api/calculations", "kind": "status", "status": 502, "count": 100_000}));
        let project = Project::on(&server);
        let running = project.suite("demo", &[slow("lost", 0.0), slow("next", 2.0)]).start("run");
        wait_until("the first case is given up", || running.printed().contains("ERROR"));
        if faults_end {
            server.clear_faults();
        }
        running.finish().gives("error passed").says(remark);
        assert_eq!(server.sweep(), usize::from(!faults_end));
    }
}

#[test]
fn an_invocation_that_a_proxy_gave_up_on_is_not_sent_twice() {
    let server = Server::fake(true);
    let (behind, is_first) = (server.url.clone(), std::sync::atomic::AtomicBool::new(true));
    let proxy = serve(move |request| {
        let gives_up =
            request.method == "POST" && is_first.swap(false, std::sync::atomic::Ordering::SeqCst);
        let behind = behind.clone();
        let forward = move || {
            call(&behind, &request.method, &request.path, &String::from_utf8_lossy(&request.body))
        };
        if !gives_up {
            return reply(200, "application/json", forward().as_bytes());
        }
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(1200));
            forward()
        });
        reply(504, "text/plain", b"")
    });
    Project::new()
        .suite("demo", &[case("a", "silent", "", SUCCEEDS)])
        .run(&format!("run --qcrbox-url {proxy}"), 0);
    assert_eq!(server.stat("invocations"), 1);
}
