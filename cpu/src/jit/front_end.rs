//! Sorts a pass's maps into runs that one native loop computes, and the rest.

use gawky_kernels::{Binary, DType};
use rustc_hash::FxHashMap;

use super::formula::{Address, Formula, Value};
use super::function::Loop;
use crate::graph::{Lookup, Map, Members, Node, NodeId, Work};
use crate::processor::Processor;

/// Maps are reordered among this many neighbours, which bounds the tiles that are alive and the size of a loop.
const WINDOW: usize = 128;

/// The kinds of group take turns: kernels, and then loops over numbers of each width.
const WIDTHS: [Option<usize>; 3] = [None, Some(4), Some(8)];

/// What a native loop is given a pointer to.
#[derive(Clone, Copy, PartialEq)]
pub enum Pointee {
    Operand(usize),
    Out(usize),
    Table(usize),
    Rows(Option<u32>),
    /// A tile of booleans: where the loop's guesses hold.
    Guard,
}

/// Members that can run together once the groups before them have, with the width of their numbers if a native loop
/// can compute them.
pub fn groups(members: &Members) -> Vec<(Vec<NodeId>, Option<usize>)> {
    let mut groups = Vec::new();
    for window in members.all.chunks(WINDOW) {
        let mut turns: FxHashMap<NodeId, usize> = FxHashMap::default();
        let mut sorted: Vec<Vec<NodeId>> = Vec::new();
        for &id in window {
            let earliest =
                members.reads(id).iter().filter_map(|operand| turns.get(operand)).copied().max().unwrap_or(0);
            // Booleans alone are quicker as bytes, unless they are in registers already.
            let width = width(members, id).and_then(|width| width.or(WIDTHS[earliest % WIDTHS.len()]));
            let turn = (earliest..).find(|turn| WIDTHS[turn % WIDTHS.len()] == width).unwrap_or(earliest);
            turns.insert(id, turn);
            sorted.resize_with(sorted.len().max(turn + 1), Vec::new);
            sorted[turn].push(id);
        }
        for (group, width) in sorted.into_iter().zip(WIDTHS.into_iter().cycle()) {
            // A map that shares no value with the others gains nothing, unless its result is streamed.
            let feeds = |from: &NodeId, to: &NodeId| members.reads(*to).contains(from);
            let share = |a: &NodeId, b: &NodeId| {
                a != b && members.reads(*a).iter().any(|read| !members.nodes[*read].is_uniform() && feeds(read, b))
            };
            let is_linked = |a: &NodeId| group.iter().any(|b| feeds(a, b) || feeds(b, a) || share(a, b));
            let gains = |id: &NodeId| width.is_some() && (is_linked(id) || members.may_stream(*id));
            let (linked, alone): (Vec<_>, _) = group.iter().copied().partition(gains);
            groups.extend([(alone, None), (linked, width)]);
        }
    }
    groups.retain(|(group, _)| !group.is_empty());
    groups
}

/// `None` if no native loop can compute it, and else the one width that its numbers have, if it has any.
fn width(members: &Members, id: NodeId) -> Option<Option<usize>> {
    // A cast can widen what it reads from memory, but places are quicker written wide.
    let Node { work, dtype, ref each, .. } = members.nodes[id];
    let widens = work == Work::Map(Map::Cast)
        && dtype.size() > members.nodes[each[0]].dtype.size()
        && members.nodes[each[0]].work != Work::Map(Map::Local);
    let reads = if widens { &[] } else { members.reads(id) };
    let dtypes = reads.iter().chain([&id]).map(|&id| members.nodes[id].dtype);
    let mut sizes = dtypes.filter(|&dtype| dtype != DType::Bool).map(DType::size);
    let width = sizes.next();
    if !sizes.all(|size| Some(size) == width) || !WIDTHS.contains(&width) {
        return None;
    }
    Translator::new(members, width.unwrap_or(4)).compute(id).map(|()| width)
}

pub struct NativeLoop {
    pub code: Loop,
    pub pointees: Vec<Pointee>,
    /// The nodes that it computes, those whose tiles it reads, and those whose elements it writes.
    pub members: Vec<NodeId>,
    pub reads: Vec<NodeId>,
    pub outs: Vec<NodeId>,
}

