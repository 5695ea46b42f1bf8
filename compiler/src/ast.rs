//! A suite as the second and third layers of rules see it: typed, located, with its files read
//! and its spec found.
//!
//! Whatever is `None` here without being optional has been reported already.

use crate::checks::Check;
use crate::checks::reference::Origin;
use crate::files::File;
use crate::format::{Field, Located, ParameterType};
use crate::spec::Lookup;
use crate::yaml::Text;
use foldhash::{HashMap, HashSet};
use plan::Value;
use plan::finding::Span;
use plan::spec::{Command, Misfit};

pub struct Suite<'a> {
    pub steps: &'a Steps<'a>,
    pub case_names: Vec<Text<'a>>,
    /// The ids of the steps that its cases refer to.
    pub used_by_cases: HashSet<&'a str>,
}

/// One combination of a matrix, or an ordinary case.
pub struct Case<'a> {
    pub call: Call<'a>,
    pub steps: Steps<'a>,
    pub suite_steps: &'a Steps<'a>,
    pub checks: Vec<&'a Check<'a>>,
    pub commands: Vec<CommandCheck<'a>>,
}

/// `result_type: command`.
pub struct CommandCheck<'a> {
    pub call: Call<'a>,
    pub checks: Vec<&'a Check<'a>>,
}

pub struct Steps<'a> {
    pub calls: Vec<Call<'a>>,
    /// Some step has no usable id, so a reference that finds none may mean that one.
    pub incomplete: bool,
    by_id: HashMap<&'a str, usize>,
}

/// The steps of a suite or of a case, with all that can refer to them.
pub struct Chain<'a> {
    pub own: &'a Steps<'a>,
    /// The suite's steps, for a case.
    pub outer: Option<&'a Steps<'a>>,
    pub main: Option<&'a Call<'a>>,
    /// The references that a case's checks make.
    pub by_checks: Vec<(StepOutput<'a>, Span)>,
    /// The ids that are referred to, here or in the suite's cases. Sorted.
    pub used: Vec<&'a str>,
}

/// A case's own command, or a step.
pub struct Call<'a> {
    pub span: Span,
    /// Of a step.
    pub id: Option<Text<'a>>,
    pub own_slug: Field<Text<'a>>,
    pub own_version: Field<Text<'a>>,
    /// Its own, or else the suite's.
    pub slug: Option<Text<'a>>,
    pub version: Option<Text<'a>>,
    pub command_name: Option<Text<'a>>,
    pub parameters: Vec<Parameter<'a>>,
    pub has_broken_parameter: bool,
    pub timeout: Option<Text<'a>>,
    pub cache: bool,
    pub spec: Lookup<'a>,
    pub command: Option<&'a Command>,
    /// Each with the place to report it.
    pub misfits: Vec<(Misfit, Span)>,
    pub expects_failure: bool,
}

pub struct Parameter<'a> {
    pub name: Option<Text<'a>>,
    pub kind: Field<Located<ParameterType>>,
    pub written: Option<Text<'a>>,
    pub upload_filename: Field<Text<'a>>,
    pub step_output: Option<StepOutput<'a>>,
    pub file: Option<File<'a>>,
    /// `None` if the spelling does not fit the declared type. A step's output has a blank source.
    pub value: Option<Value>,
}

/// `${{ setup.ID.output }}` or `${{ setup.ID.outputs.NAME }}`.
#[derive(Clone, Copy)]
pub struct StepOutput<'a> {
    pub id: &'a str,
    pub name: Option<&'a str>,
    pub well_formed: bool,
}

impl Suite<'_> {
    pub fn chain(&self) -> Chain<'_> {
        let by_steps =
            self.steps.calls.iter().flat_map(Call::references).map(|(reference, _)| reference.id);
        Chain {
            own: self.steps,
            outer: None,
            main: None,
            by_checks: Vec::new(),
            used: sorted(by_steps.chain(self.used_by_cases.iter().copied())),
        }
    }
}

impl<'a> Case<'a> {
    /// Its own steps, its command, and the commands that check that.
    pub fn calls(&self) -> impl Iterator<Item = &Call<'a>> {
        self.steps.calls.iter().chain(self.parts().map(|(call, _)| call))
    }

    /// Each call that has checks.
    pub fn parts(&self) -> impl Iterator<Item = (&Call<'a>, &[&'a Check<'a>])> {
        let commands = self.commands.iter().map(|command| (&command.call, &command.checks[..]));
        [(&self.call, &self.checks[..])].into_iter().chain(commands)
    }

    pub fn chain(&self) -> Chain<'_> {
        let origins =
            self.parts().flat_map(|(_, checks)| checks).flat_map(|check| check.body.origins());
        let by_commands = self.commands.iter().flat_map(|command| command.call.references());
        let by_checks = (by_commands.filter(|(reference, _)| reference.id != plan::Step::CASE))
            .chain(origins.filter_map(Origin::step_output))
            .collect();
        let chain = Chain {
            own: &self.steps,
            outer: Some(self.suite_steps),
            main: Some(&self.call),
            by_checks,
            used: Vec::new(),
        };
        Chain { used: sorted(chain.references().map(|(reference, _)| reference.id)), ..chain }
    }
}

fn sorted<'a>(ids: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut ids: Vec<_> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

impl<'a> Steps<'a> {
    pub fn new(calls: Vec<Call<'a>>, is_broken: bool) -> Self {
        // Reversed, so that the first of two with one id wins.
        let by_id = calls
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(index, call)| Some((call.id?.text, index)))
            .collect();
        Steps { incomplete: is_broken || calls.iter().any(|call| call.id.is_none()), calls, by_id }
    }

    pub fn get(&self, id: &str) -> Option<&Call<'a>> {
        self.by_id.get(id).map(|&index| &self.calls[index])
    }
}

impl<'a> Chain<'a> {
    pub fn visible(&self) -> impl Iterator<Item = &'a Call<'a>> + Clone + use<'a> {
        self.outer.into_iter().chain([self.own]).flat_map(|steps| &steps.calls)
    }

    pub fn step(&self, id: &str) -> Option<&'a Call<'a>> {
        self.outer.and_then(|steps| steps.get(id)).or_else(|| self.own.get(id))
    }

    /// The references that its own calls and checks make.
    pub fn references(&self) -> impl Iterator<Item = (StepOutput<'a>, Span)> {
        let by_calls = self.own.calls.iter().chain(self.main).flat_map(Call::references);
        by_calls.chain(self.by_checks.iter().copied())
    }
}

impl<'a> Call<'a> {
    pub fn references(&self) -> impl Iterator<Item = (StepOutput<'a>, Span)> {
        self.parameters
            .iter()
            .filter_map(|parameter| Some((parameter.step_output?, parameter.written?.span)))
    }

    /// `None` if the one that it gives is no usable time.
    pub fn time_limit(&self) -> Option<std::time::Duration> {
        self.timeout.map_or(Some(plan::Call::DEFAULT_TIMEOUT), |seconds| {
            plan::Call::timeout(seconds.text.parse().ok()?)
        })
    }
}

impl Parameter<'_> {
    /// How messages refer to it.
    pub fn label(&self) -> String {
        self.name.map_or("this parameter".into(), |name| format!("`{name}`"))
    }

    /// The name that a file is sent under, and where the suite settles it.
    pub fn upload_name(&self) -> Option<Text<'_>> {
        let Some(Value::File { filename, .. }) = &self.value else { return None };
        let place =
            if self.upload_filename.is_absent() { self.name } else { self.upload_filename.get() }?;
        Some(Text { text: filename, ..place })
    }
}
