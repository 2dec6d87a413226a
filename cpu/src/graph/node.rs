//! The nodes of a graph, in which every move between domains is a plain gather.

use gawky_kernels::{Binary, BinsId, DType, Domain, DomainId, Extreme, Fold, InputId, ParamId, Scalar, Stage, Unary};

/// A place in [`Graph::nodes`].
pub type NodeId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The domain that it loops over.
    pub domain: DomainId,
    pub dtype: DType,
    pub work: Work,
    /// The operands that it reads position by position.
    pub each: Vec<NodeId>,
    /// The operands that must be stored for the whole piece first.
    pub whole: Vec<NodeId>,
    /// The node that finds the length of the domain that it needs, unless that is addressable.
    pub after: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Input(InputId),
    Map(Map),
    Sink(Sink),
    Whole(Whole),
}

/// Computes any window of its domain, so it need not be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Map {
    Param(ParamId),
    Const(Scalar),
    Position,
    /// The same as int32, which wraps.
    NarrowPosition,
    /// The first position of the piece in a domain, among all rows' positions.
    Origin(DomainId),
    /// The position in the piece, as int32.
    Place,
    Unary(Unary),
    Binary(Binary),
    Cast,
    Select,
    /// Whether a byte is in one of some ranges.
    InRanges(ByteRanges),
    /// The number of ways to choose so many items.
    Ways(u32),
    Unrank {
        n: u32,
        slot: u32,
    },
    Bin(BinsId),
    Take(InputId),
    /// A take that guesses that every index is from 0 up to its second operand, which is the same everywhere.
    TakeWithin(InputId),
    /// One element of an input, such as a total from an earlier stage or a letter of a literal.
    Element(InputId, usize),
    /// The four bytes from each index on, as a uint32: of an input, or else of a whole operand.
    Word(Option<InputId>),
    /// From a whole operand.
    Gather,
    /// Of a whole operand on another domain that has the same positions.
    Copy,
    /// A gather at each position's parent. The second whole operand is the domain's starts.
    Spread,
    /// The same on a regular domain, where it needs no parents.
    Repeat,
    /// A gather at a filter's survivors. The second whole operand is its mask.
    Compact,
    /// A gather in which each list reads consecutive elements. The other whole operands are the domain's starts, and
    /// for each list the distance from its positions to those that they read.
    Run,
    /// The same for a take. Its whole operands are the starts, and the int64 index of each list's first position.
    TakeRun(InputId),
    /// A take at each position, plus an int64 that is the same everywhere.
    TakeShifted(InputId),
    /// A gather from its own domain, so many positions on.
    Shift(i32),
    /// A gather from the regular lists of each position, at a place that is the same everywhere.
    Strided,
    /// A gather of the item in a slot. The second whole operand says where each list's items begin in the first.
    Member {
        slot: u32,
    },
    // These read whole starts.
    Local,
    IsFirst,
    Parent,
    Count,
    Slot {
        n: u32,
        slot: u32,
    },
}

/// The least byte and the greatest of each. Spare ranges repeat the first.
pub type ByteRanges = [(u8, u8); 4];

/// Consumes its domain a span at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sink {
    /// The sum of booleans is their int32 count, which is cheap enough to serve "any" and "all" too.
    Reduce(Fold),
    ArgReduce(Extreme),
    /// A boolean total of floats is whether any is NaN.
    Total(Fold),
    /// Its weights may be booleans, which count as int64. If its index is each item's place, it reads the starts of the
    /// lists instead.
    Scatter(Fold, ParamId),
    /// Counts the slots of the float32 values, or only of those where a mask is true.
    Histogram(BinsId, ParamId),
    /// The reverse of a gather: adds its second operand at the positions of `onto` in its first. If those are the
    /// items in a slot, its second whole operand is that of [`Map::Member`].
    Collect {
        onto: DomainId,
        slot: Option<u32>,
    },
}

/// Makes a whole column from whole columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Whole {
    /// Where each list of its domain starts, and where the last ends.
    Starts,
    /// The parent of each position of a filter.
    Survivors,
    /// For each position, the sum of the counts before it.
    Before,
    Scan(Fold),
    ArgSort(Extreme),
}

/// Nodes come after their operands, and no two are equal.
#[derive(Clone)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// For each output, the node whose elements or sums it is made of.
    pub outputs: Vec<NodeId>,
    /// For each computed domain that is used, the node that finds its length.
    pub openers: Vec<Option<NodeId>>,
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = NodeId> {
        self.each.iter().chain(&self.whole).chain(&self.after).copied()
    }

    pub fn is_map(&self) -> bool {
        matches!(self.work, Work::Map(_))
    }

    /// Whether it has the same value at every position.
    pub fn is_uniform(&self) -> bool {
        matches!(self.work, Work::Map(Map::Const(_) | Map::Param(_) | Map::Element(..) | Map::Origin(_)))
    }

    /// Whether it is a gather that can also be done list by list, without its index.
    pub fn can_walk_lists(&self) -> bool {
        matches!(self.work, Work::Map(Map::Spread | Map::Run | Map::TakeRun(_)))
    }

    /// Whether it ends in a partial output, and not in a column.
    pub fn is_summary(&self) -> bool {
        matches!(self.work, Work::Sink(Sink::Total(_) | Sink::Scatter(..) | Sink::Histogram(..)))
    }

    /// Whether it takes several times as long as copying its result, or the inputs.
    pub fn is_costly(&self, stage: &Stage) -> bool {
        match self.work {
            Work::Map(Map::Unary(op)) => op.is_costly(),
            Work::Map(Map::Binary(op)) => op.is_costly(),
            Work::Map(Map::Parent | Map::Local) => !stage.is_addressable(self.domain),
            Work::Map(Map::Slot { .. }) | Work::Whole(Whole::Scan(_) | Whole::ArgSort(_)) => true,
            Work::Sink(Sink::ArgReduce(_)) => true,
            _ => false,
        }
    }

    /// The domain that its column has an element for each position of.
    pub fn home(&self, stage: &Stage) -> DomainId {
        match self.work {
            Work::Sink(Sink::Reduce(_) | Sink::ArgReduce(_)) | Work::Whole(Whole::Starts) => {
                stage[self.domain].parent().unwrap_or(self.domain)
            }
            Work::Sink(Sink::Collect { onto, .. }) => onto,
            _ => self.domain,
        }
    }
}

impl Graph {
    /// For each node, how many of the outputs and of the nodes that they need read it.
    pub fn readers(&self) -> Vec<usize> {
        let mut readers = vec![0; self.nodes.len()];
        self.outputs.iter().for_each(|&output| readers[output] += 1);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if readers[id] > 0 {
                node.operands().for_each(|operand| readers[operand] += 1);
            }
        }
        readers
    }
}

/// Whether a domain's lists may dwarf the inputs.
pub fn generates(domain: Domain) -> bool {
    matches!(domain, Domain::Regular { .. } | Domain::Expand { .. } | Domain::Choose { .. })
}
