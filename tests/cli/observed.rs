//! Without a fingerprint, a result is reused for as long as what its command read is the same.

#![cfg(target_os = "linux")]

use crate::common::*;

/// One case for each pattern, which prints the value of `_x.y`. Each expects 1.
fn project(patterns: &[&str]) -> Project {
    let lines: Vec<_> = patterns
        .iter()
        .enumerate()
        .map(|(n, pattern)| (format!("c{n}"), format!("echo data_x _x.y $({pattern}) > {{out}}")))
        .collect();
    let project = Project::local(
        &lines
            .iter()
            .map(|(name, line)| (name.as_str(), line.as_str(), &[][..]))
            .collect::<Vec<_>>(),
    );
    project.write(
        "qcrbox-suite.yaml",
        "applications:\n  tool: {spec: app/config_tool.yaml, backend: local}\n",
    );
    project.suite(
        "tool",
        &lines.iter().map(|(name, _)| case(name, name, "", &is(1))).collect::<Vec<_>>(),
    );
    project
}

#[test]
fn an_edit_reruns_the_cases_that_read_it_and_no_others() {
    let project = project(&[
        "cat ../a",
        "sh -c 'sh ../b.sh'",
        "PATH=../first:../second tool",
        "ls ../many | wc -l",
        "cat ../link/v",
        "test -x ../a || echo 1",
    ]);
    let setup = "cd app; echo 1 > a; echo 'cat ../b' > b.sh; echo 1 > b; mkdir first second many one two; touch many/x
        printf '#!../shell\\necho 1' > second/tool; chmod +x second/tool; cp /bin/sh shell; echo 1 > one/v; echo 2 > two/v; ln -s one link";
    project.shell(setup).exits(0);
    project.run("run", 0).ran(6, 0).omits("note:");
    for (edit, undo, why) in [
        ("echo 2 > b", "echo 1 > b", "app/b changed"),
        ("mv b c", "mv c b", "app/b is gone"),
        ("cp /bin/true first/tool", "rm first/tool", "app/first/tool is new"),
        ("cp /bin/true shell", "cp /bin/sh shell", "app/shell changed"),
        ("touch many/y", "rm many/y", "the folder app/many has other files"),
        ("ln -sfn two link", "ln -sfn one link", "app/link/v changed"),
    ] {
        project.shell(&format!("cd app; {edit}")).exits(0);
        project.run("run --dry-run", 0).says(why).says("1 case would run");
        project.run("run --explain", 1).ran(1, 5).says(why);
        project.shell(&format!("cd app; {undo}; touch a; echo > unrelated")).exits(0);
        project.run("run", 0).ran(0, 6);
    }
    project.shell("chmod +x app/a").exits(0);
    project.run("run --explain", 1).says("the execute bit of app/a changed");
}

#[test]
fn an_absolute_link_in_a_subfolder_stays_in_the_view() {
    let project = project(&["echo 1 > ../sub/link; cat ../data", "cat ../sub/link | wc -l"]);
    project.write("app/data", "mine\n");
    project.shell("mkdir app/sub; ln -s \"$(pwd -P)/app/data\" app/sub/link").exits(0);
    project.run("run", 0).ran(2, 0);
    assert_eq!(project.read("app/data"), "mine\n");
    project.run("run", 0).ran(0, 2);
    project.write("app/data", "two\nlines\n").run("run", 1);
}

#[test]
fn a_link_that_leaves_a_subfolder_can_be_read_and_changes_nothing() {
    let project = project(&[
        "cat ../sub/relative; echo 2 > ../sub/relative",
        "cat ../sub/absolute; echo 2 > ../sub/absolute",
        "cat ../sub/folder/v; rm ../sub/folder/v",
    ]);
    let links = "mkdir app/sub; cd app/sub; ln -s ../../data/v relative; ln -s ../../data folder
        ln -s \"$(cd ../../data; pwd -P)/v\" absolute";
    project.write("data/v", "1").shell(links).exits(0);
    project.run("run", 0).ran(3, 0);
    assert_eq!(project.read("data/v"), "1");
    project.run("run", 0).ran(0, 3);
    project.write("data/v", "3").run("run", 1).gives("failed failed failed");
}

#[test]
fn a_listing_holds_the_kind_of_each_entry() {
    let project = project(&["find ../many -type f | wc -l"]);
    project.write("app/many/a", "").run("run", 0);
    project.run("run", 0).ran(0, 1);
    project.shell("ln -sf ../version.txt app/many/a").exits(0);
    project.run("run", 1);
}

