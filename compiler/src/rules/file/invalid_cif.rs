use crate::rules::prelude::*;
use plan::spec::Dtype;

pub static RULE: Rule = Rule {
    name: "invalid-cif",
    severity: Severity::Warning,
    reason: "An input that does not parse is usually a slip, unless the case tests how the command \
        refuses it.",
    example: Example::Parameters,
    wrong: "- name: input_cif
  type: internal_file
  value: |
    data_x
    _chemical.name_common ethylene oxide",
    right: "- name: input_cif
  type: internal_file
  value: |
    data_x
    _chemical.name_common 'ethylene oxide'",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    for parameter in &call.parameters {
        if let (Some(file), Some(written)) = (&parameter.file, parameter.written)
            && let Ok(content) = &file.content
            && let Some(fault) =
                content.cif_fault.as_ref().filter(|_| should_be_cif(call, parameter, file))
        {
            let subject = file.path.map_or_else(
                || format!("the content of {}", parameter.label()),
                |path| format!("`{path}`"),
            );
            let help = "mend the CIF, unless the case is meant to test a broken one";
            found.push(RULE.at(
                written.span,
                format!("{subject} is not a valid CIF: {fault}"),
                help,
            ));
        }
    }
}

fn should_be_cif(call: &Call, parameter: &Parameter, file: &File) -> bool {
    let name = parameter.name.map_or("", |name| name.text);
    let declared = call
        .command
        .and_then(|command| command.parameters.iter().find(|declared| declared.name == name));
    // The default upload name ends in `.cif` whatever the file is, so it says nothing.
    let by_name = match parameter.upload_filename.get().or(file.path) {
        Some(filename) => filename.text.to_lowercase().ends_with(".cif"),
        None => {
            name.contains("cif")
                || parameter
                    .written
                    .is_some_and(|content| content.text.trim_start().starts_with("data_"))
        }
    };
    by_name || declared.is_some_and(|declared| declared.dtype == Dtype::Cif)
}
