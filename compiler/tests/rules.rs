//! Runs every rule on its own examples, and keeps what the author will read.

use plan::finding::Finding;
use qcrbox_suite_compiler::rules::{Example, RULES};
use qcrbox_suite_compiler::{Options, compile};
use std::fs;

const HEADER: &str = "application_slug: demo\napplication_version: \"2024.10\"";
const PASSES: &str = "expected_results: [{result_type: status, expected: successful}]";
const COMMANDS: &str = "\
- name: plain
  implemented_as: cli_command
  call_pattern: program
  outputs: [{name: report, dtype: QCrBox.output_text}]
- name: notify
  implemented_as: cli_command
  call_pattern: echo {label}
  parameters: [{name: label, dtype: str}]
- name: refine
  implemented_as: python_callable
  import_path: glue
  parameters: [{name: cycles, dtype: int, default_value: 5, valid_value: {numeric_range: [1, 100]}}]
  outputs: [{name: output_cif_name, dtype: QCrBox.output_cif}]";

fn under(key: &str, lines: &str) -> String {
    format!("{key}:\n  {}", lines.replace('\n', "\n  "))
}

fn item(lines: &str) -> String {
    format!("- {}", lines.replace('\n', "\n  "))
}

/// The findings of a small project that has `text` in the example's place.
fn findings(example: Example, text: &str) -> Vec<Finding> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let write = |name: &str, content: &str| fs::write(root.join(name), content).unwrap();
    write("sample.cif", "data_sample\n_cell.length_a 10.234(3)\n");
    write("notes.txt", "some notes\n");
    let mut options = Options { paths: vec![root.clone()], ..Options::default() };

    let case = match example {
        Example::Check | Example::CheckWithSpec => {
            format!("command_name: plain\n{}", under("expected_results", &item(text)))
        }
        Example::Checks => format!("command_name: plain\n{}", under("expected_results", text)),
        Example::Parameters => {
            format!("command_name: plain\n{}\n{PASSES}", under("input_parameters", text))
        }
        Example::CaseKeys => format!("command_name: plain\n{text}\n{PASSES}"),
        Example::Call => format!("{text}\n{PASSES}"),
        Example::Body => text.into(),
        _ => format!("command_name: plain\n{PASSES}"),
    };
    let pick = |wanted, otherwise: &str| {
        if example == wanted { text.to_owned() } else { otherwise.to_owned() }
    };
    let cases = pick(Example::Cases, &item(&format!("name: example\n{case}")));
    write(
        "suite.yaml",
        &format!("{}\n{}\n", pick(Example::Header, HEADER), under("test_cases", &cases)),
    );
    match example {
        Example::CheckWithSpec
        | Example::Call
        | Example::Body
        | Example::Header
        | Example::SpecCommands => {
            let commands = pick(Example::SpecCommands, "") + "\n" + COMMANDS;
            write(
                "config_demo.yaml",
                &format!("slug: demo\nversion: '2024.10'\n{}\n", under("commands", &commands)),
            );
        }
        Example::SbmlSetting | Example::SbmlTag => {
            fs::create_dir(root.join("00001")).unwrap();
            let tolerance = pick(Example::SbmlSetting, "absolute: 0.1");
            write(
                "00001/00001-settings.txt",
                &format!(
                    "start: 0\nduration: 1\nsteps: 1\nvariables: S\n{tolerance}\nrelative: 0\n"
                ),
            );
            write("00001/00001-model.m", "componentTags: Compartment\n");
            write("00001/00001-sbml-l3v2.xml", "<sbml/>");
            options.sbml.tags.wanted = vec![pick(Example::SbmlTag, "Compartment")];
        }
        _ => {}
    }
    let mut findings = compile(&options, None).unwrap().findings;
    for finding in &mut findings {
        finding.file = finding.file.replace(&plan::disk::portable(&root), "project");
    }
    findings
}

#[test]
fn each_wrong_example_gives_exactly_its_finding() {
    for rule in RULES {
        let found = findings(rule.example, rule.wrong);
        assert_eq!(found.iter().map(|finding| finding.rule).collect::<Vec<_>>(), [rule.name]);
        insta::assert_snapshot!(rule.name, anstream::adapter::strip_str(&found[0].render()));
    }
}

#[test]
fn each_right_example_gives_none() {
    for rule in RULES {
        let found = findings(rule.example, rule.right);
        assert!(found.is_empty(), "{}: {found:?}", rule.name);
    }
}
