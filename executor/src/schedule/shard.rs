//! Splits a plan by its content alone, so that every machine agrees.

use petgraph::unionfind::UnionFind;
use plan::Contents;
use plan::file::{Plan, PlanError};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

/// The shard of each case of the plan.
///
/// Cases that share an action form a group. Groups go, largest first, to the shard with the fewest
/// cases, and one is split only if it would put that shard more than a tenth over its share.
pub fn owners(plan: &Plan, count: usize) -> Result<Vec<usize>, PlanError> {
    let Contents { graph, cases } = Contents::of(plan)?;
    let runs: Vec<_> = cases
        .iter()
        .map(|case| case.run().map(|run| (graph.index(&run.call.action), run.call.timeout)))
        .collect();
    let mut sets = UnionFind::new(graph.indices().len());
    for action in graph.indices() {
        for need in graph.needs(action) {
            sets.union(action, need);
        }
    }
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (case, run) in runs.iter().enumerate() {
        groups.entry(run.map(|(action, _)| sets.find(action)).ok_or(case)).or_default().push(case);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    // Sorting by system deals each application's cases round, since its slot is what takes the time.
    groups.sort_by_key(|group| {
        (
            Reverse(group.len()),
            runs[group[0]]
                .map(|(action, timeout)| (&graph.action(action).system, Reverse(timeout))),
            group[0],
        )
    });

    let share = runs.len().div_ceil(count);
    let mut loads: BinaryHeap<_> =
        (1..=count.min(runs.len())).map(|shard| Reverse((0, shard))).collect();
    let mut owners = vec![0; runs.len()];
    for mut group in groups {
        group
            .sort_by_key(|&case| runs[case].map(|(action, _)| (graph.needs(action).min(), action)));
        let mut rest = &group[..];
        while !rest.is_empty()
            && let Some(Reverse((load, shard))) = loads.pop()
        {
            let fits = load + rest.len() <= share + share.div_ceil(10).min(share - 1);
            let (taken, left) = rest.split_at(if fits {
                rest.len()
            } else {
                share.saturating_sub(load).clamp(1, rest.len())
            });
            taken.iter().for_each(|&case| owners[case] = shard);
            loads.push(Reverse((load + taken.len(), shard)));
            rest = left;
        }
    }
    Ok(owners)
}
