//! Guesses that a user's indexes are in range, and that none counts from the end.
//!
//! Such an index reaches a take as `if index < 0 then index + length else index`, beside a check that this is in range.
//! A take that tests the index as it goes needs neither, so its waits for the index and for the source overlap.

use gawky_kernels::{Binary, Fold, Unary};
use rustc_hash::{FxHashMap, FxHashSet};

use super::members::Members;
use super::node::{Map, Node, NodeId, Sink, Work};

/// The graph's nodes as they are under the guess, and the members of the pass that are then left.
pub fn with_indexes_in_range(members: &Members) -> Option<(Vec<Node>, Vec<NodeId>)> {
    let guessed = |&id: &NodeId| match members.nodes[id].work {
        Work::Map(Map::Take(from)) => Some((id, from, Wrapped::of(members, members.nodes[id].each[0])?)),
        _ => None,
    };
    let takes: Vec<_> = members.all.iter().filter_map(guessed).collect();
    if takes.is_empty() || !members.may_guess {
        return None;
    }
    let known = known_booleans(members, &takes.iter().map(|&(.., index)| (index.place, index.length)).collect());
    let mut nodes = members.nodes.to_vec();
    for &(id, from, Wrapped { index, length, .. }) in &takes {
        (nodes[id].work, nodes[id].each) = (Work::Map(Map::TakeWithin(from)), vec![index, length]);
    }
    let passes = |id: NodeId| {
        nodes[id].work == Work::Sink(Sink::Total(Fold::Max)) && known.get(&nodes[id].each[0]) == Some(&false)
    };
    let left: Vec<NodeId> = members.all.iter().copied().filter(|&id| !passes(id)).collect();
    let left = members.walk.needed(&nodes, members.is_stored, &left);
    // A take that only a check reads would go with that check, and leave its own index untested.
    takes.iter().all(|(id, ..)| left.binary_search(id).is_ok()).then_some((nodes, left))
}

/// The place that an index names, which may count from the end.
#[derive(Clone, Copy)]
struct Wrapped {
    place: NodeId,
    index: NodeId,
    /// The same at every position.
    length: NodeId,
}

impl Wrapped {
    /// The pass must compute it, or else it would not have its operands.
    fn of(members: &Members, place: NodeId) -> Option<Wrapped> {
        let operands = |id: NodeId, map: Map| {
            let node = &members.nodes[id];
            (node.work == Work::Map(map) && members.all.binary_search(&id).is_ok()).then_some(&node.each[..])
        };
        let &[is_negative, from_end, index] = operands(place, Map::Select)? else { return None };
        let &[tested, zero] = operands(is_negative, Map::Binary(Binary::Lt))? else { return None };
        let &[x, y] = operands(from_end, Map::Binary(Binary::Add))? else { return None };
        let (added, length) = if x == index { (x, y) } else { (y, x) };
        let is_wrapped = [tested, added] == [index; 2] && is_zero(&members.nodes[zero]);
        (is_wrapped && members.nodes[length].is_uniform() && !members.nodes[index].is_uniform()).then_some(Wrapped {
            place,
            index,
            length,
        })
    }
}

fn is_zero(node: &Node) -> bool {
    matches!(node.work, Work::Map(Map::Const(constant)) if constant.bits() == 0)
}

/// What follows if each of some places is from 0 up to its length.
fn known_booleans(members: &Members, in_range: &FxHashSet<(NodeId, NodeId)>) -> FxHashMap<NodeId, bool> {
    let places: FxHashSet<NodeId> = in_range.iter().map(|&(place, _)| place).collect();
    let mut known = FxHashMap::default();
    for &id in members.all {
        let Node { work: Work::Map(map), ref each, .. } = members.nodes[id] else { continue };
        let holds = |operand: &NodeId| known.get(operand) == Some(&true);
        let value = match (map, &each[..]) {
            (Map::Binary(Binary::Le), &[zero, place]) if is_zero(&members.nodes[zero]) && places.contains(&place) => {
                true
            }
            (Map::Binary(Binary::Lt), &[place, length]) if in_range.contains(&(place, length)) => true,
            (Map::Binary(Binary::And), _) if each.iter().all(holds) => true,
            (Map::Binary(Binary::Or), _) if each.iter().any(holds) => true,
            (Map::Unary(Unary::Not), [x]) if holds(x) => false,
            _ => continue,
        };
        known.insert(id, value);
    }
    known
}
