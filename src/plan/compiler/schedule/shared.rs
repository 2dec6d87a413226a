//! Finds the costly nodes that many stages of one evaluation would each compute.
//!
//! Every step of a long chain's gradient ends a round and needs all the steps before it, and every variation of an
//! analysis needs what does not vary. Storing where their uses part makes the whole linear.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Draft;
use super::needs::Needs;
use crate::plan::Node;
use crate::plan::compiler::cost;
use crate::plan::graph::walk::{Part, walk};

/// Two stages just compute it twice, as a mean and the deviations from it do, so a single query stores nothing more.
const MIN_STAGES: usize = 3;

/// On a computed domain it takes more, since that then needs offsets too.
const MIN_COST: u32 = 12;
const MIN_COST_WITH_OFFSETS: u32 = 32;

pub(super) fn nodes(needs: &Needs, stages: &[Draft]) -> FxHashSet<Node> {
    let mut shared = FxHashSet::default();
    if stages.len() < MIN_STAGES {
        return shared;
    }
    // No round reads less from memory than the first, so this has all that any stage computes.
    let available = needs.available(0);
    let (mut places, mut parts) = (FxHashMap::default(), Vec::<(Part, Vec<usize>, u32)>::new());
    let mut roots = Vec::new();
    for (number, stage) in stages.iter().enumerate() {
        for node in stage.outputs.iter().flat_map(|output| output.computed_from()) {
            let before = |part: &Part| available.parts_before(part);
            let place = walk(Part::Node(node.clone()), &mut places, before, |part, before: &[usize]| {
                let computed = part.node().filter(|node| !available.has_elements(node));
                let cost = computed.map_or(0, |node| cost::total(node, before.iter().map(|&place| parts[place].2)));
                parts.push((part.clone(), before.to_vec(), cost));
                parts.len() - 1
            });
            roots.push((place, number));
        }
    }

    // For each part, the first few stages that compute it.
    let mut users = vec![Vec::new(); parts.len()];
    roots.into_iter().for_each(|(place, stage)| add_users(&mut users[place], &[stage]));
    for (place, (part, before, cost)) in parts.iter().enumerate().rev() {
        let mut own = std::mem::take(&mut users[place]);
        if let Some(node) = part.node().filter(|node| own.len() >= MIN_STAGES && is_worth_storing(node, *cost)) {
            shared.insert(node.clone());
            // Nodes that the same stages need tend to be stored by one stage, for which the first of those stands.
            own.truncate(1);
        }
        before.iter().for_each(|&place| add_users(&mut users[place], &own));
    }
    shared
}

fn add_users(users: &mut Vec<usize>, more: &[usize]) {
    users.extend(more);
    users.sort_unstable();
    users.dedup();
    users.truncate(MIN_STAGES);
}

fn is_worth_storing(node: &Node, cost: u32) -> bool {
    let least = if node.domain().is_addressable() { MIN_COST } else { MIN_COST_WITH_OFFSETS };
    cost >= least && !node.domain().is_tuples() && !cost::is_transparent(node)
}
