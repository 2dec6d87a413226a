//! Orders a graph's nodes into steps, and decides which maps are stored.

use std::collections::BTreeMap;

use gawky_kernels::{DomainId, Stage};

use super::node::{Graph, Map, NodeId, Whole, Work, generates};

/// A map on a domain that is otherwise never stored is computed again in this many passes at most, which keeps the
/// time of a long chain linear.
const MAX_REPEATS: usize = 4;

/// One node that makes a whole column, or the maps and sinks of one pass in the graph's order.
pub enum Group {
    Whole(NodeId),
    Pass(DomainId, Vec<NodeId>),
}

pub struct Schedule {
    pub groups: Vec<Group>,
    /// For each node, whether a piece holds its whole column.
    pub is_stored: Vec<bool>,
}

impl Schedule {
    pub fn new(stage: &Stage, graph: &Graph) -> Schedule {
        let readers = graph.readers();
        let live = || graph.nodes.iter().enumerate().filter(|&(id, _)| readers[id] > 0);

        let mut is_stored = vec![false; graph.nodes.len()];
        graph.outputs.iter().for_each(|&output| is_stored[output] = true);
        for (id, node) in live() {
            is_stored[id] = (is_stored[id] || !node.is_map()) && !node.is_summary();
            node.whole.iter().for_each(|&operand| is_stored[operand] = true);
        }

        // Nothing is stored on a generated domain unless something must be.
        let mut is_streamed: Vec<bool> = stage.domains.iter().copied().map(generates).collect();
        live().filter(|&(id, _)| is_stored[id]).for_each(|(_, node)| is_streamed[node.home(stage).index()] = false);

        // Parents that only spread wide elements are never found at all, unless their lists are tiny.
        let mut is_spared = Vec::from_iter(graph.nodes.iter().map(|node| node.work == Work::Map(Map::Parent)));
        for (_, node) in live().filter(|(_, node)| node.work != Work::Map(Map::Spread) || node.dtype.size() == 4) {
            node.each.iter().for_each(|&operand| is_spared[operand] = false);
        }

        let rounds = rounds(graph, &readers);
        let mut roots: BTreeMap<(usize, DomainId, Option<NodeId>), Vec<NodeId>> = BTreeMap::new();
        for (id, node) in live().filter(|&(id, node)| is_stored[id] || node.is_summary()) {
            match node.work {
                Work::Input(_) => {}
                Work::Whole(_) => drop(roots.insert((rounds[id], node.domain, Some(id)), Vec::new())),
                _ => roots.entry((rounds[id], node.domain, None)).or_default().push(id),
            }
        }

        let mut groups = Vec::new();
        let mut last_group = vec![usize::MAX; graph.nodes.len()];
        let mut repeats = vec![0; graph.nodes.len()];
        for ((_, domain, whole), mut members) in roots {
            let mut visited = 0;
            while let Some(&member) = members.get(visited) {
                visited += 1;
                for &operand in &graph.nodes[member].each {
                    if is_stored[operand] || last_group[operand] == groups.len() {
                        continue;
                    }
                    let most = if is_streamed[domain.index()] || is_spared[operand] { MAX_REPEATS } else { 1 };
                    if repeats[operand] >= most && !graph.nodes[operand].is_uniform() {
                        is_stored[operand] = true;
                    } else {
                        (last_group[operand], repeats[operand]) = (groups.len(), repeats[operand] + 1);
                        members.push(operand);
                    }
                }
            }
            members.sort_unstable();
            groups.push(whole.map_or(Group::Pass(domain, members), Group::Whole));
        }
        Schedule { groups, is_stored }
    }
}

/// The first round in which each node can run. A map runs in the same round as the nodes that read it tile by tile.
fn rounds(graph: &Graph, readers: &[usize]) -> Vec<usize> {
    let mut rounds: Vec<usize> = Vec::with_capacity(graph.nodes.len());
    let mut last_opening = 0;
    for (id, node) in graph.nodes.iter().enumerate() {
        let streams = node.each.iter().map(|&operand| rounds[operand] + usize::from(!graph.nodes[operand].is_map()));
        let columns = node.whole.iter().chain(&node.after).map(|&operand| rounds[operand] + 1);
        let round = match node.work {
            Work::Input(_) => 0,
            _ => streams.chain(columns).fold(1, usize::max),
        };
        if readers[id] > 0 && node.work == Work::Whole(Whole::Starts) {
            last_opening = last_opening.max(round);
        }
        // A piece that opens too long a domain is cut and run again, so until then it must add to no output.
        // Summaries are the graph's last nodes.
        rounds.push(if node.is_summary() { round.max(last_opening + 1) } else { round });
    }
    rounds
}
