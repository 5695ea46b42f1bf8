//! The SBML Test Suite.

use crate::common::*;
use std::fs;

/// Our own cases, with their right answers in `answers/` for the scripts below to copy.
fn project() -> Project {
    let project = Project::new();
    project.copy("examples/sbml/cases", "my cases");
    for case in ["00001", "00002", "00003"] {
        project.copy(
            format!("examples/sbml/cases/{case}/{case}-results.csv"),
            &format!("answers/{case}.csv"),
        );
    }
    project.write("qcrbox-suite.yaml", "sbml: {fingerprint: {value: one}}");
    project.write("my wrapper.sh", "#!/bin/sh\ntest -f \"$1/$2/$2-sbml-l$4v$5.xml\" && ! grep -h ^[0-9] \"$1/$2\"/*.csv && cp answers/$2.csv \"$3\"\n");
    project.shell("chmod +x *.sh").exits(0);
    project
}

const WRAPPED: &str = "run 'my cases' --wrapper './my wrapper.sh %d %n %o %l %v'";

fn result_of(right: &str) -> &'static str {
    match right {
        "pass" => "passed",
        "fail" => "failed",
        _ => "error",
    }
}

#[test]
fn a_configured_fingerprint_is_not_lent_to_another_wrapper() {
    let project = project();
    project.write(
        "qcrbox-suite.yaml",
        "sbml: {wrapper: [sh, other.sh], fingerprint: {command: ['false']}}",
    );
    project.run("run 'my cases'", 2).says("fingerprint");
    project.run(WRAPPED, 0);
}

#[test]
fn every_reference_verdict_is_matched() {
    let Some(root) = shared("sbml") else { return };
    let project = Project::new();
    let score = |cases: &str, outputs: &str, more: &str| {
        project.with_report(&format!(
            "run '{0}/cases/{cases}' --outputs '{0}/{outputs}' {more}",
            root.display()
        ))
    };
    for (outputs, verdicts) in
        [("outputs", "verdicts.tsv"), ("outputs-loose", "outputs-loose/verdicts.tsv")]
    {
        let ran = score("semantic", outputs, "");
        for row in table(&root.join(verdicts)) {
            let index = ran.of_cases("name").iter().position(|name| *name == row["case"]).unwrap();
            assert_eq!(ran.of_cases("result")[index], result_of(&row["right"]), "{row:?}");
            let tally = format!("{} of {} points fail", row["failing_points"], row["points"]);
            assert!(
                row["right"] != "fail" || ran.of_cases("message")[index].contains(&tally),
                "{row:?}"
            );
        }
    }
    for row in table(&root.join("outputs-odd/verdicts.tsv")) {
        let ran = score(
            &format!("semantic/{}", row["case"]),
            &format!("outputs-odd/{}", row["folder"]),
            "",
        );
        assert_eq!(ran.of_cases("result"), [result_of(&row["right"])], "{row:?}\n{}", ran.text);
        if !matches!(row["failing_points"].as_str(), "" | "0") {
            ran.says(&format!("but {} of", row["failing_points"]));
        }
    }
    for row in table(&root.join("outputs-stochastic/verdicts.tsv")) {
        let ran = score(
            &format!("stochastic/{}", row["case"]),
            "outputs-stochastic",
            &format!("--stochastic-repeats {}", row["n"]),
        );
        let misses: u32 = ["z_outside", "y_outside", "zero_sigma_mismatches"]
            .iter()
            .map(|key| row[*key].parse::<u32>().unwrap())
            .sum();
        if row["case"] == "00028" {
            ran.exits(1).says(&format!("but {misses} of"))
        } else {
            ran.exits(0)
        };
    }
    score("stochastic/00048", "outputs-stochastic", "")
        .exits(3)
        .gives("skipped")
        .says("cannot be scored");
}

