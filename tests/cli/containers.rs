//! `backend: container`, on the real engine. `.ci/image` builds the base image.

use crate::common::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const BASE: &str = "qcrbox-suite-test-base";

const GLUE: &str = "
import pathlib, yaml
def double(input_cif, out):
    value = int(pathlib.Path(input_cif).read_text().split()[-1])
    if value < 0:
        raise ValueError('no atoms')
    pathlib.Path(out).write_text(f'data_x _x.y {value * 2}')
    return out
";

/// A project with the application `tool` in an image of its own, which is removed with it.
struct Packaged {
    project: Project,
    tag: String,
}

impl Packaged {
    /// Its commands are `double`, and `sh`, which runs its `script`.
    fn new() -> Option<Self> {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        needs(&format!("docker image inspect {BASE}"))?;
        let tag =
            format!("qcrbox-suite-test-{}-{}", std::process::id(), NEXT.fetch_add(1, Relaxed));
        let project = Project::new();
        let outputs = json!([{"name": "out", "dtype": "QCrBox.output_cif"}]);
        let commands = json!([
            {"name": "sh", "implemented_as": "cli_command", "call_pattern": "eval {script}", "parameters": [{"name": "script", "dtype": "str"}], "outputs": outputs},
            {"name": "double", "implemented_as": "python_callable", "import_path": "glue", "parameters": [{"name": "input_cif", "dtype": "QCrBox.cif_data_file"}], "outputs": outputs},
        ]);
        project.write(
            "app/config_tool.yaml",
            json!({"slug": "tool", "version": "1", "commands": commands}).to_string(),
        );
        // The label keeps the containers of tests apart.
        project.write("app/glue.py", GLUE).write(
            "app/Dockerfile",
            format!("FROM {BASE}\nCOPY --chown=1000 . /opt/qcrbox/\nLABEL test={tag}\n"),
        );
        let packaged = Packaged { project, tag };
        packaged.configure("").build();
        Some(packaged)
    }

    fn configure(&self, more: &str) -> &Self {
        self.project.write(
            "qcrbox-suite.yaml",
            format!("applications:\n  tool: {{backend: container, image: {}, {more}}}\n", self.tag),
        );
        self
    }

    fn build(&self) {
        self.project.shell(&format!("docker build -q -t {} app", self.tag)).exits(0);
    }

    fn containers(&self, options: &str) -> usize {
        self.project
            .shell(&format!("docker ps -q {options} --filter label=test={}", self.tag))
            .exits(0)
            .stdout
            .lines()
            .count()
    }
}

impl Drop for Packaged {
    fn drop(&mut self) {
        self.project
            .shell(&format!("docker rmi -f $(docker images -q --filter label=test={})", self.tag));
    }
}

fn script(name: &str, script: &str, checks: &str) -> String {
    case(name, "sh", &format!("{{name: script, value: {}}}", json!(script)), checks)
}

fn doubles(numbers: std::ops::Range<i32>) -> Vec<String> {
    numbers.map(|n| case(&format!("double {n}"), "double", &input(n), &is(n * 2))).collect()
}

#[test]
fn results_follow_the_content_of_the_image() {
    let Some(packaged) = Packaged::new() else { return };
    let project = packaged.project.suite("tool", &doubles(0..3));
    project.run("run", 0).ran(3, 0);
    project
        .write("app/Dockerfile", project.read("app/Dockerfile") + "LABEL date=later\n")
        .write("app/.dockerignore", "Dockerfile\n.dockerignore");
    packaged.build();
    project.run("run --remote-cache remote --remote-cache-write", 0);
    project.edit("app/Dockerfile", "later", "much-later");
    packaged.build();
    project.run("run --trace", 0).ran(0, 3).omits("starting a container");
    project.run("run --remote-cache remote --cache-dir elsewhere", 0).ran(0, 3);
    project.edit("app/glue.py", "value * 2", "value * 3").run("run", 0).ran(0, 3);
    packaged.build();
    project.run("run --explain", 1).ran(3, 0).says("application rebuilt");
    assert_eq!(packaged.containers("-a"), 0);
}

#[test]
fn an_overlay_tests_an_edit_without_a_rebuild() {
    let Some(packaged) = Packaged::new() else { return };
    let project = packaged
        .configure("spec: app/config_tool.yaml, overlay: true")
        .project
        .suite("tool", &doubles(1..2));
    project.run("run", 0);
    let running = project.start("run --watch");
    wait_until("it watches", || running.printed().contains("Watching"));
    assert!(running.printed().contains("1 case from the cache"));
    project.edit("app/glue.py", "value * 2", "value * 3");
    wait_until("it has run again", || running.printed().contains("but it is 3"));
    running.signal("INT");
    running.finish();
    packaged.configure("spec: app/config_tool.yaml").project.run("run", 0).ran(1, 0);
}

