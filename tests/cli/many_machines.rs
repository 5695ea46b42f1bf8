//! Several stacks, shards and the shared cache.

use crate::cache::copier;
use crate::common::*;
use crate::server::slow;
use std::collections::BTreeSet;

fn on_both(servers: &[Server; 2]) -> String {
    format!("run --qcrbox-url {} --qcrbox-url {}", servers[0].url, servers[1].url)
}

fn slow_cases(count: usize) -> Vec<String> {
    (0..count).map(|n| slow(&format!("c{n}"), 0.2)).collect()
}

#[test]
fn stacks_share_one_queue_and_keep_their_own_identities() {
    let (servers, project) = ([Server::fake(true), Server::fake(true)], Project::new());
    project.suite("demo", &slow_cases(8)).run(&on_both(&servers), 0).ran(8, 0);
    let [first, second] = servers.each_ref().map(|server| server.stat("invocations"));
    assert!(first > 0 && second > 0);
    project.run(&on_both(&servers), 0).ran(0, 8);
    project.run(&format!("run --qcrbox-url {}", servers[0].url), 0).ran(second, first);

    project
        .write(
            "qcrbox-suite.yaml",
            "applications: {demo: {fingerprint: {command: [echo, same image]}}}",
        )
        .run(&format!("run --qcrbox-url {}", servers[0].url), 0);
    project.run(&format!("run --qcrbox-url {}", servers[1].url), 0).ran(0, 8);
    servers.iter().for_each(Server::assert_clean);
}

#[test]
fn the_work_of_a_stack_that_dies_moves_to_the_others() {
    let (servers, project) = ([Server::fake(false), Server::fake(true)], Project::new());
    for route in ["GET /api/calculations/{id}", "GET /api/applications"] {
        servers[1].control(
            "faults",
            json!({"route": route, "kind": "status", "status": 502, "count": 100_000, "skip": 1}),
        );
    }
    project.suite("demo", &slow_cases(4)).run(&on_both(&servers), 0).says("moved to other stacks");
    assert_eq!(servers.each_ref().map(|server| server.stat("invocations")), [4, 1]);
    project
        .run(
            &format!("run --qcrbox-url {} --qcrbox-url {}", server::closed_url(), servers[0].url),
            0,
        )
        .says("a stack was left out");
}

#[test]
fn shards_are_balanced_complete_and_keep_steps_together() {
    let project = copier();
    let chained = |group: usize, member: usize| {
        let upload = format!(
            r#"{{name: input_cif, type: step_output, value: "${{{{ setup.s.output }}}}", upload_filename: m{member}.cif}}"#
        );
        with(
            case(&format!("g{group} m{member}"), "copy", &upload, &is(group)),
            &format!(
                "setup: [{{id: s, command_name: copy, input_parameters: [{}]}}]",
                input(group)
            ),
        )
    };
    // Three small groups stay whole. The large one has to be split.
    let groups = [(100, 3), (101, 3), (102, 3), (103, 20)]
        .into_iter()
        .flat_map(|(group, size)| (0..size).map(move |member| chained(group, member)));
    project
        .suite("tool", &groups.chain(echoes("copy", 0..11)).collect::<Vec<_>>())
        .run("compile", 0);
    let shards: Vec<_> = (1..=4)
        .map(|index| project.reported(&format!("execute --no-cache --shard {index}/4"), 0))
        .collect();
    assert!(shards.iter().all(|shard| (9..=11).contains(&shard.count("passed"))));
    assert_eq!(
        shards.iter().flat_map(|shard| shard.of_cases("name")).collect::<BTreeSet<_>>().len(),
        40
    );
    assert_eq!(shards.iter().map(|shard| shard.count("executed")).sum::<u64>(), 40 + 3 + 2);
    project.run("execute --shard 99/99", 0).gives("");
    project.run("execute --shard 0/4", 2);
}

