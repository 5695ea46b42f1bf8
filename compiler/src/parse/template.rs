//! Takes a suite apart into what its cases share and what each combination of a matrix fills in.

use super::expand::{self, Matrix, Variables};
use super::shape::{self, Stage};
use super::{grammar, marks};
use crate::budget::{Budget, Cost};
use crate::files::Project;
use crate::format::keys;
use crate::mistake::{Mistakes, name_case};
use crate::yaml::{Node, Text, Value};
use plan::Notes;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct SuiteTemplate<'a> {
    /// Without its cases and variables.
    pub root: Node<'a>,
    pub env: Node<'a>,
    pub cases: Vec<CaseTemplate<'a>>,
}

/// One entry of the suite's cases.
pub struct CaseTemplate<'a> {
    /// Without its matrix, notes and checks.
    pub call: Node<'a>,
    pub matrix: Matrix<'a>,
    pub notes: Option<Arc<Notes>>,
    pub checks: Vec<CheckTemplate<'a>>,
}

pub enum CheckTemplate<'a> {
    /// The same in every combination, and filled in.
    Shared(Node<'a>),
    Varying(Node<'a>),
}

impl<'a> SuiteTemplate<'a> {
    pub fn new(
        mut root: Node<'a>,
        overrides: &BTreeMap<String, String>,
        project: &Project,
        budget: &Budget,
        found: &mut Mistakes,
    ) -> Self {
        shape::check_suite(&mut root, Stage::Written, found);
        let cases = take_items(&mut root, keys::TEST_CASES);
        let env = expand::environment(root.take(keys::ENV), overrides, budget, found);
        let variables = Variables { env: &env, matrix: None, budget };
        if variables.fill(&mut root, found) {
            shape::check_suite(&mut root, Stage::Filled, found);
        }
        let prepare = |mut case| {
            let mut own = Mistakes::new();
            hand_down_notation(&root, &mut case);
            let case = CaseTemplate::new(case, &variables, project, &mut own);
            name_case(&mut own, case_name(&case.call).map(|name| name.text));
            (case, own)
        };
        let (cases, of_cases): (Vec<_>, Vec<Mistakes>) = cases.into_par_iter().map(prepare).unzip();
        found.extend(of_cases.into_iter().flatten());
        SuiteTemplate { root, env, cases }
    }
}

impl<'a> CaseTemplate<'a> {
    fn new(
        mut call: Node<'a>,
        variables: &Variables,
        project: &Project,
        found: &mut Mistakes,
    ) -> Self {
        shape::check_case(&mut call, Stage::Written, found);
        let matrix = Matrix::take_from(&mut call, variables, project, found);
        marks::check_conditions(&call, &matrix, found);
        let preconditions =
            call.texts(keys::MANUAL_PRECONDITION).map(|text| text.text.into()).collect();
        let notes = Notes::shared(call.word(keys::DESCRIPTION).map(String::from), preconditions);
        call.take(keys::DESCRIPTION);
        call.take(keys::MANUAL_PRECONDITION);
        let checks = take_items(&mut call, keys::EXPECTED_RESULTS);
        let classify = |mut check: Node<'a>| {
            check.take(keys::DESCRIPTION);
            hand_down_notation(&call, &mut check);
            // A command is called anew for each combination, since it takes that one's output.
            if expand::may_use_matrix(&check) || check.entry(keys::COMMAND_NAME).is_some() {
                return CheckTemplate::Varying(check);
            }
            fill_check(&mut check, variables, found);
            CheckTemplate::Shared(check)
        };
        let checks = checks.into_iter().map(classify).collect();
        CaseTemplate { call, matrix, notes, checks }
    }

    /// Of all its combinations, which can see this many steps of the suite.
    pub fn cost(&self, suite_steps: usize) -> Cost {
        let cases = self.matrix.combinations();
        let varying: usize =
            self.checks.iter().filter_map(CheckTemplate::varying).map(expand::weight).sum();
        // With one check that varies, all are held against each other again.
        let revisited = if varying > 0 { self.checks.len() * expand::NODE_WEIGHT } else { 0 };
        Cost {
            cases,
            uses: cases.saturating_mul(
                self.checks.len() + suite_steps + self.call.list(keys::SETUP).len(),
            ),
            bytes: cases.saturating_mul(expand::weight(&self.call) + varying + revisited),
        }
    }
}

impl<'a> CheckTemplate<'a> {
    pub fn varying(&self) -> Option<&Node<'a>> {
        match self {
            CheckTemplate::Varying(node) => Some(node),
            CheckTemplate::Shared(_) => None,
        }
    }
}

pub fn case_name<'n>(call: &'n Node) -> Option<Text<'n>> {
    call.field(keys::NAME)
}

pub fn fill_call(call: &mut Node, matrix: &Matrix, variables: &Variables, found: &mut Mistakes) {
    if matrix.instantiate(call, variables, found) {
        shape::check_case(call, Stage::Filled, found);
    }
}

pub fn fill_check(check: &mut Node, variables: &Variables, found: &mut Mistakes) {
    if variables.fill(check, found) {
        shape::check_check(check, found);
    }
}

/// From a suite to a case, or from there to a check and the checks that it has in turn.
fn hand_down_notation<'a>(owner: &Node<'a>, heir: &mut Node<'a>) {
    let inherited = owner.entry(keys::NOTATION).filter(|_| heir.entry(keys::NOTATION).is_none());
    if let (Some(inherited), Value::Map(entries)) = (inherited, &mut heir.value) {
        entries.push(inherited.clone());
    }
    if is_command_check(heir) && heir.entry(keys::NOTATION).is_some() {
        let owner = heir.clone();
        if let Some(Value::List(checks)) =
            heir.get_mut(keys::EXPECTED_RESULTS).map(|list| &mut list.value)
        {
            checks.iter_mut().for_each(|check| hand_down_notation(&owner, check));
        }
    }
}

pub fn is_command_check(check: &Node) -> bool {
    check.word(keys::RESULT_TYPE) == Some(grammar::COMMAND)
}

/// The checks of a `command` check.
pub fn inner_checks<'n, 'a>(command: &'n Node<'a>) -> &'n [Node<'a>] {
    command.list(keys::EXPECTED_RESULTS)
}

pub fn dictionary<'n>(root: &'n Node) -> Option<Text<'n>> {
    root.field(keys::DICTIONARY)
}

/// Leaves the key with a value that every rule passes over.
fn take_items<'a>(owner: &mut Node<'a>, key: &str) -> Vec<Node<'a>> {
    match owner.get_mut(key).map(|list| std::mem::replace(&mut list.value, Value::Invalid)) {
        Some(Value::List(items)) => items,
        _ => Vec::new(),
    }
}
