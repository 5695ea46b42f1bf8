use crate::rules::prelude::*;
use foldhash::HashMap;
use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::DiGraph;

pub static RULE: Rule = Rule {
    name: "step-cycle",
    severity: Severity::Error,
    reason: "A step cannot wait for its own output.",
    example: Example::CaseKeys,
    wrong: r#"setup:
  - id: first
    command_name: plain
    input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.second.output }}"}]
  - id: second
    command_name: plain
    input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.second.output }}"}]"#,
    right: r#"setup:
  - {id: first, command_name: plain}
  - id: second
    command_name: plain
    input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.second.output }}"}]"#,
    check: Subject::Chain(check),
};

fn check(chain: &Chain, found: &mut Mistakes) {
    let mut graph = DiGraph::<Text, ()>::new();
    let mut nodes = HashMap::default();
    for step in &chain.own.calls {
        if let Some(id) = step.id {
            nodes.entry(id.text).or_insert_with(|| (graph.add_node(id), step));
        }
    }
    for (node, step) in nodes.values() {
        for (needed, _) in step.references().filter_map(|(reference, _)| nodes.get(reference.id)) {
            graph.update_edge(*node, *needed, ());
        }
    }
    for first in kosaraju_scc(&graph).iter().filter_map(|component| component.iter().min().copied())
    {
        let Some((_, path)) =
            astar(&graph, first, |node| graph.contains_edge(node, first), |_| 1, |_| 0)
        else {
            continue;
        };
        let ids: Vec<_> = path.iter().chain([&first]).map(|node| graph[*node].text).collect();
        let message = format!("these steps wait for each other in a cycle: {}", ids.join(" -> "));
        found.push(RULE.at(graph[first].span, message, "give one of them a file as input instead"));
    }
}
