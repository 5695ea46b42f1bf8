//! The actions of many suites as one graph, in which equal actions are one node.

use crate::file::{Plan, PlanError};
use crate::model::{Action, Body, Case, Digest, Source};
use foldhash::{HashMap, HashSet};
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};

/// An action's place in its graph. Every action comes after those that it needs.
pub type ActionIndex = usize;

#[derive(Default)]
pub struct ActionGraph {
    graph: DiGraph<(Digest, Action), ()>,
    by_digest: HashMap<Digest, NodeIndex>,
}

impl ActionGraph {
    /// Takes the actions out of a body, and confirms that the body refers to no others.
    pub fn absorb(&mut self, body: &mut Body) -> Result<(), PlanError> {
        let dangling = || PlanError::Damaged("it refers to an action that it does not hold");
        for action in std::mem::take(&mut body.actions) {
            let digest = action.digest();
            if self.by_digest.contains_key(&digest) {
                continue;
            }
            let mut needs = Vec::new();
            for (filename, source) in action.files() {
                if !crate::disk::is_plain_name(filename) {
                    return Err(PlanError::Damaged(
                        "it has a file name that could lead out of its folder",
                    ));
                }
                if let Source::Output { action, .. } = source {
                    needs.push(*self.by_digest.get(action).ok_or_else(dangling)?);
                }
            }
            let node = self.graph.add_node((digest, action));
            self.by_digest.insert(digest, node);
            for need in needs {
                self.graph.update_edge(need, node, ());
            }
        }
        let mut listed = HashSet::default();
        for run in body.cases.iter().flat_map(Case::parts) {
            listed.clear();
            for (_, call) in run.calls() {
                let action = self.by_digest.get(&call.action).ok_or_else(dangling)?.index();
                if !self.needs(action).all(|need| listed.contains(&need)) {
                    return Err(dangling());
                }
                listed.insert(action);
            }
        }
        Ok(())
    }

    pub fn indices(&self) -> std::ops::Range<ActionIndex> {
        0..self.graph.node_count()
    }

    /// Panics unless the digest comes from an absorbed body.
    pub fn index(&self, digest: &Digest) -> ActionIndex {
        self.by_digest[digest].index()
    }

    pub fn digest(&self, index: ActionIndex) -> Digest {
        self.graph[NodeIndex::new(index)].0
    }

    pub fn action(&self, index: ActionIndex) -> &Action {
        &self.graph[NodeIndex::new(index)].1
    }

    /// The actions whose outputs this one takes.
    pub fn needs(&self, index: ActionIndex) -> impl Iterator<Item = ActionIndex> {
        self.graph.neighbors_directed(NodeIndex::new(index), Incoming).map(NodeIndex::index)
    }
}

/// Every case and action of a plan.
#[derive(Default)]
pub struct Contents {
    pub graph: ActionGraph,
    /// In the order of the plan.
    pub cases: Vec<Case>,
}

impl Contents {
    pub fn of(plan: &Plan) -> Result<Self, PlanError> {
        let mut contents = Contents::default();
        for suite in plan.suites() {
            let mut body = plan.body(suite)?;
            contents.graph.absorb(&mut body)?;
            contents.cases.extend(body.cases);
        }
        Ok(contents)
    }

    /// Each case with its suite's path and its name.
    pub fn named<'a>(
        &'a self,
        plan: &'a Plan,
    ) -> impl Iterator<Item = (&'a str, &'a str, &'a Case)> {
        let names = plan.suites().iter().flat_map(|suite| {
            suite.case_names.iter().map(move |name| (suite.path.as_str(), name.as_str()))
        });
        names.zip(&self.cases).map(|((suite, name), case)| (suite, name, case))
    }
}
