//! The table of checks whose right verdict is known.

use crate::common::*;

#[test]
fn every_row_comes_out_right() {
    let project = Project::local(&[
        ("emit", "cp {input_cif} {out}", &["input_cif"]),
        ("nothing", "true", &[]),
        ("fail", "false", &[]),
    ]);
    project.copy("tests/data/verdicts", "suites");
    let rows: Vec<Value> = serde_json::from_str(&project.read("suites/verdicts.json")).unwrap();
    assert_eq!(rows.len(), 180);
    for row in rows {
        let (command, parameters) = match row["cif"].as_str() {
            Some(file) => {
                ("emit", format!("{{name: input_cif, type: external_file, value: {file}}}"))
            }
            None => (if row["status"] == "failed" { "fail" } else { "nothing" }, String::new()),
        };
        let check = row["check"].as_str().unwrap().replace('\n', "\n        ");
        project.suite(
            "tool",
            &[case("row", command, &parameters, "")
                .replace("expected_results: []", &format!("expected_results:\n      - {check}"))],
        );
        let ran = project.start("run").finish();
        assert_eq!(
            ["pass", "fail", "rejected", "error"][ran.code as usize],
            row["right"],
            "{}\n{}",
            row["id"],
            ran.text
        );
    }
}
