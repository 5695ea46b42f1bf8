//! Compiles one suite file: shape, then variables, then the rules on each case, then the plan.

pub mod expand;
pub mod format;
pub mod lower;
mod recognise;
pub mod shape;
pub mod spellings;
pub mod view;

use crate::discover::Source;
use crate::mistake::{Mistakes, locate};
use crate::rules::{self, missing_file};
use crate::yaml::{self, Node, Value};
use crate::{Context, Reference, Unit};
use expand::{Matrix, Variables};
use foldhash::HashSet;
use plan::disk::{folder_of, portable};
use plan::finding::{Severity, Span};
use rayon::prelude::*;
use shape::Stage;
use view::{Call, Case, Scope};

pub fn compile(source: &Source, context: &Context) -> Unit {
    let file = portable(&source.path);
    let decoded = match yaml::read_text(&source.path) {
        Ok(decoded) => decoded,
        Err(error) => {
            let message = format!("cannot read this file: {}", crate::files::cause(&error));
            let finding = missing_file::RULE.in_file(
                &file,
                message,
                "mend or split it if it is a suite, or else move it out of the searched folders",
            );
            return Unit { findings: vec![finding], ..Unit::default() };
        }
    };
    let tree = yaml::parse(&decoded);
    if !recognise::is_suite(source, &decoded.text, tree.as_ref().ok()) {
        return Unit::default();
    }
    let mut mistakes = Mistakes::new();
    let mut unit = Unit::default();
    match tree {
        Err(mistake) => mistakes.push(*mistake),
        Ok(root) => {
            let cases = read(root, source, context, &mut unit, &mut mistakes);
            if !has_error(&mistakes) {
                assemble(cases, source, &decoded.text, context, &mut unit);
            }
        }
    }
    Unit { findings: locate(mistakes, &file, &decoded.text), ..unit }
}

/// One case of a matrix, or an ordinary one, after its tree is gone.
pub struct Compiled {
    pub name: Option<(String, Span)>,
    /// The ids of the steps that it and its own steps refer to.
    pub references: Vec<String>,
    mistakes: Mistakes,
    lowered: Option<lower::Lowered>,
}

fn read<'a>(
    mut root: Node<'a>,
    source: &Source,
    context: &Context,
    unit: &mut Unit,
    mistakes: &mut Mistakes,
) -> Vec<Compiled> {
    shape::check_suite(&mut root, Stage::Written, mistakes);
    let mut cases = match root.take("test_cases").map(|list| list.value) {
        Some(Value::List(cases)) => cases,
        _ => Vec::new(),
    };
    let project = context.files.project(folder_of(&source.path));
    let env = expand::environment(root.take("env"), &context.options.variables);
    unit.variables = env.entries().iter().map(|entry| entry.key.to_string()).collect();
    let variables = Variables { env: &env, matrix: None };
    if variables.fill(&mut root, mistakes) {
        shape::check_suite(&mut root, Stage::Filled, mistakes);
    }

    let prepare = |case: &mut Node<'a>| {
        let mut found = Mistakes::new();
        shape::check_case(case, Stage::Written, &mut found);
        let matrix = Matrix::take_from(case, &variables, &project, &mut found);
        name_case(&mut found, case.word("name"));
        (matrix, found)
    };
    let (matrices, found): (Vec<Matrix>, Vec<Mistakes>) = cases.par_iter_mut().map(prepare).unzip();
    mistakes.extend(found.into_iter().flatten());
    unit.globs = matrices.iter().flat_map(|matrix| matrix.globs.clone()).collect();
    if let Some(mistake) = expand::too_many(&matrices) {
        mistakes.push(mistake);
        return Vec::new();
    }

    let scope = Scope { context, project: &project, root: &root, path: &source.path };
    let shared = scope.steps(&root);
    let compile_one = |mut case: Node, matrix: &Matrix, combination: usize| {
        let mut found = Mistakes::new();
        if matrix.instantiate(&mut case, combination, &env, &mut found) {
            shape::check_case(&mut case, Stage::Filled, &mut found);
        }
        compile_case(&scope.case(&case, &shared), found)
    };
    let expand = |(case, matrix): (Node, &Matrix)| match matrix.combinations() {
        1 => vec![compile_one(case, matrix, 0)],
        count => (0..count)
            .into_par_iter()
            .map(|index| compile_one(case.clone(), matrix, index))
            .collect(),
    };
    let mut compiled: Vec<Compiled> =
        cases.into_par_iter().zip(&matrices).flat_map_iter(expand).collect();
    mistakes.extend(compiled.iter_mut().flat_map(|case| std::mem::take(&mut case.mistakes)));
    rules::check_suite(&view::Suite { steps: &shared, cases: &compiled }, mistakes);
    compiled
}

fn compile_case(case: &Case, mut mistakes: Mistakes) -> Compiled {
    rules::check_case(case, &mut mistakes);
    let name = case.call.node.field("name");
    name_case(&mut mistakes, name.map(|name| name.text));
    Compiled {
        name: name.map(|name| (name.text.into(), name.span)),
        references: case
            .calls()
            .flat_map(Call::references)
            .map(|(reference, _)| reference.id.into())
            .collect(),
        lowered: if has_error(&mistakes) { None } else { lower::case(case) },
        mistakes,
    }
}

fn assemble(cases: Vec<Compiled>, source: &Source, text: &str, context: &Context, unit: &mut Unit) {
    let (mut body, mut names, mut seen) = (plan::Body::default(), Vec::new(), HashSet::default());
    for (index, case) in cases.into_iter().enumerate() {
        let (Some((name, _)), Some(lowered)) = (case.name, case.lowered) else {
            // Leaving the case out would turn a gap in the rules into a pass.
            panic!("a case of {} has no finding and yet cannot be compiled", source.name);
        };
        for (digest, action) in lowered.actions {
            if seen.insert(digest) {
                unit.commands.insert((action.system.clone(), action.command.clone()));
                body.actions.push(action);
            }
        }
        let reference = |(check, real_path)| Reference {
            suite: source.name.clone(),
            case: index,
            check,
            real_path,
        };
        unit.references.extend(lowered.references.into_iter().map(reference));
        body.cases.push(lowered.case);
        names.push(name);
    }
    unit.suite = Some(context.pack(&source.name, names, &body, Some(text)));
}

fn name_case(mistakes: &mut Mistakes, name: Option<&str>) {
    for mistake in mistakes {
        mistake.case = name.map(String::from);
    }
}

fn has_error(mistakes: &Mistakes) -> bool {
    mistakes.iter().any(|mistake| mistake.rule.severity == Severity::Error)
}