#[test]
fn an_overlay_leaves_no_old_script_and_takes_no_tests() {
    let Some(packaged) = Packaged::new() else { return };
    let project = packaged.project.write("app/bin/tool.sh", "exit 0");
    packaged.configure("spec: app/config_tool.yaml, overlay: true").build();
    project.shell("mv app/bin/tool.sh app && rmdir app/bin").exits(0);
    let cases = [doubles(1..2).remove(0), script("tool", "sh /opt/qcrbox/bin/tool.sh", SUCCEEDS)];
    project.suite("tool", &cases).shell("mv suites/* app").exits(0);
    project.run("run app --html app/r.html --save-outputs app/saved", 0).ran(2, 0);
    project
        .write("app/references/a.cif", "data_a")
        .shell("echo '# new' >> app/suite.yaml")
        .exits(0);
    project.run("run app", 0).ran(0, 2);

    project.write("app/tool.sh", "exit 1").shell("mv app/glue.py app/clue.py").exits(0);
    project.run("run app", 1).gives("error failed").says("No module named 'glue'");
}

#[test]
fn a_command_ends_as_it_does_locally_and_costs_only_its_case() {
    let Some(packaged) = Packaged::new() else { return };
    let traceback =
        "{result_type: text, source: stderr, test_type: regex, pattern: 'glue.py.*in double'}";
    let cases = [
        case("raises", "double", &input(-1), &format!("{FAILS}, {traceback}")),
        script("refuses", "exit 3", FAILS),
        script("crashes", "kill -SEGV $$", FAILS),
        script("absent", "no-such-program", FAILS),
        with(script("hangs", "echo cycle 7; sleep 600", FAILS), "timeout_seconds: 1"),
        script("ends its container", "kill -9 $PPID; sleep 600", FAILS),
        script(
            "litters",
            "echo 'raise OSError' > ../glue.py; setsid sleep 600 & touch mine",
            SUCCEEDS,
        ),
        script("finds none", "test ! -e mine && grep -q double ../glue.py", SUCCEEDS),
        script("leaves a child", "setsid sleep 600 & sleep 0.1", SUCCEEDS),
        script("is alone", "! grep -s '^sleep' /proc/*/comm", SUCCEEDS),
        script(
            "is confined",
            "test $(id -u) = 1000 -a $(wc -l < /proc/net/route) -le 1 && grep 'NoNewPrivs:.1' /proc/self/status",
            SUCCEEDS,
        ),
        script("large", "(echo data_x; yes '#' | head -c 3000000; echo _x.y 1) > out.cif", &is(1)),
        case(
            "large input",
            "double",
            "{name: input_cif, type: external_file, value: big.cif}",
            &is(8),
        ),
    ];
    let project = packaged
        .project
        .write("suites/big.cif", format!("data_x\n{}_x.y 4", "#\n".repeat(1 << 20)))
        .suite("tool", &cases);
    let results = format!("passed passed failed error error error{}", " passed".repeat(7));
    project.run("run -j 1", 1).gives(&results).says("cycle 7").says("its container ended");
    assert_eq!(packaged.containers("-a"), 0);
}

#[test]
fn a_container_is_replaced_after_a_change_around_the_spec_and_only_then() {
    let Some(packaged) = Packaged::new() else { return };
    let project = packaged
        .configure("spec: app/config_tool.yaml, overlay: true")
        .project
        .write("app/a/b/c/deep", "1");
    project.write("app/service.log", "").shell("mkdir app/empty").exits(0);
    let is_clean =
        r#"test $(cat ../a/b/c/deep) = 1 -a -d ../empty -a ! -e ../new.log -a ! -e "$TMPDIR/t""#;
    for (change, containers) in [
        ("echo 2 > ../a/b/c/deep", 2),
        ("touch ../new.log", 2),
        ("echo said >> ../service.log; touch mine \"$TMPDIR/t\"", 1),
    ] {
        // Whichever runs second must find nothing of the first.
        let both = ["a", "b"]
            .map(|name| script(name, &format!("{is_clean} && {{ {change}; }} # {name}"), SUCCEEDS));
        let ran = project.suite("tool", &both).run("run -j 1 --trace", 0);
        assert_eq!(ran.text.matches("starting a container").count(), containers, "{change}");
    }
}

