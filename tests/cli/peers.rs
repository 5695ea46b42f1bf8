//! Our formats and our CIF reader, held against independent programs.

use crate::common::*;

#[test]
fn a_real_validator_accepts_real_suites_by_our_schema_and_refuses_broken_ones() {
    let (Some(real), Some(())) = (shared("qcrbox/suites"), needs("check-jsonschema --version"))
    else {
        return;
    };
    let project = Project::new();
    let validate = |files: &str| {
        project.shell(&format!(
            "check-jsonschema --schemafile '{CHECKOUT}/docs/suite.schema.json' {files}"
        ))
    };
    validate(&format!(
        "'{}'/*.yaml '{CHECKOUT}'/suites/*.yaml '{CHECKOUT}'/suites/*/test_*.yaml",
        real.display()
    ))
    .exits(0);
    let good = suite("builtin", &echoes("read_cif", 0..1));
    for (from, to) in [
        ("command_name", "command"),
        ("match", "equals"),
        ("expected_value: 0", "expected_value: 0, allowed_deviation: 1"),
        (", expected_value: 0", ""),
    ] {
        project.write("broken.yaml", good.replace(from, to));
        validate("broken.yaml").exits(1);
    }
}

#[test]
fn sarif_is_valid_against_its_schema() {
    let Some(schema) = std::env::var("TEST_SARIF_SCHEMA")
        .ok()
        .or_else(|| skip("TEST_SARIF_SCHEMA, which .ci/run sets"))
    else {
        return;
    };
    let project = Project::new();
    project.write(
        "suites/é x.yaml",
        suite("builtin", &[echoes("read_cif", 0..1), echoes("read", 0..1)].concat()),
    );
    project.write(
        "out.sarif",
        project.run("validate --format sarif", 2).says("duplicate-case").stdout,
    );
    // One of the schema's own patterns has a stray `]`, which Unicode mode refuses.
    let check = format!("check-jsonschema --regex-variant nonunicode --schemafile '{schema}'");
    project.shell(&format!("{check} out.sarif")).exits(0);
    project.shell(&format!("sed -i 's/\"level\"/\"rank\"/' out.sarif; {check} out.sarif")).exits(1);
}

#[test]
fn gemmi_reads_generated_files_as_we_do() {
    let Some(()) = needs("python3 -c 'import gemmi'") else { return };
    Project::new()
        .shell(&format!("python3 '{CHECKOUT}/tests/scripts/compare_with_gemmi.py' 150"))
        .exits(0)
        .says("150 files agree");
}