#[test]
fn the_sample_runs_on_libroadrunner() {
    let (Some(cases), Some(())) =
        (shared("sbml/cases/semantic"), needs("python3 -c 'import roadrunner'"))
    else {
        return;
    };
    let project = Project::new();
    project
        .copy("examples/sbml", ".")
        .run("run cases --stochastic-repeats 1000", 0)
        .gives("passed passed passed");
    let ran = project
        .start(&format!("run '{}' --exclude-tag RandomEventExecution", cases.display()))
        .finish()
        .exits(0);
    let random =
        project.start(&format!("run '{}' --tag RandomEventExecution", cases.display())).finish();
    // A random case may fail by chance, but it must be simulated and scored.
    assert_eq!(
        [
            ran.count("passed") + random.count("passed") + random.count("failed"),
            ran.count("skipped") + random.count("skipped")
        ],
        [49, 12]
    );
}

#[test]
fn a_wrapper_is_cached_and_a_new_expectation_only_rescores() {
    let project = project();
    project.run(WRAPPED, 0).ran(3, 0);
    project.run(WRAPPED, 0).ran(0, 3);
    let ran = project
        .edit("my cases/00002/00002-results.csv", "2,3\n", "2,3.1\n")
        .run(WRAPPED, 1)
        .ran(0, 3);
    assert!(
        ran.says("1 of 11 points fail; the worst is A at time 2: expected 3.1, got 3")
            .text
            .lines()
            .any(|line| line.split_whitespace().eq(["Concentration", "0", "1", "0", "0", "0"]))
    );
    project.write("my cases/00001/submodel.xml", "<sbml/>").run(WRAPPED, 1).ran(1, 2);
    project.run(&format!("{WRAPPED} --stochastic-seed 2"), 1).ran(1, 2);
    project
        .edit("my cases/00001/00001-model.m", "Amount", "RandomEventExecution")
        .run(WRAPPED, 1)
        .ran(1, 2);
    project.run(WRAPPED, 1).ran(1, 2);
    project.edit("my wrapper.sh", "cp ", "cp -f ").run(WRAPPED, 1).ran(3, 0);
}

#[test]
fn a_wrapper_must_exit_0_in_time_and_write_its_file() {
    let project = project();
    let script = "case $2 in 00001) cp answers/$2.csv $3; exit 3;; 00002) sleep 600;; *) echo n=$SBML_REPEATS seed=$SBML_SEED >&2;; esac";
    let ran = project
        .write("w.sh", script)
        .run("run 'my cases' --wrapper 'sh w.sh' --timeout 4 --stochastic-repeats 50", 1)
        .gives("failed error error");
    ran.says("exited with status 3")
        .says("timed out")
        .says("no output file 00003.csv")
        .says("n=50 seed=1");
    project.run("run 'my cases' --wrapper absent-simulator", 3).says("no such program");
    project.run("run 'my cases'", 2).says("need a simulator");
}

#[test]
fn a_worker_that_crashes_or_hangs_costs_one_case() {
    let worker = r#"
echo started >> starts
while read -r line; do
  field() { printf %s "$line" | sed "s/.*\"$1\":\"\{0,1\}\([^\",}]*\).*/\1/"; }
  echo "chatter"
  [ "$(field case)" = 00001 ] && eval "$1"
  cp "answers/$(field case).csv" "$(field output)"
  echo "{\"id\": $(field id), \"ok\": true}"
done"#;
    let refusal =
        r#"{ echo "{\"id\": $(field id), \"ok\": false, \"error\": \"stiff\"}"; continue; }"#;
    for (fault, first, starts, cause) in [
        (":", "passed", 1, ""),
        ("exit 7", "error", 2, "status 7"),
        ("sleep 600", "error", 2, "timed out"),
        (refusal, "failed", 1, "stiff"),
    ] {
        let project = project();
        project.write("worker.sh", worker).write(
            "qcrbox-suite.yaml",
            json!({"sbml": {"worker": ["sh", "worker.sh", fault], "timeout_seconds": 4}})
                .to_string(),
        );
        project
            .start("run 'my cases' --jobs 1")
            .finish()
            .gives(&format!("{first} passed passed"))
            .says(cause);
        assert_eq!(project.read("starts").lines().count(), starts);
    }
}