#[test]
fn services_are_started_and_the_client_is_not() {
    let Some(packaged) = Packaged::new() else { return };
    let service =
        "[program:display]\ncommand=/bin/sh -c 'sleep 0.3; touch /tmp/display; exec sleep 600'\n";
    let project = packaged.project.write("app/supervisord/display.conf", service);
    packaged.build();
    project
        .suite("tool", &[script("a", "test -e /tmp/display -a ! -e /tmp/client-started", SUCCEEDS)])
        .run("run", 0);
    project.write(
        "app/supervisord/display.conf",
        "[program:display]\ncommand=/bin/false\nstartretries=0\n",
    );
    packaged.build();
    project.run("run", 3).says("its service display does not start");
}

#[test]
fn a_dead_service_is_no_refusal_and_costs_one_case() {
    let Some(packaged) = Packaged::new() else { return };
    let service = "[program:display]\ncommand=/bin/sh -c 'echo $$ > /tmp/pid; exec sleep 600'\nstartsecs=0\nautorestart=false\n";
    let project = packaged.project.write("app/supervisord/display.conf", service);
    packaged.build();
    let ending = |signal| {
        script(signal, &format!("kill -{signal} $(cat /tmp/pid); sleep 0.5; exit 1"), FAILS)
    };
    let cases =
        [ending("SEGV"), ending("KILL"), script("sound", "kill -0 $(cat /tmp/pid)", SUCCEEDS)];
    let ran = project.suite("tool", &cases).run("run -j 1", 1).gives("failed error passed");
    ran.says("its service display ended");
    project.run("run -j 1", 1).ran(2, 1);

    for (status, code) in [(1, 3), (0, 0)] {
        let once = service.replace("exec sleep 600", &format!("exit {status}"));
        project.write("app/supervisord/display.conf", once);
        packaged.build();
        project.suite("tool", &[script("a", "true", SUCCEEDS)]).run("run", code);
    }
}

#[test]
fn python_loses_nothing_that_it_printed_before_a_crash() {
    let Some(packaged) = Packaged::new() else { return };
    let crash = "python3 -c 'import os; print(6 * 7, \"atoms\"); os.abort()' 2> /dev/null";
    let project = packaged.project.suite("tool", &[script("a", crash, SUCCEEDS)]);
    for configuration in [
        project.read("qcrbox-suite.yaml"),
        "applications:\n  tool: {backend: local, spec: app/config_tool.yaml}".into(),
    ] {
        project.write("qcrbox-suite.yaml", configuration).run("run --save-outputs out", 1);
        assert_eq!(project.read("out/suite/a/stdout.txt"), "42 atoms\n");
    }
}

#[test]
fn as_many_containers_run_as_are_allowed_and_none_outlives_us() {
    let Some(packaged) = Packaged::new() else { return };
    let cases: Vec<_> =
        (0..4).map(|n| script(&n.to_string(), &format!("sleep 60{n}"), SUCCEEDS)).collect();
    packaged.project.suite("tool", &cases);
    for (more, expected, signal) in [("", 3, "INT"), ("max_containers: 2", 2, "KILL")] {
        let running = packaged.configure(more).project.start("run -j 3 --trace");
        wait_until("they run", || packaged.containers("") == expected);
        running.signal(signal);
        assert_eq!(running.finish().text.matches("starting a container").count(), expected);
        wait_until("they are gone", || packaged.containers("-a") == 0);
    }
}

#[test]
fn a_container_is_removed_after_kill_9_though_its_engine_would_not_do_so() {
    let Some(packaged) = Packaged::new() else { return };
    let forgetful =
        r#"for word; do shift; [ "$word" = --rm ] || set -- "$@" "$word"; done; exec docker "$@""#;
    let project = packaged.project.write("engine.sh", forgetful);
    let configuration = project.read("qcrbox-suite.yaml");
    project
        .write("qcrbox-suite.yaml", format!("container_engine: [sh, engine.sh]\n{configuration}"));
    let running = project.suite("tool", &[script("a", "sleep 600", SUCCEEDS)]).start("run");
    wait_until("it runs", || packaged.containers("") == 1);
    running.signal("KILL");
    running.finish();
    wait_until("it is gone", || packaged.containers("-a") == 0);
}