#[test]
fn merge_takes_exactly_one_whole_run() {
    let project = copier();
    project
        .suite(
            "tool",
            &[&echoes("copy", 0..4)[..], &[case("wrong", "copy", &input(9), &is(1))]].concat(),
        )
        .run("compile", 0);
    let shard = |name: &str, arguments: &str| {
        project.start(&format!("execute --report-json {name}.json {arguments}")).finish()
    };
    shard("one", "--shard 1/2");
    shard("two", "--shard 2/2");
    project
        .run("merge two.json one.json --junit all.xml --html all.html", 1)
        .gives("passed passed passed passed failed")
        .ran(5, 0)
        .says("expected_value: 1");
    assert!(
        project.read("all.xml").contains("tests=\"5\"")
            && project.read("all.html").contains("wrong")
    );

    shard("filtered", "--shard 2/2 --filter case");
    shard("third", "--shard 2/3");
    project.write(
        "interrupted.json",
        project.read("two.json").replace("\"interrupted\":false", "\"interrupted\":true"),
    );
    project
        .write("cut.json", &project.read("two.json")[..200])
        .write("newer.json", project.read("two.json").replace("\"format\":2", "\"format\":3"));
    project.edit("suites/suite.yaml", "wrong", "other").run("compile", 0);
    shard("foreign", "--shard 2/2");
    for (other, cause) in [
        ("", "missing the report of shard 2/2"),
        ("one", "repeats"),
        ("filtered", "filtered differently"),
        ("third", "one of 3"),
        ("interrupted", "interrupted;"),
        ("cut", "not a whole report"),
        ("newer", "newer release"),
        ("foreign", "another plan"),
    ] {
        project
            .run(
                &format!(
                    "merge one.json {}",
                    if other.is_empty() { String::new() } else { format!("{other}.json") }
                ),
                2,
            )
            .says(cause);
    }
}

#[test]
fn a_slurm_task_finds_its_share() {
    let project = copier();
    project.suite("tool", &echoes("copy", 0..3)).run("compile", 0);
    let task = |variables: &str| {
        let variables: String =
            variables.split(' ').map(|variable| format!("SLURM_ARRAY_TASK_{variable} ")).collect();
        project.shell(&format!(
            "{variables} qcrbox-suite execute --shard slurm --report-json /dev/stdout"
        ))
    };
    task("ID=0 MIN=0 MAX=2 COUNT=3").exits(0).says(r#""shard":{"index":1,"count":3}"#);
    task("ID=30 MIN=10 MAX=30 STEP=10 COUNT=3").exits(0).says(r#""shard":{"index":3,"count":3}"#);
    task("ID=1 MIN=1 MAX=5 COUNT=2").exits(2).says("gaps");
    project.run("execute --shard slurm", 2).says("not a task");
}

/// `machine` gives a fresh checkout that can reach the remote cache.
fn assert_sharing(remote: &str, machine: impl Fn(Project) -> Project) {
    let fresh = || {
        let project = machine(copier());
        project.suite(
            "tool",
            &[&echoes("mark", 0..40)[..], &[case("fails", "fail", "", FAILS)]].concat(),
        );
        project
    };
    let (reading, writing) = (
        format!("run --remote-cache '{remote}'"),
        format!("run --remote-cache '{remote}' --remote-cache-write"),
    );
    let first = fresh();
    first.run(&reading, 0).ran(41, 0);
    fresh().run(&reading, 0).ran(41, 0);
    first.run(&writing, 0).ran(0, 41).omits("warning");
    fresh().run(&reading, 0).ran(1, 40);
    fresh()
        .edit("suites/suite.yaml", &is(3), &is(4))
        .run(&reading, 1)
        .ran(1, 40)
        .says("actual:   3");
    fresh().write("app/version.txt", "2").run(&reading, 0).ran(41, 0);
}

#[test]
fn a_shared_folder_serves_a_second_machine_and_is_verified() {
    let share = Project::new();
    let folder = share.path("").display().to_string();
    assert_sharing(&folder, |project| project);
    files_under(&share.path("v2/blobs"))
        .iter()
        .for_each(|blob| std::fs::write(blob, "data_x\n_x.y 4\n").unwrap());
    copier()
        .suite("tool", &[case("a", "mark", &input(3), &is(4))])
        .run(&format!("run --remote-cache 'file://{}'", folder.replace(' ', "%20")), 1)
        .ran(1, 0);
}

#[test]
fn an_s3_bucket_serves_a_second_machine() {
    let Some(endpoint) = std::env::var("TEST_S3_ENDPOINT")
        .ok()
        .or_else(|| skip("TEST_S3_ENDPOINT, which .ci/with-s3 sets"))
    else {
        return;
    };
    let remote = format!("s3://results/{}", fastrand::u64(..));
    assert_sharing(&remote, |project| with_s3(project, &endpoint));
    let intruder = with_s3(copier(), &endpoint).with_variable("AWS_SECRET_ACCESS_KEY", "wrong");
    intruder
        .suite("tool", &echoes("copy", 0..1))
        .run(&format!("run --remote-cache {remote}"), 0)
        .ran(1, 0)
        .says("access is denied");
}

#[test]
fn an_outage_is_misses_and_one_warning() {
    let project = with_s3(copier(), &server::closed_url());
    let ran = project
        .suite("tool", &echoes("copy", 0..50))
        .run("run --remote-cache s3://results --remote-cache-write", 0)
        .ran(50, 0);
    assert_eq!(ran.text.matches("warning").count(), 1, "{}", ran.text);
}
