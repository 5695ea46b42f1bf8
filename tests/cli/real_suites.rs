//! QCrBox's own suites and specs.

use crate::common::*;

#[test]
fn they_compile_with_only_the_warnings_that_they_deserve() {
    let Some(root) = shared("qcrbox") else { return };
    let project = Project::new();
    let root = root.display();
    project
        .run(&format!("compile '{root}/suites'"), 0)
        .says("16 cases in 10 suites")
        .omits("warning");
    let mut rules = project.findings(&format!("'{root}/suites' --spec '{root}/apps'"));
    rules.sort();
    assert_eq!(rules, [&["output-name"; 8][..], &["repeated-spec-key"]].concat());
    project
        .run(
            &format!("validate '{root}/suites/test_olex2.yaml' --spec '{root}/apps' --coverage"),
            0,
        )
        .says("olex2 1.5-alpha: every command has a case")
        .says("no case runs run_inp_file");
}

#[test]
fn the_qcrboxtools_suites_pass_over_http_on_both_generations() {
    let Some(suites) = shared("qcrbox/suites") else { return };
    let command = |name: &str, parameter, dtype| {
        let parameters = [
            ("input_cif", "QCrBox.cif_data_file"),
            (parameter, dtype),
            ("output_cif_name", "QCrBox.output_cif"),
        ];
        json!({"name": name, "parameters": parameters.map(|(name, dtype)| json!({"name": name, "dtype": dtype})), "behaviour": {"kind": "file", "path": suites.join(format!("outputs/{name}.cif"))}})
    };
    let commands = [
        command("iso2aniso", "select_elements", "str"),
        command("replace_structure_from_cif", "structure_cif", "QCrBox.data_file"),
    ];
    for is_latest in [false, true] {
        let server = Server::stand_in(
            json!([{"slug": "qcrboxtools", "version": "0.0.5", "commands": commands}]),
            is_latest,
        )
        .unwrap();
        Project::on(&server)
            .run(&format!("run '{}' --filter qcrboxtools.yaml", suites.display()), 0)
            .gives("passed passed passed passed");
        server.assert_clean();
    }
}

#[test]
fn init_writes_a_suite_whose_only_findings_are_its_placeholders() {
    let Some(apps) = shared("qcrbox/apps") else { return };
    for (name, placeholders) in
        [("cod_check", 0), ("qcrboxtools", 0), ("olex2", 1), ("mopro", 3), ("xharpy_gpaw", 2)]
    {
        let project = Project::new();
        project
            .copy(apps.join(format!("config_{name}.yaml")), "app/config_a.yaml")
            .write("a.cif", "data_a")
            .run("init --config app/config_a.yaml --valid_cif a.cif", 0);
        let mut rules = project.findings("app");
        rules.retain(|rule| rule != "repeated-spec-key");
        assert_eq!(rules, vec!["placeholder"; placeholders], "{name}");
    }
}

#[test]
#[ignore = "set QCRBOXTOOLS_PYTHON to an interpreter that has QCrBoxTools, and pass --ignored"]
fn the_qcrboxtools_suite_on_the_real_library_gives_the_reference_outputs() {
    let (python, root) = (std::env::var("QCRBOXTOOLS_PYTHON").unwrap(), shared("qcrbox").unwrap());
    let project = Project::new();
    project
        .copy(root.join("suites"), "suites")
        .copy(root.join("apps/config_qcrboxtools.yaml"), "app/config_qcrboxtools.yaml");
    project.copy("tests/scripts/configure_qcrboxtools.py", "app/configure_qcrboxtools.py");
    project.write("qcrbox-suite.yaml", json!({"applications": {"qcrboxtools": {"spec": "app/config_qcrboxtools.yaml", "backend": "local", "python": python}}}).to_string());
    let compare = |reference| {
        format!("      - {{result_type: cif_compare, reference: outputs/{reference}.cif}}\n")
    };
    let status = "      - result_type: status\n";
    let text = project.read("suites/test_qcrboxtools.yaml");
    let parts: Vec<_> = text.split(status).collect();
    project.write(
        "suites/compared.yaml",
        [
            parts[0],
            &compare("iso2aniso"),
            status,
            parts[1],
            &compare("replace_structure_from_cif"),
            status,
            parts[2],
        ]
        .concat(),
    );
    let ran = project
        .run("run suites/qcrboxtools.yaml suites/test_qcrboxtools.yaml suites/compared.yaml", 0)
        .says("_atom_site.occupancy");
    assert_eq!(ran.count("passed"), 6);
    println!("{}", ran.text);
}
