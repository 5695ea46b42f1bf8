//! What QCrBox's own server makes of a stop, a stranded calculation and a jam.

use crate::common::*;

fn slow(name: &str, seconds: f64, checks: &str) -> String {
    case(name, "slow", &format!("{}, {{name: seconds, value: {seconds}}}", input(1)), checks)
}

fn stop(server: &Server) {
    let id = server.await_running()["calculation_id"].as_str().unwrap().to_owned();
    server.send("POST", &format!("/api/calculations/{id}/stop"), Value::Null);
}

fn change(server: &Server, command: &str, changes: Value) {
    server.control("rebuild", json!({"slug": "demo", "commands": {command: changes}}));
}

#[test]
fn a_command_that_someone_stops_is_never_stored() {
    Server::each(|server| {
        let project = Project::on(server);
        project.suite("demo", &[slow("declares no output", 600.0, SUCCEEDS)]);
        for _ in 0..2 {
            let running = project.start("run");
            stop(server);
            running.finish().ran(1, 0);
        }
    });
}

#[test]
fn a_success_without_the_declared_output_is_an_error_with_both_causes() {
    Server::each(|server| {
        change(server, "named", json!({"duration": 600}));
        let project = Project::on(server);
        let running =
            project.suite("demo", &[case("a", "named", &input(1), SUCCEEDS)]).start("run");
        stop(server);
        running.finish().exits(3).says("wrote none, or someone stopped");
        change(server, "named", json!({"duration": 0, "behaviour": {"kind": "none"}}));
        project.run("run", 3).says("wrote none, or someone stopped");
    });
}

#[test]
fn files_are_sent_in_the_suites_order_which_is_part_of_the_action() {
    let server = Server::fake(true);
    let file = |name: &str| input(name).replace("input_cif", name);
    let both = |name, order: [&str; 2]| case(name, "pair", &order.map(file).join(", "), SUCCEEDS);
    let project = Project::on(&server);
    project
        .suite("demo", &[both("forwards", ["a", "z"]), both("backwards", ["z", "a"])])
        .run("run", 0)
        .ran(2, 0);
    let sent = server.get("/_control/stats")["invocation_bodies"].clone();
    let a_is_first =
        |body: &Value| body.as_str().unwrap().find("\"a\"") < body.as_str().unwrap().find("\"z\"");
    assert_eq!([a_is_first(&sent[0]), a_is_first(&sent[1])], [true, false]);
}

#[test]
fn a_large_file_is_sent_and_a_refusal_costs_only_its_case() {
    Server::each(|server| {
        let project = Project::on(server);
        project.write(
            "suites/big.cif",
            format!("data_x\n_x.y 1\n{}", "#234567890\n".repeat(1_000_000)),
        );
        let big =
            case("big", "echo", "{name: input_cif, type: external_file, value: big.cif}", &is(1));
        project.suite("demo", &[big]).run("run --no-cache --deny-warnings", 0);
        server.control(
            "faults",
            json!({"route": "POST /api/datasets", "kind": "status", "status": 413, "count": 1}),
        );
        project.suite("demo", &echoes("echo", 0..1)).run("run", 3).says("413");
        project.run("run", 0);
    });
}

#[test]
fn an_empty_list_of_calculations_causes_no_second_invocation() {
    Server::each(|server| {
        server.control(
            "faults",
            json!({"route": "POST /api/commands", "kind": "drop", "after_effect": true}),
        );
        server.control(
            "faults",
            json!({"route": "GET /api/calculations", "kind": "empty", "count": 3}),
        );
        Project::on(server).suite("demo", &echoes("echo", 0..1)).run("run", 0);
        assert_eq!(server.stat("invocations"), 1);
    });
}

#[test]
fn a_stranded_calculation_is_an_error_that_names_the_likely_causes() {
    Server::each(|server| {
        change(server, "silent", json!({"strands": true}));
        // Only the latest generation lists its containers.
        let (options, cause) = if server.is_latest {
            ("", "its container is idle")
        } else {
            ("--timeout 0.3", "timed out")
        };
        let project = Project::on(server);
        project.suite("demo", &[case("a", "silent", "", FAILS)]);
        project.run(&format!("run {options}"), 3).says(cause).says("sys.exit").says("large output");
    });
}

#[test]
fn a_cli_command_that_cannot_be_stopped_is_not_waited_for_or_blamed_on_others() {
    let server = Server::fake(true);
    change(&server, "slow", json!({"cli": true}));
    let project = Project::on(&server);
    project.suite("demo", &[with(slow("stuck", 600.0, SUCCEEDS), "timeout_seconds: 0.3")]);
    project.run("run", 3).says("may run on").says("as a dataset");

    change(&server, "slow", json!({"cli": true}));
    project.suite(
        "demo",
        &[
            with(slow("stuck", 600.0, SUCCEEDS), "timeout_seconds: 0.3"),
            with(echoes("echo", 0..1).remove(0), "timeout_seconds: 0.3"),
        ],
    );
    project.run("run", 3).gives("error error").says("this run's own `slow`").omits("someone else");

    change(&server, "slow", json!({"cli": true}));
    let running = project.suite("demo", &[slow("stuck", 600.0, SUCCEEDS)]).start("run");
    server.await_running();
    running.signal("INT");
    running.finish().exits(130).says("may run on");
}

#[test]
fn several_shared_containers_are_refused_before_anything_is_invoked() {
    Server::each(|server| {
        if server.is_latest {
            server.control("rebuild", json!({"slug": "demo", "containers": 2}));
            Project::on(server)
                .suite("demo", &echoes("echo", 0..2))
                .run("run", 3)
                .says("stop all but one");
            assert_eq!(server.stat("invocations"), 0);
        }
    });
}
