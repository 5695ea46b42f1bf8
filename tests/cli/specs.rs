//! What `validate` makes of an application's spec.

use crate::common::*;

const SPEC: &str = r#"slug: tool
version: "1"
commands:
  - name: scale
    implemented_as: cli_command
    call_pattern: echo {factor:.2f} {label!r} {factor:>{width}}
    parameters: [{name: factor, dtype: float}, {name: label, dtype: str}, {name: width, dtype: int}]
    outputs: [{name: out, dtype: QCrBox.output_cif}, {name: log, dtype: QCrBox.output_text}]
  - name: session
    implemented_as: interactive_session
    parameters: [{name: input_cif, dtype: QCrBox.cif_data_file}, {name: theme, dtype: str}]
    outputs: [{name: result, dtype: QCrBox.output_cif}]
    interactive_lifecycle:
      prepare: {implemented_as: cli_command, call_pattern: "cat {input_cif}", used_basecommand_parameters: [input_cif]}
      run: {implemented_as: cli_command, call_pattern: window}
      finalise: {implemented_as: python_callable, import_path: glue, callable_name: finish, used_basecommand_parameters: [input_cif, result]}
"#;

pub const SCALE_PARAMETERS: &str =
    "{name: factor, value: 0.5}, {name: label, value: two words}, {name: width, value: 6}";

pub fn project() -> Project {
    let project = Project::local(&[]);
    project.write("app/config_tool.yaml", SPEC);
    project.suite("tool", &[case("a", "scale", SCALE_PARAMETERS, SUCCEEDS)]);
    project
}

#[test]
fn a_spec_that_a_container_refuses_is_refused() {
    project().run("validate --deny-warnings", 0);
    for (from, to, cause) in [
        ("output_text", "output_txt", "did you mean `QCrBox.output_text`?"),
        ("output_text", "output_cif", "only one `QCrBox.output_cif`"),
        ("name: log", "name: label", "are named `label`"),
        ("name: session", "name: scale", "two commands"),
        ("dtype: int", "dtype: int, required: false", "requires every parameter"),
        ("name: finish", "name: Glue.finish", "has a dot"),
        ("\"1\"", "1", "write `version: \"1\"`"),
        ("{width}", "{wide}", "uses `{wide}`"),
        ("{label!r}", "{label!r", "without its partner"),
    ] {
        project().edit("app/config_tool.yaml", from, to).run("validate", 2).says(cause);
    }
}

#[test]
fn a_version_with_two_dots_needs_no_quotes() {
    let project = project();
    project.edit("app/config_tool.yaml", "\"1\"", "0.0.5").edit(
        "suites/suite.yaml",
        "\"1\"",
        "0.0.5",
    );
    project.run("validate", 0);
}

#[test]
fn the_steps_around_a_session_are_commands_and_are_explained_wherever_they_are_suggested() {
    let project = project();
    let calling = |command: &str| project.suite("tool", &[case("a", command, &input(1), SUCCEEDS)]);
    calling("__interactive_prepare").run("validate", 0);
    calling("__interactive_finalise").run("validate", 0);
    for command in ["session", "interactive_prepare", "__interactive_run"] {
        calling(command)
            .run("validate", 2)
            .says("`__interactive_prepare`, which runs before it opens")
            .omits("did you mean `__");
    }
}

#[test]
fn a_check_and_a_parameter_may_have_a_description() {
    let described = |mapping: String| mapping.replacen('{', "{description: why, ", 1);
    Project::new()
        .suite("builtin", &[case("a", "read_cif", &described(input(1)), &described(is(1)))])
        .run("run --deny-warnings", 0);
}