#[test]
fn a_folder_that_a_command_made_elsewhere_is_an_input_once_it_is_listed() {
    let project = project(&[r#"mkdir -p "$TEST_SIDE/in"; ls -a "$TEST_SIDE/in" | sed 1d | wc -l"#]);
    project.run("run", 0);
    project.write("side/in/plugin", "").run("run", 1);
}

#[test]
fn what_a_command_could_not_overwrite_is_still_an_input() {
    let project = project(&["echo 1 > ../data; ls ../data | wc -l"]);
    project.write("app/data/a", "").run("run", 0);
    project.write("app/data/b", "").run("run", 1);
}

#[test]
fn a_script_never_runs_old_bytecode() {
    let Some(()) = needs("python3 -V") else { return };
    let project = project(&["python3 ../main.py"]);
    project.write("app/main.py", "import helper").write("app/helper.py", "print(1)");
    let edit = "cd app; python3 -m py_compile helper.py; touch -r helper.py time
        printf 'print(2)' > helper.py; touch -r time helper.py";
    project.shell(edit).exits(0);
    project.run("run", 1).says("but it is 2");
}

#[test]
fn what_a_broken_link_waits_for_is_an_input() {
    let project = project(&["cat ../local.cfg || echo 1"]);
    project.shell("mkdir shared; ln -s ../shared/local.cfg app/local.cfg").exits(0);
    project.run("run", 0);
    project.write("shared/local.cfg", "2").run("run", 1);
}

#[test]
fn a_file_that_becomes_a_link_to_equal_content_has_changed() {
    let project = project(&["sh ../bin/tool"]);
    for (folder, data) in [("bin", "1"), ("new", "2")] {
        project.write(&format!("app/{folder}/tool"), "cat $(dirname $(readlink -f $0))/data");
        project.write(&format!("app/{folder}/data"), data);
    }
    project.run("run", 0);
    project.shell("ln -sf ../new/tool app/bin/tool").exits(0);
    project.run("run", 1);
}

#[test]
fn a_name_that_a_command_could_not_take_is_still_an_input() {
    let project = project(&["echo 1 > ../new; ln ../new ../taken; cat ../taken"]);
    project.write("app/taken", "1").run("run", 0).ran(1, 0);
    project.run("run", 0).ran(0, 1);
    project.write("app/taken", "2").run("run", 1).ran(1, 0);
}

#[test]
fn a_new_shell_job_checkout_or_machine_runs_nothing_and_another_variable_does() {
    let project = project(&["cat ../a; printf %s \"$TEST_MORE\""]);
    project
        .write("app/a", "1")
        .shell("qcrbox-suite run --remote-cache remote --remote-cache-write")
        .exits(0)
        .ran(1, 0);
    project.shell("GITHUB_RUN_ID=7 SHLVL=9 SLURM_JOB_ID=3 qcrbox-suite run").exits(0).ran(0, 1);
    let other = Project::new();
    other.copy(project.path(""), ".").shell("qcrbox-suite run").exits(0).ran(0, 1);
    other.shell("rm -r build; qcrbox-suite run --remote-cache remote").exits(0).ran(0, 1);
    other
        .write("app/a", "2")
        .shell("rm -r build; qcrbox-suite run --remote-cache remote")
        .exits(1)
        .ran(1, 0);
    project
        .shell("TEST_MORE=hunter2 qcrbox-suite run --explain")
        .exits(1)
        .says("the variable TEST_MORE changed");
    project.shell("TEST_UNREAD=hunter3 qcrbox-suite run; grep -r hunter3 build remote").exits(1);
}

#[test]
fn what_cannot_be_vouched_for_is_not_reused_and_the_summary_says_why() {
    let Some(()) = needs("python3 -V") else { return };
    let server = Server::fake(true);
    let fetch = format!(
        "python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {})); print(1)'",
        server.url.rsplit(':').next().unwrap()
    );
    for (pattern, why) in [
        (fetch.as_str(), "connects to the network"),
        ("sleep 600 > /dev/null & echo 1", "leaves a process running"),
        (
            "echo >> \"$TEST_SIDE/n\"; wc -l < \"$TEST_SIDE/n\" > /dev/null; echo 1",
            "ran while side/n was changed",
        ),
    ] {
        let project = project(&[pattern]);
        (0..2).for_each(|_| _ = project.run("run", 0).ran(1, 0).says(why));
    }
    let project = project(&[&fetch]);
    project
        .edit("qcrbox-suite.yaml", "local", "local, fingerprint: {value: v}")
        .run("run", 0)
        .omits("network");
    project.run("run", 0).ran(0, 1);
}

#[test]
fn a_file_that_is_swapped_and_put_back_poisons_nothing() {
    let wait = |name| {
        format!(
            "touch \"$TEST_SIDE/{name}\"; while [ -e \"$TEST_SIDE/{name}\" ]; do sleep 0.01; done"
        )
    };
    for (swap, restore) in
        [("echo 1 > d/a", "echo 2 > d/a"), ("mv d old; mv good d", "mv d good; mv old d")]
    {
        let project = project(&[&format!(
            "{}; cat \"$TEST_SIDE/../d/a\"; {}",
            wait("before"),
            wait("after")
        )]);
        let running = project.write("d/a", "2\n").write("good/a", "1\n").start("run");
        for (moment, script) in [("before", swap), ("after", restore)] {
            wait_until(moment, || project.path("side").join(moment).exists());
            project.shell(&format!("{script}; rm side/{moment}")).exits(0);
        }
        running.finish().exits(0).says("d/a was changed");
        project.run("run --dry-run", 0).says("1 case would run");
    }
}

fn python_project() -> Option<Project> {
    needs("python3 -V")?;
    let project = project(&[]);
    let command = |name| json!({"name": name, "implemented_as": "python_callable", "import_path": name, "callable_name": "go", "parameters": [{"name": "n", "dtype": "int"}]});
    project.write(
        "app/config_tool.yaml",
        json!({"slug": "tool", "version": "1", "commands": [command("one"), command("two")]})
            .to_string(),
    );
    for name in ["one", "two"] {
        project.write(&format!("app/{name}.py"), "import helper\ndef go(n):\n    assert helper.ok and open(f'../data{n}').read() == 'ok'\n");
    }
    project
        .write("packages/helper.py", "ok = True")
        .write("app/data0", "ok")
        .write("app/data1", "ok");
    let cases = ["one", "two"].map(|name| {
        [0, 1].map(|n| {
            case(&format!("{name} {n}"), name, &format!("{{name: n, value: {n}}}"), SUCCEEDS)
        })
    });
    project.suite("tool", cases.as_flattened());
    let packages = project.path("packages");
    Some(project.with_variable("PYTHONPATH", packages.to_str().unwrap()))
}

#[test]
fn a_python_command_depends_on_its_own_imports_and_its_own_reads() {
    let Some(project) = python_project() else { return };
    project.run("run -j 1", 0).ran(4, 0);
    project.shell("python3 -m compileall -q app packages").exits(0);
    project.run("run", 0).ran(0, 4);
    project
        .edit("app/one.py", "import helper", "import helper # edited")
        .run("run -j 1 --explain", 0)
        .ran(2, 2)
        .says("app/one.py changed");
    project
        .write("app/data0", "no")
        .run("run -j 1", 1)
        .ran(2, 2)
        .gives("failed passed failed passed");
    project
        .write("app/data0", "ok")
        .write("packages/helper.py", "ok = None  # reinstalled")
        .run("run", 1)
        .ran(4, 0);
    project.write("app/helper.py", "ok = True").run("run", 0).ran(4, 0);
}

#[test]
fn the_program_behind_an_sbml_wrapper_or_worker_counts() {
    let Some(()) = needs("python3 -V") else { return };
    let worker = "import json, shutil, sys\nfor line in sys.stdin:\n    asked = json.loads(line)\n    shutil.copy(f'answers/{asked[\"case\"]}.csv', asked['output'])\n    print(json.dumps({'id': asked['id'], 'ok': True}), flush=True)\n";
    for simulator in ["--wrapper 'sh wrapper.sh %n %o'", "--worker 'python3 worker.py'"] {
        let project = Project::new();
        project
            .copy("examples/sbml/cases", "cases")
            .write("wrapper.sh", "cp answers/$1.csv \"$2\"")
            .write("worker.py", worker);
        project.shell("mkdir answers; for n in 00001 00002; do cp cases/$n/$n-results.csv answers/$n.csv; done").exits(0);
        let line = format!("run cases --cases 1-2 -j 1 --junit report.xml {simulator}");
        project.run(&line, 0).ran(2, 0);
        project.run(&line, 0).ran(0, 2);
        project.edit("answers/00002.csv", "2,3\n", "2,4\n").run(&line, 1).ran(1, 1);
    }
}

#[test]
fn watch_follows_what_a_command_read() {
    let project = project(&["cat ../a"]);
    let running = project.write("app/a", "1").start("run --watch");
    wait_until("it watches", || running.printed().contains("Watching"));
    project.write("app/a", "2");
    wait_until("it has run again", || running.printed().contains("1 failed"));
}

#[test]
fn watch_follows_what_a_command_listed() {
    let project = project(&["ls ../many | wc -l"]);
    let running = project.write("app/many/a", "").start("run --watch");
    wait_until("it watches", || running.printed().contains("Watching"));
    project.write("app/many/b", "");
    wait_until("it has run again", || running.printed().contains("1 failed"));
}

#[test]
fn where_nothing_can_be_observed_the_fingerprint_rules() {
    let Some(()) = needs("python3 -V") else { return };
    let project = project(&["cat $(echo ../a)x"]);
    let sandboxed =
        format!("python3 '{CHECKOUT}/tests/scripts/forbid_seccomp.py' qcrbox-suite run");
    project.write("app/ax", "1");
    (0..2).for_each(|_| {
        _ = project.shell(&sandboxed).exits(0).ran(1, 0).says("cannot be observed on this system")
    });
    project
        .edit("qcrbox-suite.yaml", "local", "local, fingerprint: {value: v}")
        .shell(&sandboxed)
        .exits(0)
        .says("only its fingerprint");
    project.write("app/ax", "2").shell(&sandboxed).exits(0).ran(0, 1);
    project.run("run", 1).ran(1, 0);
}

#[test]
fn a_program_that_does_not_work_while_it_is_observed_runs_without() {
    let Some(()) = needs("strace -o /dev/null true && test $(id -u) = 0") else { return };
    for (pattern, why) in [
        ("strace -o /dev/null echo 1", "debugs a process"),
        ("\"$TEST_SIDE/id\" -u", "needs set-uid"),
    ] {
        let project = project(&[pattern]);
        project.shell("cp /usr/bin/id side; chown 1 side/id; chmod u+s side/id").exits(0);
        (0..2).for_each(|_| _ = project.run("run", 0).ran(1, 0).says(why));
    }
}

#[test]
fn shards_that_read_different_sources_do_not_merge() {
    for option in ["", "--no-cache"] {
        let project = project(&["head -c 1 ../a", "cut -c 1 ../a"]);
        let shard = |n| format!("run {option} --shard {n}/2 --report-json {n}.json");
        project.write("app/a", "1").run(&shard(1), 0);
        project.write("app/a", "10").run(&shard(2), 0);
        project.run("merge 1.json 2.json", 2).says("another build of app/a");
        project.run(&shard(1), 0);
        project.run("merge 1.json 2.json", 0);
    }
}

#[test]
fn after_any_edits_a_cached_run_gives_the_verdicts_of_a_fresh_one() {
    let patterns = [
        "cat ../d/a",
        "cat ../d/link",
        "cat ../d/e/../b",
        "cat ../d/e/* | head -n 1",
        "PATH=../d/e:../d a",
        "sh ../d/b",
        "[ -x ../d/a ] || echo 1",
        "[ -e ../d/c ] || echo 1",
        "ls ../d/e | wc -l",
        "readlink ../d/link | grep -c a",
    ];
    let mut random = fastrand::Rng::with_seed(15);
    let (project, fresh) = (project(&patterns), "run --no-cache --cache-dir unused");
    project.write("app/d/a", "1").write("app/d/b", "1").write("app/d/e/a", "1");
    let mut reused = 0;
    for _ in 0..40 {
        let [one, other] =
            [(); 2].map(|()| *random.choice(&["a", "b", "c", "link", "e", "e/a", "e/b"]).unwrap());
        let edit = match random.u8(..8) {
            0..=2 => {
                format!("echo {} > {one}", random.choice(["1", "2", "echo 1", "echo 2"]).unwrap())
            }
            3 => format!("rm -r {one}"),
            4 => format!("chmod {}x {one}", random.choice(['+', '-']).unwrap()),
            5 => format!("ln -sfn {other} {one}"),
            6 => format!("mv {one} {other}"),
            _ => format!("mkdir {one}"),
        };
        project.shell(&format!("cd app/d && {edit}"));
        let (cached, fresh) = (project.with_report("run"), project.with_report(fresh));
        assert_eq!(cached.of_cases("result"), fresh.of_cases("result"), "after `{edit}`");
        reused += cached.count("cached");
    }
    assert!(reused > 200, "{reused}");
}