pub fn compile(processor: Processor, members: &Members, group: &[NodeId], width: usize) -> Option<NativeLoop> {
    let (mut translator, mut outs) = (Translator::new(members, width), Vec::new());
    for &id in group {
        translator.compute(id)?;
        let readers_here = group.iter().flat_map(|&other| members.reads(other)).filter(|&&read| read == id).count();
        if members.nodes[id].is_map() && (members.is_stored[id] || members.readers(id) > readers_here) {
            let dtype = members.nodes[id].dtype;
            let of = translator.pointer(Pointee::Out(outs.len()));
            translator.formula.store(Address::Elements { of, size: dtype.size() }, dtype, translator.values[&id]);
            translator.formula.streamed.extend(members.may_stream(id).then_some(of));
            outs.push(id);
        }
    }
    if let Some(guard) = translator.guard {
        let of = translator.pointer(Pointee::Guard);
        translator.formula.store(Address::Elements { of, size: 1 }, DType::Bool, guard);
    }
    let code = Loop::compile(processor, &translator.formula, translator.pointees.len())?;
    Some(NativeLoop { code, pointees: translator.pointees, members: group.to_vec(), reads: translator.reads, outs })
}

struct Translator<'a> {
    members: &'a Members<'a>,
    formula: Formula,
    pointees: Vec<Pointee>,
    reads: Vec<NodeId>,
    values: FxHashMap<NodeId, Value>,
    guard: Option<Value>,
}

impl<'a> Translator<'a> {
    fn new(members: &'a Members, width: usize) -> Translator<'a> {
        let (pointees, reads, values) = Default::default();
        Translator { members, formula: Formula::new(width), pointees, reads, values, guard: None }
    }

    fn compute(&mut self, id: NodeId) -> Option<()> {
        let Node { work, dtype, ref each, .. } = self.members.nodes[id];
        let operands: Vec<Value> = self.members.reads(id).iter().map(|&operand| self.value(operand)).collect();
        let operand_dtype = || self.members.nodes[each[0]].dtype;
        let value = match (work, self.members.walk.lookups(id), &operands[..]) {
            (Work::Sink(_), Some(lookups), &[weight]) => {
                let (sums, present) = (self.cell(lookups[0], dtype), self.cell(lookups[1], dtype));
                let present = self.formula.load(present, dtype);
                self.formula.deposit(sums, weight, present);
                return Some(());
            }
            (_, Some(terms), _) => {
                let cells: Vec<Address> = terms.iter().map(|&term| self.cell(term, dtype)).collect();
                let first = self.formula.load(cells[0], dtype);
                cells[1..].iter().try_fold(first, |sum, &cell| {
                    let term = self.formula.load(cell, dtype);
                    self.formula.binary(Binary::Add, dtype, sum, term)
                })?
            }
            (Work::Map(Map::Unary(op)), _, &[x]) => self.formula.unary(op, operand_dtype(), x)?,
            (Work::Map(Map::Binary(op @ (Binary::Shl | Binary::Shr))), _, &[x, _])
                if let Work::Map(Map::Const(count)) = self.members.nodes[each[1]].work =>
            {
                self.formula.shift(op, dtype, x, count.as_int())?
            }
            (Work::Map(Map::Binary(Binary::Mod)), _, &[x, y]) if dtype.is_float() && self.members.may_guess => {
                let (remainder, holds) = self.formula.wrapped(x, y);
                self.guard =
                    self.guard.map_or(Some(holds), |all| self.formula.binary(Binary::And, DType::Bool, all, holds));
                remainder
            }
            (Work::Map(Map::Binary(op)), _, &[x, y]) => self.formula.binary(op, operand_dtype(), x, y)?,
            (Work::Map(Map::Cast), _, &[x]) => self.formula.cast(operand_dtype(), dtype, x)?,
            (Work::Map(Map::Select), _, &[condition, then, otherwise]) => {
                self.formula.select(condition, then, otherwise)
            }
            _ => return None,
        };
        self.values.insert(id, value);
        Some(())
    }

    fn value(&mut self, id: NodeId) -> Value {
        if let Some(&value) = self.values.get(&id) {
            return value;
        }
        let (node, pointer) = (&self.members.nodes[id], self.pointer(Pointee::Operand(self.reads.len())));
        let from = if node.is_uniform() && !self.members.is_stored[id] {
            Address::Uniform(pointer)
        } else {
            Address::Elements { of: pointer, size: node.dtype.size() }
        };
        self.reads.push(id);
        self.formula.inputs.extend(matches!(node.work, Work::Input(_)).then_some(pointer));
        *self.values.entry(id).or_insert(self.formula.load(from, node.dtype))
    }

    fn cell(&mut self, Lookup { table, slot }: Lookup, dtype: DType) -> Address {
        let (table, rows) = (self.pointer(Pointee::Table(table)), self.pointer(Pointee::Rows(slot)));
        Address::Cell { table, rows, size: dtype.size() }
    }

    fn pointer(&mut self, pointee: Pointee) -> usize {
        self.pointees.iter().position(|&known| known == pointee).unwrap_or_else(|| {
            self.pointees.push(pointee);
            self.pointees.len() - 1
        })
    }
}
