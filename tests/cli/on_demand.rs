//! A stack that starts containers for each user.

use crate::common::*;

const APPLICATIONS: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];

fn stack() -> Option<Server> {
    let input = json!({"name": "input_cif", "dtype": "QCrBox.cif_data_file"});
    let command = |name, seconds| json!({"name": name, "parameters": [input], "behaviour": {"kind": "echo", "parameter": "input_cif"}, "duration": seconds});
    let application = |slug| json!({"slug": slug, "version": "1", "containers": 0, "commands": [command("echo", 0.0), command("slow", 2.0), command("endless", 600.0)]});
    let timing = json!({"spawn": 0.05});
    Server::stand_in_with(
        json!({"applications": APPLICATIONS.map(application), "orchestrator": {}, "service_token": "token-1", "timing": timing}),
        true,
    )
}

fn as_user(server: &Server, user: &str) -> Project {
    Project::on(server)
        .with_variable("QCRBOX_USER", user)
        .with_variable("QCRBOX_SERVICE_TOKEN", "token-1")
}

fn owners(server: &Server) -> Vec<Value> {
    let listed = server.get("/api/container-instances")["payload"]["container_instances"].clone();
    listed
        .as_array()
        .unwrap()
        .iter()
        .filter(|instance| instance["status"] != "gone")
        .map(|instance| instance["owner_user_id"].clone())
        .collect()
}

fn start_container(server: &Server, user: &str) {
    let body = json!({"application_slug": "a", "application_version": "1"}).to_string();
    let request = format!(
        "import urllib.request as u; u.urlopen(u.Request('{}/api/container-instances', b'{body}', {{'X-QCrBox-User': '{user}', 'X-QCrBox-Service-Token': 'token-1', 'Content-Type': 'application/json'}}))",
        server.url
    );
    assert!(
        std::process::Command::new("python3").args(["-c", &request]).status().unwrap().success()
    );
}

#[test]
fn the_quota_gives_slots_and_our_containers_are_removed() {
    let Some(server) = stack() else { return };
    as_user(&server, "ann").suite("a", &echoes("slow", 0..6)).run("run", 0).ran(6, 0);
    assert_eq!(server.stat("peak_concurrency"), 3);
    assert_eq!(owners(&server), Vec::<Value>::new());
    server.assert_clean();
}

#[test]
fn more_applications_than_the_quota_all_run() {
    let Some(server) = stack() else { return };
    let project = as_user(&server, "ann");
    for slug in APPLICATIONS {
        project.write(&format!("suites/{slug}.yaml"), suite(slug, &echoes("echo", 0..3)));
    }
    project.run("run", 0).ran(21, 0);
    assert_eq!(owners(&server), Vec::<Value>::new());
}

#[test]
fn another_users_container_gives_no_pass_and_is_left_alone() {
    let Some(server) = stack() else { return };
    start_container(&server, "ann");
    let project = as_user(&server, "ann");
    project
        .suite("a", &echoes("echo", 0..1))
        .run("run", 0)
        .says("has been up on")
        .says("may hold an older image");
    project.run("run", 0).ran(0, 1).says("may hold an older image");
    server.control("rebuild", json!({"slug": "a", "containers": 0, "commands": {"echo": {"behaviour": {"kind": "none"}}}}));
    project.with_variable("QCRBOX_USER", "bob").run("run", 1).ran(1, 0).omits("older image");
    assert_eq!(owners(&server), ["ann"]);
}

#[test]
fn an_interrupt_removes_our_containers() {
    let Some(server) = stack() else { return };
    let project = as_user(&server, "ann");
    let running = project.suite("a", &echoes("endless", 0..2)).start("run");
    wait_until("both run", || server.stat("calculations_running") == 2);
    running.signal("INT");
    running.finish().exits(130);
    assert_eq!(owners(&server), Vec::<Value>::new());
    server.assert_clean();
}
