//! What users stored with an earlier release opens whole in this one.

use crate::common::*;

const RESULTS: &str = "passed passed failed failed passed passed";

fn stored() -> Project {
    let project = Project::new();
    project.copy("tests/data/format-1", ".");
    project
}

#[test]
fn a_plan_of_format_1_executes() {
    stored()
        .run("execute plan.bin --outputs outputs", 1)
        .gives(RESULTS)
        .ran(5, 0)
        .says("max_value: 2");
}

fn variants() -> Project {
    let project = Project::new();
    project.copy("tests/data/format-1/variants", ".");
    project
}

#[test]
fn every_variant_of_a_plan_of_format_1_executes() {
    // The fourth passed in 0.1.0, though it takes longer than its timeout.
    variants()
        .run("execute plan.bin --outputs outputs", 1)
        .gives("passed failed blocked error passed skipped skipped");
}

#[test]
fn local_results_of_format_1_are_counted_and_pruned_and_run_once_more() {
    let project = stored();
    project.run("cache info --cache-dir cache", 0).says("3 outputs");
    let line = "execute plan.bin --cache-dir cache --filter all.yaml";
    project.run(line, 1).gives("passed passed failed").ran(2, 0).says("10.234(3)");
    project.run(line, 1).ran(0, 3);
    project.run("cache prune --cache-dir cache --max-size 0", 0);
    assert_eq!(files_under(&project.path("cache/v1/results")), Vec::<std::path::PathBuf>::new());
}

#[test]
fn of_a_stacks_results_of_format_1_only_successes_with_outputs_are_reused() {
    for (options, same_container) in [("", true), ("--config fingerprinted.yaml", false)] {
        let project = variants();
        let mut applications = serde_json::from_str::<Value>(&project.read("registry.json"))
            .unwrap()["applications"]
            .take();
        if same_container {
            applications[0]["inbox"] = project.read("inbox.txt").into();
        }
        let server = Server::fake_with(applications, true);
        project
            .run(
                &format!(
                    "execute stack.bin --cache-dir cache --qcrbox-url {} {options}",
                    server.url
                ),
                0,
            )
            .ran(2, 2);
    }
}

#[test]
fn shards_of_format_1_merge() {
    let project = variants();
    project
        .run("merge shard-1.json shard-2.json --html a.html", 1)
        .gives("passed failed blocked passed passed skipped skipped");
    let merged = project.with_report("merge stopped.json").report;
    assert_eq!(
        merged["cases"],
        serde_json::from_str::<Value>(&project.read("stopped.json")).unwrap()["cases"]
    );
}

#[test]
fn a_report_of_format_1_loses_nothing() {
    let project = stored();
    let merged = project.reported("merge report.json --html report.html", 1).gives(RESULTS).report;
    let original: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    for part in ["summary", "cases", "timeline"] {
        assert_eq!(merged[part], original[part]);
    }
}
