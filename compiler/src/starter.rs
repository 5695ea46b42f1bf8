//! The first suite of an application, as `init` writes it.

use plan::spec::{Command, Dtype, Parameter, Spec};
use plan::{Literal, Value};

pub const PLACEHOLDER: &str = "<FILL IN";

/// The CIF that every command is given.
pub struct Sample {
    /// From the suite's folder.
    pub path: String,
    /// The rules of a sound structure that it breaks itself. `None` if it is no structure.
    pub broken_rules: Option<Vec<&'static str>>,
}

/// One case per command that a suite can drive, or `None` if there is none.
pub fn starter_suite(spec: &Spec, sample: &Sample) -> Option<String> {
    let cases: Vec<_> = spec.ordinary_commands().map(|command| case(command, sample)).collect();
    let (slug, version) = (quoted(&spec.slug), quoted(&spec.version));
    (!cases.is_empty()).then(|| {
        format!(
            "application_slug: {slug}\napplication_version: {version}\n\ntest_cases:\n{}",
            cases.join("\n")
        )
    })
}

fn case(command: &Command, sample: &Sample) -> String {
    let name = quoted(&command.name);
    let mut lines = vec![format!("  - name: {name}"), format!("    command_name: {name}")];
    if !command.parameters.is_empty() {
        lines.push("    input_parameters:".into());
    }
    for parameter in &command.parameters {
        lines.push(format!("      - name: {}", quoted(&parameter.name)));
        lines.push(format!("        type: {}", parameter.dtype.suite_type()));
        lines.push(format!("        value: {}", value(parameter, &sample.path)));
    }
    lines.push("    expected_results:".into());
    lines.push("      - {result_type: status, expected: successful}".into());
    if command.main_output_name().is_some() {
        // QCrBox merges the output into the input, so a structure that goes in comes out as one.
        let takes_cif = command.parameters.iter().any(|parameter| parameter.dtype == Dtype::Cif);
        lines.extend(sample.broken_rules.as_ref().filter(|_| takes_cif).map(|broken| match &broken[..] {
            [] => "      - {result_type: structure_valid}".into(),
            _ => format!("      - {{result_type: structure_valid, ignore: [{}]}}  # the sample breaks these itself", broken.join(", ")),
        }));
        lines.push("      # To check the whole output, uncomment this and run once with --update-references.".into());
        let reference =
            quoted(&format!("references/{}.cif", plan::disk::plain_name(&command.name)));
        lines.push(format!(
            "      # - {{result_type: cif_compare, reference: {reference}, allowed_su: 3}}"
        ));
    }
    lines.join("\n") + "\n"
}

fn value(parameter: &Parameter, cif: &str) -> String {
    let default = parameter
        .default
        .clone()
        .or_else(|| Some(Literal { text: parameter.valid.choices.first()?.clone(), quoted: true }));
    match (parameter.dtype, default.and_then(|default| parameter.typed(&Value::Untyped(default)))) {
        _ if takes_a_cif(parameter) => quoted(cif),
        (Dtype::OutputName, _) => quoted("output.cif"),
        (_, Some(Value::Str(text))) => quoted(&text),
        (_, Some(other)) => other.to_string(),
        (Dtype::File, None) => quoted(&format!("{PLACEHOLDER}: the path of {}>", parameter.name)),
        (_, None) => quoted(&format!("{PLACEHOLDER}: {}>", parameter.name)),
    }
}

/// By its type, or as a file with a name such as `structure_cif` or `cif1`.
fn takes_a_cif(parameter: &Parameter) -> bool {
    let name = parameter.name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    parameter.dtype == Dtype::Cif
        || parameter.dtype == Dtype::File && words.any(|word| matches!(word, "cif" | "ciffile"))
}

/// A JSON string is a YAML string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