#[test]
fn with_the_network_nothing_is_reused() {
    let Some(packaged) = Packaged::new() else { return };
    let project = packaged
        .configure("network: true")
        .project
        .suite("tool", &[script("a", "test $(wc -l < /proc/net/dev) -gt 3", SUCCEEDS)]);
    (0..2).for_each(|_| _ = project.run("run", 0).ran(1, 0));
}

#[test]
fn what_keeps_containers_from_starting_is_one_error_with_its_fix() {
    let Some(packaged) = Packaged::new() else { return };
    let project = packaged.project.suite("tool", &doubles(0..2));
    project
        .shell("DOCKER_HOST=unix://$PWD/none qcrbox-suite run")
        .exits(3)
        .says("start it")
        .says("(as above)");
    project.edit("suites/suite.yaml", "\"1\"", "\"2\"").run("run", 3).says("describes tool 1");
    project
        .edit("qcrbox-suite.yaml", &packaged.tag, "qcrbox-suite-no-such-image")
        .run("run", 3)
        .says("none is ever pulled");
    let settings = project.read("qcrbox-suite.yaml");
    project.write("refused.sh", "echo permission denied while trying to connect >&2; exit 1");
    for (engine, fix) in
        [("[sh, refused.sh]", "the group `docker`"), ("no-such-engine", "install Docker")]
    {
        project
            .write("qcrbox-suite.yaml", format!("container_engine: {engine}\n{settings}"))
            .run("run", 3)
            .says(fix);
    }
}

#[test]
fn the_example_passes_in_its_image() {
    let Some(packaged) = Packaged::new() else { return };
    let (project, tag) = (packaged.project.copy("suites", "suites"), &packaged.tag);
    project
        .shell(&format!(
            "docker build -q -t {tag} --label test={tag} --build-arg BASE={BASE} suites/cell_tools"
        ))
        .exits(0);
    assert_eq!(
        project.edit("qcrbox-suite.yaml", "tool:", "cell_tools:").run("run", 0).count("passed"),
        9
    );
}

#[test]
fn a_key_of_another_backend_is_refused() {
    let project = Project::new();
    project.suite("tool", &doubles(0..1));
    for (keys, complaint) in [
        ("backend: container", "needs `image`"),
        ("image: a", "`backend: container`"),
        ("backend: container, image: a, overlay: true", "needs `spec`"),
    ] {
        project
            .write("qcrbox-suite.yaml", format!("applications: {{tool: {{{keys}}}}}"))
            .run("run", 2)
            .says(complaint);
    }
}

#[test]
#[ignore = "needs QCRBOXTOOLS_PYTHON, a Python of the image's version with the real QCrBoxTools"]
fn the_real_qcrboxtools_suite_passes_in_an_image() {
    let (packaged, root) = (Packaged::new().unwrap(), shared("qcrbox").unwrap());
    let (project, tag) = (packaged.project.copy(root.join("suites"), "suites"), &packaged.tag);
    project.copy(root.join("apps/config_qcrboxtools.yaml"), "app/config_qcrboxtools.yaml");
    project.copy("tests/scripts/configure_qcrboxtools.py", "app/configure_qcrboxtools.py");
    project.write("app/venv/pyvenv.cfg", "home = /usr/bin\n");
    let venv = "\"$(dirname \"$QCRBOXTOOLS_PYTHON\")/..\"";
    let mut build = project.command("sh");
    build.args([
        "-c",
        &format!("cp -r {venv}/lib {venv}/share app/venv && docker build -q -t {tag} app"),
    ]);
    assert!(build.status().unwrap().success());
    project.edit("qcrbox-suite.yaml", "tool:", "qcrboxtools:");
    println!(
        "{}",
        project
            .run("run suites/qcrboxtools.yaml suites/test_qcrboxtools.yaml", 0)
            .gives("passed passed passed passed")
            .text
    );
}

#[test]
fn a_case_in_the_foreground_can_be_stopped_in_its_container() {
    let Some(packaged) = Packaged::new() else { return };
    let project = packaged.project.edit(
        "app/glue.py",
        "    if value < 0",
        "    breakpoint()\n    if value < 0",
    );
    packaged.configure("spec: app/config_tool.yaml, overlay: true");
    project.suite("tool", &doubles(21..22));
    project
        .shell("printf 'p value * 2\\nc\\n' | qcrbox-suite run --foreground")
        .exits(0)
        .says("(Pdb) 42");
    assert!(files_under(&project.path("logs")).iter().any(|file| file.ends_with("out.cif")));
    assert_eq!(packaged.containers("--all"), 0);
}
