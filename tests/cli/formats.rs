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

#[test]
fn a_cache_of_format_1_answers() {
    // Files that are only scored are keyed on the exact build of the tool, so they are left out.
    let ran = stored().run("execute plan.bin --cache-dir cache --filter all.yaml", 1);
    ran.gives("passed passed failed").ran(0, 3).says("10.234(3)");
}

#[test]
fn a_report_of_format_1_loses_nothing() {
    let project = stored();
    let merged = project.run("merge report.json --html report.html", 1).gives(RESULTS).report;
    let original: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    for part in ["summary", "cases", "timeline"] {
        assert_eq!(merged[part], original[part]);
    }
}