#[test]
fn a_worker_is_replaced_when_the_fingerprint_changes() {
    let project = project();
    let worker = r#"echo >> starts; n=0; while read -r line; do n=$((n+1)); echo $line >> library; echo "{\"id\": $n, \"ok\": false}"; sleep 0.2; done"#;
    project
        .write("worker.sh", worker)
        .write("library", "")
        .write("qcrbox-suite.yaml", "sbml: {worker: sh worker.sh, fingerprint: {files: library}}");
    project.run("run 'my cases' --jobs 1", 1).says("changed during the run");
    assert!(project.read("starts").lines().count() > 1);
}

#[test]
fn existing_outputs_are_scored_by_content() {
    let project = project();
    let scored = "run 'my cases' --outputs answers";
    project.shell("mv answers/00001.csv answers/myresults00001.CSV; rm answers/00003.csv").exits(0);
    project.run(scored, 3).gives("passed passed error");
    project
        .edit("answers/00002.csv", "2,3\n", "2,4\n")
        .run(scored, 1)
        .gives("passed failed error")
        .ran(1, 1);
    project.write("answers/old00001.csv", "").run(scored, 1).says("several files");
    project.run("run 'my cases/00001' --outputs 'my cases/00001'", 3).says("no output file");
}

#[test]
fn one_wild_point_fails_a_stochastic_case_and_a_near_miss_does_not() {
    let project = project();
    let scored = "run 'my cases/00003' --outputs answers";
    project.edit("answers/00003.csv", "60.65306597", "60.85").run(scored, 0);
    for wild in ["70", "NaN"] {
        project
            .write(
                "answers/00003.csv",
                project.read("my cases/00003/00003-results.csv").replace("60.65306597", wild),
            )
            .run(scored, 1)
            .says("threshold is 3");
    }
}

#[test]
fn cases_are_selected_by_number_tag_and_level() {
    let project = project();
    let names =
        |more: &str| project.reported(&format!("{WRAPPED} {more}"), 0).of_cases("name").join(" ");
    assert_eq!(
        [names("--cases 1,3-9"), names("--tag Amount --exclude-tag StochasticTimeCourse")],
        ["00001 00003", "00001"]
    );
    project
        .run(&format!("{WRAPPED} --unsupported-tag Concentration"), 0)
        .gives("passed skipped passed")
        .says("unsupported tag Concentration");
    project
        .run(&format!("{WRAPPED} --level 2.4"), 3)
        .gives("skipped skipped skipped")
        .says("Nothing was checked");
    project
        .write("my cases/00001/00001-sbml-l2v4.xml", "")
        .run(&format!("{WRAPPED} --level 2.4"), 0)
        .gives("passed skipped skipped");
    for nothing in
        ["--cases 1,7", "--tag amount", "--exclude-tag Nope", "--tag Concentration --cases 1"]
    {
        assert_eq!(project.findings(&format!("'my cases' {nothing}")), ["sbml-selection"]);
    }
    project.run("validate .", 2).says("name their own folder");
    project.run(&format!("{WRAPPED} --unsupported-tag Amuont"), 0).says("did you mean `Amount`?");
    assert_eq!(
        project
            .edit("my cases/00001/00001-settings.txt", "relative: 1e-4", "relative:")
            .findings("'my cases'"),
        ["sbml-case"]
    );
}

#[test]
fn the_online_download_goes_into_the_zip_and_never_passes() {
    let project = project();
    let zipped = || {
        let mut archive =
            zip::ZipArchive::new(fs::File::open(project.path("up.zip")).unwrap()).unwrap();
        (0..archive.len())
            .map(|index| std::io::read_to_string(archive.by_index(index).unwrap()).unwrap())
            .collect::<Vec<_>>()
    };
    project.edit("answers/00002.csv", "2,3\n", "2,4\n").run(WRAPPED, 1);
    project.run(&format!("{WRAPPED} --zip up.zip"), 1).ran(0, 3);
    assert_eq!(
        zipped(),
        ["00001", "00002", "00003"].map(|case| project.read(&format!("answers/{case}.csv")))
    );
    project.shell("rm up.zip my*/*/*.csv my*/*/*.m").exits(0);
    project.run(WRAPPED, 3).gives("skipped skipped skipped").says("not compared");
    project.run(&format!("{WRAPPED} --zip up.zip"), 0).gives("skipped skipped skipped");
    assert_eq!(zipped().len(), 3);
}
