//! Splits a plan by its content alone, so that every machine agrees.

use petgraph::unionfind::UnionFind;
use plan::file::{Plan, PlanError};
use plan::{ActionIndex, Contents};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// The shard of each case of the plan, counted from 1.
pub fn owners(plan: &Plan, count: usize) -> Result<Vec<usize>, PlanError> {
    let contents = Contents::of(plan)?;
    Ok(deal(&groups(&contents), contents.cases.len(), count))
}

/// Cases that share an action form a group. The largest come first.
fn groups(Contents { graph, cases }: &Contents) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::new(graph.indices().len());
    for action in graph.indices() {
        for need in graph.needs(action) {
            sets.union(action, need);
        }
    }
    let action_of =
        |case: usize| -> Option<ActionIndex> { Some(graph.index(&cases[case].run()?.call.action)) };
    let mut by_set: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    let mut groups = Vec::new();
    for case in 0..cases.len() {
        match action_of(case) {
            Some(action) => by_set.entry(sets.find(action)).or_default().push(case),
            None => groups.push(vec![case]),
        }
    }
    groups.extend(by_set.into_values());
    // Sorting by system deals each application's cases round, since its slot is what takes the time.
    groups.sort_by_cached_key(|group| {
        let first = action_of(group[0]).zip(cases[group[0]].run());
        let kind =
            first.map(|(action, run)| (&graph.action(action).system, Reverse(run.call.timeout)));
        (Reverse(group.len()), kind, group[0])
    });
    // If a group has to be split, the cases of one step stay together.
    for group in &mut groups {
        group
            .sort_by_key(|&case| action_of(case).map(|action| (graph.needs(action).min(), action)));
    }
    groups
}

/// Each group goes to the shard with the fewest cases, and is split only if it would put that
/// shard more than a tenth over its share.
fn deal(groups: &[Vec<usize>], cases: usize, count: usize) -> Vec<usize> {
    let share = cases.div_ceil(count);
    let most = share + share.div_ceil(10).min(share.saturating_sub(1));
    let mut loads: BinaryHeap<_> =
        (1..=count.min(cases)).map(|shard| Reverse((0, shard))).collect();
    let mut owners = vec![0; cases];
    for group in groups {
        let mut rest = &group[..];
        while !rest.is_empty()
            && let Some(Reverse((load, shard))) = loads.pop()
        {
            let taken = if load + rest.len() <= most {
                rest.len()
            } else {
                share.saturating_sub(load).clamp(1, rest.len())
            };
            rest[..taken].iter().for_each(|&case| owners[case] = shard);
            loads.push(Reverse((load + taken, shard)));
            rest = &rest[taken..];
        }
    }
    owners
}

#[cfg(test)]
mod tests {
    use super::deal;

    #[test]
    fn only_a_group_that_would_overfill_a_shard_is_split() {
        assert_eq!(deal(&[vec![0, 1, 2], vec![3], vec![4]], 5, 2), [1, 1, 1, 2, 2]);
        assert_eq!(deal(&[(0..6).collect()], 6, 3), [1, 1, 2, 2, 3, 3]);
        assert_eq!(deal(&[vec![0]], 1, 4), [1]);
    }
}
