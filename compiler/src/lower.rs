//! Turns a case that has passed the rules into the plan's types.

use crate::ast::{self, Steps};
use foldhash::{HashMap, HashSet};
use plan::{Action, Call, Notes, Source, Step, System, Value};
use std::path::PathBuf;
use std::sync::Arc;

pub struct Lowered {
    pub case: plan::Case,
    /// Those of its steps, in their order, and then its own.
    pub actions: Vec<Arc<Action>>,
    /// The index of each check that has a reference, and the real path of that.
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
                let step = Arc::new(Step { id: id.text.into(), call });
                lowered.by_id.insert(id.text, LoweredStep { step, action: action.into(), source });
            }
        }
        lowered
    }

    fn get(&self, id: &str) -> Option<&LoweredStep<'a>> {
        self.by_id.get(id).or_else(|| self.outer?.get(id))
    }

    fn call(&self, call: &ast::Call) -> Option<(Call, Action)> {
        let mut arguments = Vec::with_capacity(call.parameters.len());
        for parameter in &call.parameters {
            let mut value = parameter.value.clone()?;
            if let (Some(output), Value::File { source, .. }) = (parameter.step_output, &mut value)
            {
                *source = Source::Output {
                    action: self.get(output.id)?.step.call.action,
                    name: output.name.map(String::from),
                };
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
            action,
        ))
    }
}

/// `None` if something that it depends on has a finding, such as one of the suite's steps.
pub fn case(
    case: &ast::Case,
    notes: Option<Arc<Notes>>,
    suite_steps: &LoweredSteps,
) -> Option<Lowered> {
    let steps = LoweredSteps::new(&case.steps, Some(suite_steps));
    let (call, action) = steps.call(&case.call)?;
    let needs = |call| {
        ast::Call::references(call)
            .filter_map(|(reference, _)| Some(steps.get(reference.id)?.source))
    };
    let used = in_dependency_order(needs(&case.call), needs)
        .into_iter()
        .map(|source| steps.get(source.id?.text))
        .collect::<Option<Vec<_>>>()?;
    let checks = case.checks.iter().map(|check| check.lowered().cloned()).collect::<Option<_>>()?;
    let run =
        plan::Run { steps: used.iter().map(|used| used.step.clone()).collect(), call, checks };
    let references = case
        .checks
        .iter()
        .enumerate()
        .filter_map(|(index, check)| Some((index, check.body.reference()?.real_path.clone()?)));
    Some(Lowered {
        case: plan::Case { notes, tags: Vec::new(), work: plan::Work::Run(run) },
        actions: used.iter().map(|used| used.action.clone()).chain([action.into()]).collect(),
        references: references.collect(),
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
