//! SBML verdicts that chance or an earlier case could decide.

use crate::common::*;

/// A case whose variable has a mean of 1 and this deviation at each of ten times.
fn project(name: &str, deviation: u32) -> Project {
    let project = Project::new();
    add_case(&project, name, deviation);
    project
}

fn add_case(project: &Project, name: &str, deviation: u32) {
    let file = |suffix: &str| format!("cases/{name}/{name}-{suffix}");
    project.write(&file("settings.txt"), "start: 0\nduration: 9\nsteps: 9\nvariables: X\noutput: X-mean, X-sd\nmeanRange: (-3, 3)\nsdRange: (-5, 5)\n");
    project.write(
        &file("model.m"),
        "synopsis: A walk.\ntestType: StochasticTimeCourse\npackagesPresent: distrib\n",
    );
    project
        .write(&file("sbml-l3v2.xml"), "<sbml/>")
        .write(&file("results.xlsx"), "answers")
        .write(&format!("cases/{name}/{name}.omex"), "answers");
    let rows: String = (0..10).map(|time| format!("{time},1,{deviation}\n")).collect();
    project.write(&file("results.csv"), format!("time,X-mean,X-sd\n{rows}"));
}

/// `values` is shell code that prints the mean and the deviation. It takes its header as published wrappers do.
fn wrapper(project: &Project, values: &str) {
    let script = format!(
        "echo $SBML_SEED >> \"$TEST_SIDE/seeds\"; ls \"$1/$2\"\n{{ echo 'My simulator, run 1'; cat \"$1/$2/$2-results.csv\"; for t in $(seq 0 9); do echo $t,$({values}); done; }} > \"$3/$2.csv\""
    );
    project.write("w.sh", script).write("side/seeds", "");
}

const RUN: &str = "run cases --wrapper 'sh w.sh'";

#[test]
fn a_case_fails_only_if_a_second_seed_fails_too() {
    let project = project("00001", 2);
    wrapper(&project, "test $SBML_SEED = 1 && echo 1.1,2 || echo 1,2");
    let ran = project
        .reported(&format!("{RUN} --tag distrib --junit junit.xml"), 0)
        .says("passed with a second")
        .says("simulator: sh w.sh; seed: 1; repeats: 10000; level: 3.2");
    assert!(project.read("junit.xml").contains(r#"<property name="repeats" value="10000"/>"#));
    assert_eq!(project.read("side/seeds"), "1\n1000001\n");
    assert_eq!(
        ran.report["cases"][0]["command"]["stdout"],
        "00001-model.m\n00001-results.csv\n00001-sbml-l3v2.xml\n00001-settings.txt"
    );
    assert_eq!(ran.report["cases"][0]["details"]["description"], "A walk.");

    wrapper(&project, "echo 1.1,2");
    project.run(RUN, 1).says("with a second seed too");
    wrapper(&project, "test $SBML_SEED = 1 && echo nan,2 || echo 1,2");
    project.run(RUN, 1);
    wrapper(&project, "echo 1,2");
    project.run(&format!("{RUN} --repeat 3"), 0);
    assert_eq!(project.read("side/seeds"), "1\n2\n3\n");
    project.run(&format!("{RUN} --stochastic-repeats 999"), 3).says("too few");
}

#[test]
fn only_the_deviation_of_the_heavy_tailed_case_is_advisory() {
    for (name, deviation, values, code) in [
        ("00003", 5, "1,6", 0),
        ("00003", 5, "9,5", 1),
        ("00003", 5, "1,nan", 1),
        ("00004", 5, "1,6", 1),
        ("00003", 2, "1,2.5", 1),
    ] {
        let project = project(name, deviation);
        wrapper(&project, &format!("echo {values}"));
        assert_eq!(project.run(RUN, code).text.contains("advisory"), code == 0);
    }
}

#[test]
fn the_real_heavy_tailed_case_is_recognised() {
    let Some(cases) = shared("sbml/cases/stochastic") else { return };
    let expected = std::fs::read_to_string(cases.join("00003/00003-results.csv")).unwrap();
    let late_deviation_of_3 = |(time, line): (usize, &str)| match line.rsplit_once(',') {
        Some((start, _)) if time > 40 => format!("{start},3\n"),
        _ => format!("{line}\n"),
    };
    let output: String = expected.lines().enumerate().map(late_deviation_of_3).collect();
    let project = Project::new();
    project.copy(cases.join("00003"), "cases/00003").write("out/00003.csv", output);
    project.run("run cases --outputs out", 0).says("advisory");
}

#[test]
fn a_case_that_a_used_worker_dies_on_gets_a_fresh_one() {
    let project = project("00001", 2);
    add_case(&project, "00002", 2);
    let worker = "import json, os, sys\nfor done, line in enumerate(sys.stdin):\n    request = json.loads(line)\n    with open(request['output'], 'w') as out:\n        out.writelines(f'{t},1,2\\n' for t in range(10))\n    if WHEN:\n        os.abort()\n    print(json.dumps({'id': request['id'], 'ok': True}), flush=True)\n";
    let run = "run cases -j 1 --worker 'python3 w.py'";
    project
        .write("w.py", worker.replace("WHEN", "done"))
        .run(run, 0)
        .says("died on 00002, and a fresh one did not");
    project
        .write("w.py", worker.replace("WHEN", "request['case'] == '00002'"))
        .run(run, 1)
        .gives("passed failed");
}

#[test]
fn what_cannot_be_done_is_said_before_anything_runs() {
    let project = project("00001", 2);
    wrapper(&project, "echo 1,");
    project
        .copy(project.path("cases"), "more")
        .run("run cases more --wrapper 'sh w.sh' --zip a.zip", 2)
        .says("two folders have a case 00001");
    assert_eq!(project.read("side/seeds"), "");
    project.run(RUN, 3).says("line 3 has an empty cell");
    project.run(&format!("{RUN} --cases 1,^1"), 2);
    project
        .write("syntactic/10301/10301-fail-01-01-sev2-l2v1.xml", "")
        .run("validate syntactic", 2)
        .says("unsupported");
}

#[test]
fn a_baseline_excuses_a_wrong_sample_but_not_nan_or_lost_rows() {
    let project = project("00001", 2);
    add_case(&project, "00002", 2);
    wrapper(&project, "echo 5,2");
    project.run(&format!("{RUN} --report-json old.json"), 1);
    let again = format!("{RUN} --cases 1 --baseline old.json");
    wrapper(&project, "echo 1,9");
    project.run(&again, 0).says("0 worse, 0 mended, 0 gone");
    wrapper(&project, "echo NaN,2");
    project.run(&again, 1).says("1 worse");
    project
        .edit("w.sh", "seq 0 9", "seq 0 3")
        .edit("w.sh", "NaN", "1")
        .run(&again, 1)
        .says("1 worse");
}
