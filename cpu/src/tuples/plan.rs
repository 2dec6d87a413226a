//! Decides whether a pass can run in tuple lanes, and which of its gathers become lookups.

use gawky_kernels::Binary;
use rustc_hash::FxHashMap;

use super::folds::{self, SinkKernel};
use super::tables::MAX_TERMS;
use crate::graph::{Lookup, Lookups, Map, Node, NodeId, Sink, Walk, Work};

/// Lanes find the rows of every slot, used or not.
const MAX_SLOTS: u32 = 8;

/// What a table of cells holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// For each item, its place in its list.
    Places,
    /// For each item, its element of a column in which each list's items begin at `first`.
    Items { column: NodeId, first: NodeId },
    /// For each list, its position.
    Parents,
    /// For each list, its element of a column.
    Lists { column: NodeId },
    /// For each item, so many bytes with every bit set. The rows before a short list begins have none set.
    Present { size: usize },
    /// For each item, what this sink has collected for it.
    Sums { sink: NodeId },
}

pub struct TuplePlan {
    /// The nodes of the pass that are still needed.
    pub members: Vec<NodeId>,
    pub lookups: Lookups,
    pub tables: Vec<Table>,
    /// For each sink that reduces.
    pub kernels: FxHashMap<NodeId, SinkKernel>,
    pub starts: NodeId,
    pub items: NodeId,
    pub n: u32,
}

impl TuplePlan {
    /// Possible if the pass only reduces or collects a `Choose` domain, and nothing depends on a tuple's position.
    pub fn new(nodes: &[Node], is_stored: &[bool], members: &[NodeId]) -> Option<TuplePlan> {
        let (n, starts, items) = members.iter().find_map(|&id| match nodes[id].work {
            Work::Map(Map::Slot { n, .. }) if n <= MAX_SLOTS => Some((n, nodes[id].whole[0], nodes[id].whole[1])),
            _ => None,
        })?;

        let (mut tables, mut lookups, mut kernels) = (Vec::new(), Lookups::default(), FxHashMap::default());
        for &id in members {
            let node = &nodes[id];
            let mut lookup = |table, slot| {
                let known = tables.iter().position(|&other| other == table);
                tables.extend(known.is_none().then_some(table));
                Some(vec![Lookup { table: known.unwrap_or(tables.len() - 1), slot }])
            };
            let terms = match node.work {
                _ if node.each.iter().any(|&operand| is_stored[operand]) => return None,
                Work::Sink(Sink::Reduce(fold)) => {
                    kernels.insert(id, folds::reduce(fold, nodes[node.each[0]].dtype));
                    None
                }
                Work::Sink(Sink::ArgReduce(extreme)) => {
                    kernels.insert(id, folds::arg_reduce(extreme, nodes[node.each[0]].dtype));
                    None
                }
                Work::Sink(Sink::Collect { slot: slot @ Some(_), .. }) if node.dtype.is_float() => {
                    let present = Table::Present { size: node.dtype.size() };
                    Some([lookup(Table::Sums { sink: id }, slot)?, lookup(present, Some(0))?].concat())
                }
                Work::Sink(_)
                | Work::Map(
                    Map::Local
                    | Map::IsFirst
                    | Map::Strided
                    | Map::Place
                    | Map::Count
                    | Map::Copy
                    | Map::Shift(_)
                    | Map::TakeShifted(_),
                ) => {
                    return None;
                }
                _ if is_stored[id] => return None,
                Work::Map(Map::Slot { slot, .. }) => lookup(Table::Places, Some(slot)),
                Work::Map(Map::Member { slot }) => {
                    lookup(Table::Items { column: node.whole[0], first: node.whole[1] }, Some(slot))
                }
                Work::Map(Map::Parent) => lookup(Table::Parents, None),
                Work::Map(Map::Spread) => lookup(Table::Lists { column: node.whole[0] }, None),
                Work::Map(Map::Binary(Binary::Add)) => sum(lookups.get(&node.each[0]), lookups.get(&node.each[1])),
                _ => None,
            };
            lookups.0.extend(terms.map(|terms| (id, terms)));
        }

        let members = Walk::Tuples(&lookups).needed(nodes, is_stored, members);
        lookups.0.retain(|id, _| members.binary_search(id).is_ok());
        let mut used: Vec<Table> = Vec::new();
        for lookup in lookups.0.values_mut().flatten() {
            let table = tables[lookup.table];
            lookup.table = used.iter().position(|&other| other == table).unwrap_or(used.len());
            used.extend((lookup.table == used.len()).then_some(table));
        }
        Some(TuplePlan { members, lookups, tables: used, kernels, starts, items, n })
    }

    pub fn reads_lists(&self) -> bool {
        self.tables.iter().any(|table| matches!(table, Table::Parents | Table::Lists { .. }))
    }

    pub fn collects(&self) -> bool {
        self.tables.iter().any(|table| matches!(table, Table::Sums { .. }))
    }
}

/// Terms are added from left to right, so only a single one can join others without changing a float's rounding.
fn sum(left: Option<&[Lookup]>, right: Option<&[Lookup]>) -> Option<Vec<Lookup>> {
    match (left?, right?) {
        (terms, &[last]) | (&[last], terms) if terms.len() < MAX_TERMS => Some([terms, &[last]].concat()),
        _ => None,
    }
}
