//! Takes one suite file through the stages: YAML, templates, the typed tree, the rules, the plan.

use crate::ast::{self, Case, CommandCheck, Steps};
use crate::budget::Cost;
use crate::checks::Check;
use crate::discover::Source;
use crate::files::{self, Loader, Role};
use crate::lower::{self, Lowered, LoweredSteps};
use crate::mistake::{Mistake, Mistakes, locate, name_case};
use crate::parse::expand::{Matrix, Variables};
use crate::parse::marks::{self, Marks};
use crate::parse::template::{self, CaseTemplate, CheckTemplate, SuiteTemplate};
use crate::parse::{Parser, recognise};
use crate::rules::{self, matrix_condition, missing_file, too_large};
use crate::yaml::{self, Node, Text};
use crate::{Context, Reference, References, Unit};
use foldhash::HashSet;
use plan::disk::{folder_of, portable};
use plan::finding::{Severity, Span};
use rayon::prelude::*;
use std::sync::Arc;

pub fn compile(source: &Source, context: &Context) -> Unit {
    let file = portable(&source.path);
    let unusable = |message: String, help| Unit {
        findings: vec![missing_file::RULE.in_file(&file, message, help)],
        ..Unit::default()
    };
    let decoded = match yaml::read_text(&source.path) {
        Ok(decoded) if files::is_lfs_pointer(decoded.text.as_bytes()) => {
            return unusable(
                "this file is a Git LFS pointer, and may stand for a suite".into(),
                "fetch its content with `git lfs pull`",
            );
        }
        Ok(decoded) => decoded,
        Err(error) => {
            let help =
                "mend or split it if it is a suite, or else move it out of the searched folders";
            return unusable(format!("cannot read this file: {}", files::cause(&error)), help);
        }
    };
    let tree = yaml::parse(&decoded);
    if recognise::may_be_an_emptied_suite(source, tree.as_ref().ok()) {
        return unusable(
            "this file is empty, and may have been a suite".into(),
            "restore its cases, or remove it",
        );
    } else if !recognise::is_suite(source, &decoded.text, tree.as_ref().ok()) {
        return Unit::default();
    }
    let (mut mistakes, mut unit) = (Mistakes::new(), Unit::default());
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
#[derive(Default)]
struct Compiled {
    name: Option<(String, Span)>,
    /// The ids of the steps that it and its own steps refer to.
    used_steps: Vec<String>,
    mistakes: Mistakes,
    notes: Option<Arc<plan::Notes>>,
    marks: Marks,
    lowered: Option<Lowered>,
}

fn read(
    root: Node,
    source: &Source,
    context: &Context,
    unit: &mut Unit,
    mistakes: &mut Mistakes,
) -> Vec<Compiled> {
    let project = context.files.project(folder_of(&source.path));
    let SuiteTemplate { root, env, cases } =
        SuiteTemplate::new(root, &context.options.variables, &project, &context.budget, mistakes);
    unit.variables = env.entries().iter().map(|entry| entry.key.to_string()).collect();
    unit.globs = cases.iter().flat_map(|case| case.matrix.globs.clone()).collect();

    let mut files = Loader {
        files: &context.files,
        project: &project,
        references: context.options.references,
        protects_references: false,
        dictionary: None,
    };
    if let Some(path) = template::dictionary(&root) {
        let dictionary = files.load(path, Role::Dictionary);
        rules::check_file(&dictionary, mistakes);
        files.dictionary = dictionary.digest();
    }
    let parser = Parser {
        files,
        specs: &context.specs,
        root: &root,
        path: &source.path,
        versions: &context.options.versions,
    };
    let steps = parser.steps(&root);
    if let Err(mistake) = charge(&cases, steps.calls.len(), context) {
        mistakes.push(*mistake);
        return Vec::new();
    }
    let variables = Variables { env: &env, matrix: None, budget: &context.budget };
    let stages = Stages {
        parser: &parser,
        variables,
        steps: &steps,
        lowered_steps: &LoweredSteps::new(&steps, None),
    };
    let mut compiled: Vec<_> =
        cases.into_par_iter().flat_map_iter(|case| stages.expand(case)).collect();
    mistakes.extend(compiled.iter_mut().flat_map(|case| std::mem::take(&mut case.mistakes)));

    let names = compiled.iter().filter_map(|case| case.name.as_ref());
    let suite = ast::Suite {
        steps: &steps,
        case_names: names.map(|(text, span)| Text { text, quoted: true, span: *span }).collect(),
        used_by_cases: compiled
            .iter()
            .flat_map(|case| &case.used_steps)
            .map(String::as_str)
            .collect(),
    };
    rules::check_suite(&suite, mistakes);
    compiled
}

/// Asked before anything is expanded.
fn charge(
    cases: &[CaseTemplate],
    suite_steps: usize,
    context: &Context,
) -> Result<(), Box<Mistake>> {
    let total = cases.iter().map(|case| case.cost(suite_steps)).fold(Cost::default(), Cost::plus);
    context.budget.charge(total).map_err(|excess| {
        let largest = cases.iter().max_by_key(|case| case.matrix.combinations());
        let span = largest.map(|case| case.matrix.span).unwrap_or_default();
        too_large::RULE
            .at(
                span,
                excess.to_string(),
                "use fewer values, or split the suite and run the parts on their own",
            )
            .into()
    })
}

/// What each case of one suite goes through.
struct Stages<'a> {
    parser: &'a Parser<'a>,
    variables: Variables<'a>,
    steps: &'a Steps<'a>,
    lowered_steps: &'a LoweredSteps<'a>,
}

