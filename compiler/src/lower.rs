//! Turns a case that has passed the rules into the plan's types.

use crate::ast::{self, Steps};
use crate::checks::Check;
use foldhash::{HashMap, HashSet};
use plan::finding::Span;
use plan::spec::{GATHER, Spec};
use plan::{
    Action, Assertion, Call, Digest, FollowUp, Reference, Run, Source, Step, System, Value,
};
use std::path::PathBuf;
use std::sync::Arc;

pub struct Lowered {
    pub run: Run,
    /// Each after those that it needs.
    pub actions: Vec<(Digest, Arc<Action>)>,
    /// The index of each of the run's own checks that has a reference, and the real path of that.
    pub references: Vec<(usize, PathBuf)>,
}

/// The steps of a suite or a case, each lowered once. One that has a finding is absent.
pub struct LoweredSteps<'a> {
    outer: Option<&'a LoweredSteps<'a>>,
    by_id: HashMap<&'a str, LoweredStep<'a>>,
}

struct LoweredStep<'a> {
    step: Arc<Step>,
    action: Arc<Action>,
    source: &'a ast::Call<'a>,
}

impl<'a> LoweredSteps<'a> {
    pub fn new(steps: &'a Steps<'a>, outer: Option<&'a LoweredSteps<'a>>) -> Self {
        let mut lowered = LoweredSteps { outer, by_id: HashMap::default() };
        let own_needs = |call: &'a ast::Call<'a>| {
            call.references().filter_map(|(reference, _)| steps.get(reference.id))
        };
        for source in in_dependency_order(steps.calls.iter(), own_needs) {
            if let (Some(id), Some((call, action))) = (source.id, lowered.call(source)) {
                lowered.add(id.text, call, action, source);
            }
        }
        lowered
    }

    fn add(&mut self, id: &'a str, call: Call, action: Arc<Action>, source: &'a ast::Call<'a>) {
        self.by_id.insert(
            id,
            LoweredStep { step: Arc::new(Step { id: id.into(), call }), action, source },
        );
    }

    fn get(&self, id: &str) -> Option<&LoweredStep<'a>> {
        self.by_id.get(id).or_else(|| self.outer?.get(id))
    }

    fn output(&self, id: &str, name: Option<&str>) -> Option<Source> {
        Some(Source::Output {
            action: self.get(id)?.step.call.action,
            name: name.map(String::from),
        })
    }

    fn call(&self, call: &ast::Call) -> Option<(Call, Arc<Action>)> {
        let mut arguments = Vec::with_capacity(call.parameters.len());
        for parameter in &call.parameters {
            let mut value = parameter.value.clone()?;
            if let (Some(output), Value::File { source, .. }) = (parameter.step_output, &mut value)
            {
                *source = self.output(output.id, output.name)?;
            }
            arguments.push((parameter.name?.text.into(), value));
        }
        let system = System::Application {
            slug: call.slug?.text.into(),
            version: call.version?.text.into(),
        };
        let action = Action::new(system, call.command_name?.text.into(), arguments);
        Some((
            Call { action: action.digest(), timeout: call.time_limit()?, cache: call.cache },
            action.into(),
        ))
    }

    /// These steps and all that they need, each after its needs.
    fn behind<'i>(&self, ids: impl Iterator<Item = &'i str>) -> Option<Vec<&LoweredStep<'a>>> {
        let source = |id| Some(self.get(id)?.source);
        let needs = |call| {
            ast::Call::references(call)
                .filter_map(|(reference, _)| Some(self.get(reference.id)?.source))
        };
        let ordered = in_dependency_order(ids.filter_map(source), needs).into_iter();
        ordered.map(|call| self.get(call.id.map_or(Step::CASE, |id| id.text))).collect()
    }
}

/// What the parts of one case add up to.
struct Lowering<'a> {
    steps: LoweredSteps<'a>,
    actions: Vec<(Digest, Arc<Action>)>,
    follow_ups: Vec<FollowUp>,
}

/// `None` if something that it depends on has a finding, such as one of the suite's steps.
pub fn case(case: &ast::Case, suite_steps: &LoweredSteps) -> Option<Lowered> {
    let steps = LoweredSteps::new(&case.steps, Some(suite_steps));
    let mut lowering = Lowering { steps, actions: Vec::new(), follow_ups: Vec::new() };
    let (run, action) = lowering.part(&case.call, &case.checks, None)?;
    if !case.commands.is_empty() {
        lowering.steps.add(Step::CASE, run.call, action, &case.call);
    }
    for command in &case.commands {
        let label =
            format!("the command `{}` of {}", command.call.command_name?, command.call.slug?);
        let (mut called, _) = lowering.part(&command.call, &command.checks, Some(&label))?;
        called.call.cache &= run.call.cache;
        lowering.follow_ups.push(FollowUp { label: Some(label), run: called });
    }
    let own_checks = case.checks.iter().filter(|check| !waits_for_a_step(check)).enumerate();
    let references = own_checks
        .filter_map(|(index, check)| Some((index, check.body.reference()?.real_path.clone()?)));
    Some(Lowered {
        run: Run { follow_ups: lowering.follow_ups, ..run },
        actions: lowering.actions,
        references: references.collect(),
    })
}

