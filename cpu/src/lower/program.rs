//! A program: the steps that are run on each piece, and what they need.

use gawky_kernels::{DType, Domain, DomainId, Fold, InputId, Op, Result, Stage};

use super::walks::Passes;
use crate::graph::{Graph, Group, Node, NodeId, Schedule, Whole, Work, generates};
use crate::processor::Processor;

pub struct Program {
    pub nodes: Vec<Node>,
    pub steps: Vec<Step>,
    /// The inputs that it reads.
    pub inputs: Vec<NodeId>,
    /// The inputs and stored offsets that it reads by position, in the order of first use, each with the domain that
    /// it has an element for each position of.
    pub streams: Vec<(InputId, DomainId)>,
    /// The nodes whose columns are outputs, each once.
    pub kept: Vec<NodeId>,
    /// The totals and scatters, each once.
    pub summaries: Vec<NodeId>,
    /// For each output, its node.
    pub outputs: Vec<NodeId>,
    /// For each domain, whether a piece holds a column as long as it.
    pub stores: Vec<bool>,
    /// For each domain, the bytes in an element of its widest column that is used twice, and so should stay in the cache.
    revisits: Vec<usize>,
    /// Only opens the computed domains that outputs are on. If that is cheap and they may be huge, it runs first,
    /// so that outputs are allocated once and written in place.
    pub measure: Option<Box<Program>>,
}

pub struct Step {
    pub action: Action,
    /// The columns that no later step reads.
    pub releases: Vec<NodeId>,
}

pub enum Action {
    Whole(NodeId, Whole),
    Pass(Box<Passes>),
}

impl Program {
    pub fn lower(stage: &Stage, processor: Processor) -> Result<Program> {
        stage.validate()?;
        let graph = Graph::new(stage)?;
        let openers = graph.outputs.iter().filter(|&&id| !graph.nodes[id].is_summary());
        let openers = openers.filter_map(|&id| graph.openers[graph.nodes[id].home(stage).index()]).collect();
        let measure = Graph { outputs: openers, ..graph.clone() };
        let is_cheap = |(node, readers): (&Node, usize)| readers == 0 || !node.is_costly(stage);
        let may_dwarf_inputs = |&id: &NodeId| {
            let mut lineage = stage.lineage(measure.nodes[id].domain);
            lineage.any(|domain| generates(stage[domain]) && !lists_survivors(stage, domain))
        };
        let can_measure =
            measure.outputs.iter().any(may_dwarf_inputs) && measure.nodes.iter().zip(measure.readers()).all(is_cheap);
        let measure =
            can_measure.then(|| Box::new(Program { kept: Vec::new(), ..Program::of_graph(stage, processor, measure) }));
        Ok(Program { measure, ..Program::of_graph(stage, processor, graph) })
    }

    /// `lens` has the length of each domain that is addressable.
    pub fn morsels_in_piece(&self, lens: impl Iterator<Item = usize> + Clone) -> usize {
        // Long lists hold most of the triplets, and are rare. A larger piece finds each of them partners of its length.
        if self.steps.iter().any(|step| matches!(&step.action, Action::Pass(passes) if passes.tuples.as_ref().is_some_and(|tuples| tuples.plan.n > 2))) {
            return 4;
        }
        // Many steps mean many fixed costs, mostly on domains that filters have made short.
        let least = if self.steps.len() > 24 { 2 } else { 1 };
        // What only passes through need not fit the cache.
        let cached = lens.clone().zip(&self.revisits).map(|(len, &size)| len * size.min(4) / 4);
        (lens.max().unwrap_or(0) / cached.max().unwrap_or(0).max(1)).clamp(least, 4)
    }

    fn of_graph(stage: &Stage, processor: Processor, graph: Graph) -> Program {
        let Schedule { groups, is_stored } = Schedule::new(stage, &graph);
        let (readers, Graph { nodes, outputs, .. }) = (graph.readers(), graph);
        let unread: Vec<NodeId> = outputs.iter().copied().filter(|&id| readers[id] == 1).collect();

        let (mut steps, mut streams) = (Vec::new(), Vec::new());
        let (mut last_step, mut revisits) = (vec![None; nodes.len()], vec![0; stage.domains.len()]);
        for group in &groups {
            let (members, action) = match group {
                Group::Pass(domain, members) => (
                    &members[..],
                    Action::Pass(Box::new(Passes::new(processor, *domain, &nodes, &is_stored, &unread, members))),
                ),
                Group::Whole(id) => {
                    let Work::Whole(whole) = nodes[*id].work else { continue };
                    (std::slice::from_ref(id), Action::Whole(*id, whole))
                }
            };
            for &member in members {
                let touched = nodes[member].each.iter().chain(&nodes[member].whole).chain([&member]);
                for &id in touched {
                    let last = last_step[id].replace(steps.len());
                    let is_first = last.is_none();
                    let is_gathered = nodes[member].whole.contains(&id);
                    if is_stored[id] && (is_gathered || last.is_some_and(|last| last < steps.len())) {
                        let widest = &mut revisits[nodes[id].home(stage).index()];
                        *widest = nodes[id].dtype.size().max(*widest);
                    }
                    streams.extend(match (nodes[id].work, stage[nodes[id].domain]) {
                        (Work::Input(input), _) if is_first => Some((input, nodes[id].domain)),
                        (Work::Whole(Whole::Starts), Domain::Stored { parent, offsets }) if is_first => {
                            Some((offsets, parent))
                        }
                        _ => None,
                    });
                }
            }
            steps.push(Step { action, releases: Vec::new() });
        }

        let mut stores = vec![false; stage.domains.len()];
        let mut inputs = Vec::new();
        for (id, node) in nodes.iter().enumerate() {
            if let Work::Input(_) = node.work {
                inputs.extend(last_step[id].map(|_| id));
            } else if let Some(step) = last_step[id].filter(|_| is_stored[id]) {
                steps[step].releases.push(id);
                stores[node.home(stage).index()] = true;
            }
        }

        let distinct = |wanted: fn(&Node) -> bool| {
            let mut ids: Vec<NodeId> = outputs.iter().copied().filter(|&id| wanted(&nodes[id])).collect();
            ids.sort_unstable();
            ids.dedup();
            ids
        };
        let kept = distinct(|node| !node.is_summary() && !matches!(node.work, Work::Input(_)));
        let summaries = distinct(Node::is_summary);
        Program { nodes, steps, inputs, streams, kept, summaries, outputs, stores, revisits, measure: None }
    }
}

/// Whether a domain's lists are what a mask leaves of others. Measuring it would compute that mask twice.
fn lists_survivors(stage: &Stage, domain: DomainId) -> bool {
    let Domain::Expand { mut counts, .. } = stage[domain] else { return false };
    // A spread to anything but a selection would repeat them.
    let is_selection = |of: DomainId, inner| {
        stage.lineage(inner).take_while(|&it| it != of).all(|it| matches!(stage[it], Domain::Filter { .. }))
    };
    while let Op::Spread(outer) = stage[counts].op
        && is_selection(stage[outer].domain, stage[counts].domain)
    {
        counts = outer;
    }
    let Op::Reduce { fold: Fold::Sum, value } = stage[counts].op else { return false };
    matches!(stage[value].op, Op::Cast(mask) if stage[mask].dtype == DType::Bool)
}