/// A check that has been through its rules. `None` if its kind has a finding.
struct Examined<'a> {
    check: Option<Check<'a>>,
    has_finding: bool,
}

impl<'a> Examined<'a> {
    fn check(&self) -> Option<&Check<'a>> {
        self.check.as_ref()
    }
}

fn examine<'n>(node: &'n Node<'n>, files: &Loader, found: &mut Mistakes) -> Examined<'n> {
    let (before, check) = (found.len(), Check::parse(node, files));
    check.iter().for_each(|check| rules::check_check(check, found));
    Examined { check, has_finding: found.len() > before }
}

fn sound<'e, 'a>(examined: &[&'e Examined<'a>]) -> Vec<&'e Check<'a>> {
    examined
        .iter()
        .filter(|examined| !examined.has_finding)
        .filter_map(|examined| examined.check())
        .collect()
}

/// What the combinations of one case have in common.
struct Common<'a> {
    matrix: &'a Matrix<'a>,
    notes: Option<Arc<plan::Notes>>,
    checks: &'a [CheckTemplate<'a>],
    /// Those of `checks` that do not vary.
    shared: Vec<Examined<'a>>,
}

impl Stages<'_> {
    fn expand(&self, CaseTemplate { call, matrix, notes, checks }: CaseTemplate) -> Vec<Compiled> {
        let mut of_shared = Mistakes::new();
        let is_kept = |&index: &usize| !marks::is_excluded(&call, || matrix.choose(index));
        let kept: Vec<_> = (0..matrix.combinations()).filter(is_kept).collect();
        let is_marked =
            |&index: &usize| Marks::of(&call, matrix.choose(index).as_ref()).is_marked();
        let files = self.files(kept.iter().all(is_marked));
        let shared = checks.iter().filter_map(|check| match check {
            CheckTemplate::Shared(node) => Some(examine(node, &files, &mut of_shared)),
            CheckTemplate::Varying(_) => None,
        });
        let common = Common { matrix: &matrix, notes, checks: &checks, shared: shared.collect() };
        match kept[..] {
            [] => {
                of_shared.push(matrix_condition::RULE.at(
                    matrix.span,
                    "`exclude` leaves no combination of this matrix",
                    "exclude fewer, or use `skip`",
                ));
                vec![Compiled { mistakes: of_shared, ..Compiled::default() }]
            }
            [only] => vec![self.combination(call, &common, only, Some(of_shared))],
            [first, ref rest @ ..] => {
                let first = self.combination(call.clone(), &common, first, Some(of_shared));
                let rest = rest
                    .par_iter()
                    .map(|&index| self.combination(call.clone(), &common, index, None));
                rayon::iter::once(first).chain(rest).collect()
            }
        }
    }

    /// Nothing writes the references of a case that is skipped or known to fail, so it needs none.
    fn files(&self, is_marked: bool) -> Loader<'_> {
        let references = match self.parser.files.references {
            References::Required if is_marked => References::MayBeMissing,
            references => references,
        };
        Loader { references, ..self.parser.files }
    }

    /// The first is given the findings in the shared checks.
    fn combination(
        &self,
        mut call: Node,
        common: &Common,
        index: usize,
        of_shared: Option<Mistakes>,
    ) -> Compiled {
        let (is_first, mut found) = (of_shared.is_some(), of_shared.unwrap_or_default());
        let chosen = common.matrix.choose(index);
        let variables = Variables { matrix: chosen.as_ref(), ..self.variables };
        template::fill_call(&mut call, common.matrix, &variables, &mut found);
        let mut filled: Vec<_> =
            common.checks.iter().filter_map(CheckTemplate::varying).cloned().collect();
        filled.iter_mut().for_each(|node| template::fill_check(node, &variables, &mut found));
        let marks = Marks::of(&call, chosen.as_ref());
        let files = &self.files(marks.is_marked());
        let commands = filled.iter().filter(|node| template::is_command_check(node));
        let varying: Vec<_> = (filled.iter())
            .map(|node| {
                (!template::is_command_check(node)).then(|| examine(node, files, &mut found))
            })
            .collect();
        let protected = Loader { protects_references: true, ..*files };
        let of_command = |node| {
            template::inner_checks(node)
                .iter()
                .map(|check| examine(check, &protected, &mut found))
                .collect()
        };
        let of_commands: Vec<Vec<_>> = commands.clone().map(of_command).collect();

        let (mut next_shared, mut next_varying) = (common.shared.iter(), varying.iter());
        let in_order = common.checks.iter().filter_map(|check| match check {
            CheckTemplate::Shared(_) => next_shared.next(),
            CheckTemplate::Varying(_) => next_varying.next()?.as_ref(),
        });
        let mut is_whole = !common.checks.is_empty();
        let mut part = |node, examined: Vec<_>, is_new: bool| {
            if is_new {
                rules::check_together(&sound(&examined), &mut found);
            }
            let checks: Vec<_> = examined.iter().copied().filter_map(Examined::check).collect();
            is_whole &= checks.len() == examined.len();
            let mut lowered = checks.iter().filter_map(|check| check.lowered());
            let expects_failure = lowered.any(|check| check.assertion.expects_failure());
            CommandCheck { call: ast::Call { expects_failure, ..self.parser.call(node) }, checks }
        };
        let own = part(&call, in_order.collect(), is_first || !varying.is_empty());
        let commands = commands
            .zip(&of_commands)
            .map(|(node, checks)| part(node, checks.iter().collect(), true))
            .collect();
        let case = Case {
            call: own.call,
            steps: self.parser.steps(&call),
            suite_steps: self.steps,
            checks: own.checks,
            commands,
        };
        rules::check_case(&case, &mut found);

        let name = template::case_name(&call);
        name_case(&mut found, name.map(|name| name.text));
        Compiled {
            name: name.map(|name| (name.text.into(), name.span)),
            used_steps: case.chain().used.into_iter().map(String::from).collect(),
            notes: common.notes.clone(),
            marks,
            lowered: if is_whole && !has_error(&found) {
                lower::case(&case, self.lowered_steps)
            } else {
                None
            },
            mistakes: found,
        }
    }
}