fn waits_for_a_step(check: &Check) -> bool {
    check.body.origins().any(|origin| !origin.step.is_absent())
}

impl Lowering<'_> {
    /// A call with its checks. Those that read a step become follow-ups.
    fn part(
        &mut self,
        source: &ast::Call,
        checks: &[&Check],
        label: Option<&str>,
    ) -> Option<(Run, Arc<Action>)> {
        let steps = self.use_steps(source.references().map(|(reference, _)| reference.id))?;
        let (call, action) = self.steps.call(source)?;
        self.actions.push((call.action, action.clone()));
        let mut run =
            Run { steps, call, checks: Vec::with_capacity(checks.len()), follow_ups: Vec::new() };
        for check in checks {
            if waits_for_a_step(check) {
                let gathered = self.gather(&run, &action, check)?;
                self.follow_ups.push(FollowUp { label: label.map(String::from), run: gathered });
            } else {
                run.checks.push(check.lowered()?.clone());
            }
        }
        if run.checks.is_empty() {
            run.checks.push(succeeds(source.command_name?.span));
        }
        Some((run, action))
    }

    fn use_steps<'i>(&mut self, ids: impl Iterator<Item = &'i str>) -> Option<Vec<Arc<Step>>> {
        let used = self.steps.behind(ids)?;
        self.actions.extend(used.iter().map(|used| (used.step.call.action, used.action.clone())));
        Some(used.iter().map(|used| used.step.clone()).collect())
    }

    /// Has a check look at an action that takes the checked output and every file that it is held
    /// against. So the command itself does not wait for a step that only a check reads.
    fn gather(&mut self, checked: &Run, action: &Action, check: &Check) -> Option<Run> {
        let output = check.body.parts().output.map(|name| name.text.to_owned());
        let mut files = vec![(
            Step::CASE.to_owned(),
            Source::Output { action: checked.call.action, name: output.clone() },
        )];
        for origin in check.body.origins() {
            let reference = origin.lower()?;
            let source = match (&reference, action.argument(&reference.argument()?)) {
                (Reference::Step { id, output }, _) => self.steps.output(id, output.as_deref())?,
                (_, Some(Value::File { source, .. })) => source.clone(),
                (_, _) => return None,
            };
            files.push((reference.argument()?, source));
        }
        let file = |(number, (name, source))| {
            (name, Value::File { filename: format!("file-{number}"), source })
        };
        let name = (GATHER.into(), Value::Str(output.unwrap_or_default()));
        let Spec { slug, version, .. } = Spec::builtin();
        let arguments = files.into_iter().enumerate().map(file).chain([name]).collect();
        let action = Action::new(System::Application { slug, version }, GATHER.into(), arguments);

        let mut steps = checked.steps.clone();
        steps.push(Arc::new(Step { id: Step::CASE.into(), call: checked.call }));
        steps.extend(self.use_steps(check.body.origins().filter_map(|origin| origin.step.str()))?);
        let call = Call {
            action: action.digest(),
            timeout: Call::DEFAULT_TIMEOUT,
            cache: checked.call.cache,
        };
        self.actions.push((call.action, action.into()));
        Some(Run { steps, call, checks: vec![check.lowered()?.clone()], follow_ups: Vec::new() })
    }
}

fn succeeds(span: Span) -> Arc<plan::Check> {
    Arc::new(plan::Check {
        span,
        focus: span,
        assertion: Assertion::Status(plan::Status::Successful),
    })
}

/// The roots and all that they need, each once and after its needs. A cycle is cut anywhere.
fn in_dependency_order<'a, Needs: Iterator<Item = &'a ast::Call<'a>>>(
    roots: impl Iterator<Item = &'a ast::Call<'a>>,
    needs: impl Fn(&'a ast::Call<'a>) -> Needs,
) -> Vec<&'a ast::Call<'a>> {
    let (mut order, mut seen, mut open) = (Vec::new(), HashSet::default(), Vec::new());
    for root in roots {
        let mut next = Some(root);
        loop {
            match next {
                Some(call) if seen.insert(std::ptr::from_ref(call)) => {
                    open.push((call, needs(call)))
                }
                Some(_) => {}
                None => order.extend(open.pop().map(|(finished, _)| finished)),
            }
            let Some((_, rest)) = open.last_mut() else { break };
            next = rest.next();
        }
    }
    order
}
