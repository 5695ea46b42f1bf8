//! The small commands.

use crate::common::*;

#[test]
fn query_prints_values_as_the_file_has_them() {
    let project = Project::new();
    project.copy("tests/data/verdicts", ".");
    let query = |arguments: &str, code| project.run(&format!("query {arguments}"), code);
    assert_eq!(query("main.cif _CELL.length_a", 0).stdout, "10.234(3)\n");
    assert_eq!(
        query("main.cif _refln.f_squared_meas --where _refln.index_k=3.0 --json", 0).json(),
        json!(["120.5", "118.0"])
    );
    assert_eq!(
        query(
            "main.cif _refln.f_squared_meas --where _refln.index_l=-5 --where _refln.index_h=1",
            0
        )
        .stdout,
        "118.0\n"
    );
    assert_eq!(
        query("main.cif _atom_site.fract_x --where \"_atom_site.label='100'\"", 0).stdout,
        "0.200\n"
    );
    assert_eq!(query("blocks.cif _cell.length_a --block alpha", 0).stdout, "7.0\n");
    assert_eq!(
        query("blocks.cif --block zeta --json", 0).json(),
        json!(["_audit.creation_method", "_cell.length_a"])
    );
    assert_eq!(query("crlf.cif _refine.special_details --json", 0).json(), json!(["\none\ntwo"]));
    assert_eq!(query("main.cif _cell_length_a --json", 1).says("_cell.length_a").json(), json!([]));
    query("empty.cif", 1);
    query("truncated.cif _cell.length_a", 2).says("line 3, column 1");
    project
        .shell("cat main.cif | qcrbox-suite query /dev/stdin _cell.angle_beta")
        .exits(0)
        .says("100.50");
}

#[test]
fn init_writes_a_suite_that_runs_and_never_overwrites() {
    let project = Project::new();
    project.copy("suites", "suites").copy("qcrbox-suite.yaml", "qcrbox-suite.yaml");
    let init =
        "init --spec suites/cell_tools/config_cell_tools.yaml --valid-cif suites/cifs/urea.cif";
    project.run(init, 2).says("exists already");
    project.run(&format!("{init} --output new/a.yaml"), 0);
    project.run("run new --coverage", 1).gives("passed failed").says("every command has a case");
    project
        .edit("new/a.yaml", "# - {", "- {")
        .run("run new --update-references --filter volume", 0)
        .says("wrote the reference new/references/volume.cif");
    project
        .run(&format!("{} --output b.yaml", init.replace("cifs/urea.cif", "rock_salt.yaml")), 2)
        .says("not a valid CIF");
}

#[test]
fn the_committed_schema_is_current() {
    let project = Project::new();
    project.copy("docs/suite.schema.json", "schema.json").run("schema --check schema.json", 0);
    project
        .edit("schema.json", "test_cases", "tests")
        .run("schema --check schema.json", 2)
        .says("stale");
}

#[test]
fn every_rule_is_explained() {
    let project = Project::new();
    for line in project.run("explain", 0).stdout.lines() {
        project
            .run(&format!("explain {}", line.split(' ').next().unwrap()), 0)
            .says("Wrong, ")
            .says("Right:");
    }
    project.run("explain duplicate-cas", 2).says("did you mean `duplicate-case`?");
}

#[test]
fn every_command_has_help_with_an_example() {
    let project = Project::new();
    let help = project.run("--help", 0).stdout;
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|command| *command != "help") {
        project
            .run(&format!("{command} --help"), 0)
            .says(&format!("qcrbox-suite {command}"))
            .says("Example");
    }
    project.run("--version", 0).says(env!("CARGO_PKG_VERSION"));
    project.run("completions bash", 0).says("--rerun-failed");
}

#[test]
fn flags_beat_the_environment_which_beats_the_nearest_configuration() {
    let server = Server::fake(true);
    let project = Project::new();
    project
        .suite("demo", &echoes("echo", 0..1))
        .write("qcrbox-suite.yaml", format!("qcrbox_url: {}\ncache_dir: kept", server.url));
    project.shell("cd suites && QCRBOX_API_URL= qcrbox-suite run . && test -d ../kept").exits(0);
    project.run("run", 3);
    project.run(&format!("run --qcrbox-url {}", server.url), 0).ran(0, 1);
    project
        .write("qcrbox-suite.yaml", "applications: {demo: {fingerprnt: {value: 1}}}")
        .run("run", 2)
        .says("did you mean `fingerprint`?");
}