fn assemble(cases: Vec<Compiled>, source: &Source, text: &str, context: &Context, unit: &mut Unit) {
    let (mut body, mut names, mut seen) = (plan::Body::default(), Vec::new(), HashSet::default());
    let filter =
        Some(&context.options.sbml.tags).filter(|_| !context.options.keeps_unselected_cases);
    for case in cases {
        let Marks { tags, known_failure, skip } = case.marks;
        unit.tags.extend(tags.iter().cloned());
        if filter.is_some_and(|filter| !filter.admits(&tags)) {
            continue;
        }
        let (Some((name, _)), Some(Lowered { run, actions, references })) =
            (case.name, case.lowered)
        else {
            // Leaving the case out would turn a gap in the rules into a pass.
            panic!("a case of {} has no finding and yet cannot be compiled", source.name);
        };
        for (digest, action) in actions.into_iter().filter(|_| skip.is_none()) {
            if seen.insert(digest) {
                unit.commands.insert((action.system.clone(), action.command.clone()));
                body.actions.push(Arc::unwrap_or_clone(action));
            }
        }
        let reference = |(check, real_path)| Reference {
            suite: source.name.clone(),
            case: names.len(),
            check,
            real_path,
        };
        unit.references.extend(references.into_iter().map(reference));
        let work = skip.map_or(plan::Work::Run(run), plan::Work::Skip);
        body.cases.push(plan::Case { notes: case.notes, tags, known_failure, work });
        names.push(name);
    }
    unit.has_cases = true;
    unit.suite = (!names.is_empty()).then(|| context.pack(source, names, &body, Some(text)));
}

fn has_error(mistakes: &Mistakes) -> bool {
    mistakes.iter().any(|mistake| mistake.rule.severity == Severity::Error)
}
