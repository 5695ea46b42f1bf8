//! The table of rules. Each is one module, in the folder of the layer that knows enough to check it.

mod example;
mod file;
mod prelude;
mod reading;
mod shape;
mod spec;

pub use example::Example;
pub(crate) use {file::*, reading::*, spec::*};

use prelude::*;

/// The rules of the first layer mend the tree, so their order matters.
pub static RULES: &[&Rule] = &[
    &reading::yaml_syntax::RULE,
    &reading::too_large::RULE,
    &reading::unknown_variable::RULE,
    &reading::empty_glob::RULE,
    &reading::matrix_condition::RULE,
    &reading::sbml_case::RULE,
    &reading::sbml_selection::RULE,
    &shape::duplicate_key::RULE,
    &shape::decimal_comma::RULE,
    &shape::unknown_key::RULE,
    &shape::missing_key::RULE,
    &shape::placeholder::RULE,
    &shape::curly_quotes::RULE,
    &shape::wrong_type::RULE,
    &shape::unknown_word::RULE,
    &file::duplicate_case::RULE,
    &file::duplicate_parameter::RULE,
    &file::upload_name::RULE,
    &file::parameter_value::RULE,
    &file::boolean_as_int::RULE,
    &file::missing_file::RULE,
    &file::forbidden_path::RULE,
    &file::invalid_cif::RULE,
    &file::invalid_reference::RULE,
    &file::timeout::RULE,
    &file::data_name::RULE,
    &file::key_combination::RULE,
    &file::range::RULE,
    &file::row_lookup::RULE,
    &file::invalid_pattern::RULE,
    &file::json_pointer::RULE,
    &file::structure_word::RULE,
    &file::check_source::RULE,
    &file::status_warning::RULE,
    &file::empty_text::RULE,
    &file::contradiction::RULE,
    &file::duplicate_step::RULE,
    &file::unknown_step::RULE,
    &file::unused_step::RULE,
    &file::step_cycle::RULE,
    &file::step_application::RULE,
    &spec::unknown_application::RULE,
    &spec::similar_application::RULE,
    &spec::unknown_command::RULE,
    &spec::unknown_parameter::RULE,
    &spec::missing_parameter::RULE,
    &spec::parameter_type::RULE,
    &spec::invalid_value::RULE,
    &spec::output_name::RULE,
    &spec::unknown_output::RULE,
    &spec::no_cif_output::RULE,
    &spec::split_argument::RULE,
    &spec::invalid_spec::RULE,
    &spec::repeated_spec_key::RULE,
];

pub struct Rule {
    /// Stable, since scripts and code scanning refer to it.
    pub name: &'static str,
    pub severity: Severity,
    pub reason: &'static str,
    /// What `wrong` and `right` are a part of.
    pub example: Example,
    pub wrong: &'static str,
    pub right: &'static str,
    check: Subject,
}

impl Rule {
    /// A call's misfits of the kind that this rule is about.
    fn misfits(
        &'static self,
        call: &Call,
        kind: plan::spec::MisfitKind,
    ) -> impl Iterator<Item = Mistake> {
        let of_kind = call.misfits.iter().filter(move |(misfit, _)| misfit.kind == kind);
        of_kind.map(|(misfit, span)| self.at(*span, &misfit.message, &misfit.help))
    }
}

/// What a rule looks at, and the function that adds all it finds there.
enum Subject {
    Object(fn(&mut Object, &mut Mistakes)),
    Slot(fn(&mut Slot, &mut Mistakes)),
    File(fn(&File, &mut Mistakes)),
    Check(fn(&Check, &mut Mistakes)),
    /// All checks of one case, but for those with a finding of their own.
    Checks(fn(&[&Check], &mut Mistakes)),
    Call(fn(&Call, &mut Mistakes)),
    Chain(fn(&Chain, &mut Mistakes)),
    Case(fn(&Case, &mut Mistakes)),
    Suite(fn(&Suite, &mut Mistakes)),
    /// Only a reader can notice it, and raises it by name.
    Raised,
}

/// Applies every rule about one kind of subject.
macro_rules! apply {
    ($kind:ident, $subject:expr, $found:expr) => {{
        static CHECKS: std::sync::LazyLock<Vec<&Subject>> = std::sync::LazyLock::new(|| {
            RULES
                .iter()
                .map(|rule| &rule.check)
                .filter(|check| matches!(check, Subject::$kind(_)))
                .collect()
        });
        for check in CHECKS.iter() {
            if let Subject::$kind(check) = check {
                check($subject, $found);
            }
        }
    }};
}

pub(crate) fn check_object(object: &mut Object, found: &mut Mistakes) {
    apply!(Object, object, found);
}

pub(crate) fn check_field(field: &mut Slot, found: &mut Mistakes) {
    apply!(Slot, field, found);
}

pub(crate) fn check_check(check: &Check, found: &mut Mistakes) {
    apply!(Check, check, found);
    if let Some(file) = check.body.reference().filter(|file| !file.is_excused) {
        check_file(file, found);
    }
}

pub(crate) fn check_file(file: &File, found: &mut Mistakes) {
    apply!(File, file, found);
}

pub(crate) fn check_together(checks: &[&Check], found: &mut Mistakes) {
    apply!(Checks, checks, found);
}

pub(crate) fn check_case(case: &Case, found: &mut Mistakes) {
    case.calls().for_each(|call| check_call(call, found));
    let chain = case.chain();
    apply!(Chain, &chain, found);
    apply!(Case, case, found);
}

pub(crate) fn check_suite(suite: &Suite, found: &mut Mistakes) {
    suite.steps.calls.iter().for_each(|call| check_call(call, found));
    let chain = suite.chain();
    apply!(Chain, &chain, found);
    apply!(Suite, suite, found);
}

fn check_call(call: &Call, found: &mut Mistakes) {
    apply!(Call, call, found);
    for file in call.parameters.iter().filter_map(|parameter| parameter.file.as_ref()) {
        check_file(file, found);
    }
}
