//! A gather that selects few positions moves into the expression that it reads, so that the rest is never computed
//! or stored: the pt of the best triplet needs three jets, not every triplet.

use gawky_kernels::{DType, Domain, DomainId, Op, Output, Stage, Value, ValueId};
use rustc_hash::FxHashMap;

use super::rebuild::Rebuild;
use super::selected::only_selected;

/// Bounds the recursion. Past it a gather just stays where it is.
const MAX_DEPTH: usize = 200;

/// Reading the original spares making a copy, unless the gather is over so many times as long as that copy.
const MAX_GROWTH: f64 = 2.0;

pub(super) fn sink_gathers(stage: &Stage) -> Stage {
    let mut readers = vec![0; stage.values.len()];
    let read = stage.values.iter().flat_map(|value| value.op.operands());
    let defining = stage.domains.iter().filter_map(Domain::operand);
    read.chain(defining).chain(stage.outputs.iter().flat_map(Output::operands)).for_each(|x| readers[x.index()] += 1);

    let mut costly = Vec::new();
    for value in &stage.values {
        let alone = |x: ValueId| costly[x.index()] && readers[x.index()] == 1;
        costly.push(value.op.is_map() && (is_costly(value) || value.op.operands().any(alone)));
    }

    let mut copied = Vec::new();
    for (value, &readers) in stage.values.iter().zip(&readers) {
        let is_free = |x: ValueId| copied[x.index()] || matches!(stage[x].op, Op::Const(_) | Op::Param(_));
        let is_copy = match value.op {
            Op::Pick { local, .. } => stage[local].op == Op::Local,
            op => op.is_map() && !is_costly(value) && op.operands().all(is_free),
        };
        copied.push(is_copy && readers == 1 || value.op == Op::Local);
    }

    let mut sink = Sink { readers, costly, copied, selected: only_selected(stage), done: FxHashMap::default() };
    let mut rebuild = Rebuild::new(stage);
    rebuild.rewrite_values(|rebuild, old, value| match (stage[old].op, value.op) {
        (Op::Pick { from, .. }, Op::Pick { within, local, .. }) => {
            Some(sink.enter(rebuild, from, Selection { to: value.domain, within, local: Some(local) }, 0))
        }
        (Op::Spread(from), Op::Spread(new)) => {
            let within = rebuild.new[new].domain;
            Some(sink.enter(rebuild, from, Selection { to: value.domain, within, local: None }, 0))
        }
        _ => None,
    });
    rebuild.finish(|_, output| output)
}

/// Whether it takes many instructions.
pub(super) fn is_costly(value: &Value) -> bool {
    match value.op {
        Op::Unary(op, _) => op.is_costly(),
        Op::Binary(op, ..) => op.is_costly(),
        op => matches!(op, Op::Unrank { .. }),
    }
}

/// A pick, or without `local` a spread, in terms of the new stage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Selection {
    to: DomainId,
    within: DomainId,
    local: Option<ValueId>,
}

struct Sink {
    readers: Vec<u32>,
    /// Maps that cost much, alone or with the operands that only they read.
    costly: Vec<bool>,
    /// Lists that are only copied from elsewhere, and cheap maps of them, if one value alone reads them.
    copied: Vec<bool>,
    /// See [`only_selected`].
    selected: Vec<bool>,
    done: FxHashMap<(ValueId, Selection), ValueId>,
}

impl Sink {
    /// Gathers an old value, moving into it only if the gather is smaller than it, or it is a mere copy.
    fn enter(&mut self, rebuild: &mut Rebuild, from: ValueId, selection: Selection, depth: usize) -> ValueId {
        let source = rebuild.new[rebuild.value(from)].domain;
        let growth = rebuild.sizes.of(selection.to) / rebuild.sizes.of(source);
        let is_copied = self.copied[from.index()] && selection.local.is_some() && growth <= MAX_GROWTH;
        // Tuples are never stored if it can be helped. Elsewhere, only work that nothing else needs is worth moving.
        let transient = selection.local.is_some() && is_tuples(&rebuild.new, source);
        let is_selected = self.selected[from.index()] && selection.local.is_some();
        if is_copied || is_selected || growth < 1.0 && (transient || self.is_private(from)) {
            self.gather(rebuild, from, selection, transient, depth)
        } else {
            plain(rebuild, rebuild.value(from), selection)
        }
    }

    fn is_private(&self, value: ValueId) -> bool {
        self.costly[value.index()] && self.readers[value.index()] == 1
    }

    fn gather(
        &mut self,
        rebuild: &mut Rebuild,
        from: ValueId,
        selection: Selection,
        transient: bool,
        depth: usize,
    ) -> ValueId {
        if let Some(&done) = self.done.get(&(from, selection)) {
            return done;
        }
        // What is spread from above the pick's lists is the same at every place in them.
        let is_from_above = matches!(rebuild.new[rebuild.value(from)].op, Op::Spread(inner) if rebuild.new.contains(rebuild.new[inner].domain, selection.within));
        let is_spared =
            self.copied[from.index()] || selection.local.is_some() && (self.selected[from.index()] || is_from_above);
        let moved = depth < MAX_DEPTH && (transient || self.is_private(from) || is_spared);
        let moved = moved.then(|| self.moved_into(rebuild, from, selection, transient, depth + 1)).flatten();
        let gathered = moved.unwrap_or_else(|| plain(rebuild, rebuild.value(from), selection));
        self.done.insert((from, selection), gathered);
        gathered
    }

    fn moved_into(
        &mut self,
        rebuild: &mut Rebuild,
        from: ValueId,
        selection: Selection,
        transient: bool,
        depth: usize,
    ) -> Option<ValueId> {
        let Value { domain, dtype, op } = rebuild.old[from];
        let Selection { to, within, local } = selection;
        let source = rebuild.domain(domain);
        let is_child = |rebuild: &Rebuild, domain: DomainId| rebuild.new[domain].parent() == Some(within);
        match op {
            _ if op.is_map() => {
                let op = op.map_operands(|operand| self.gather(rebuild, operand, selection, transient, depth));
                Some(rebuild.add(to, dtype, op))
            }
            Op::Local if is_child(rebuild, source) => local,
            Op::Slot(slot) if is_child(rebuild, source) => {
                let Domain::Choose { items, n, .. } = rebuild.new[source] else { return None };
                let items = rebuild.spread(items, to);
                Some(rebuild.add(to, dtype, Op::Unrank { items, rank: local?, n, slot }))
            }
            Op::Spread(inner) => {
                let above = rebuild.new[rebuild.value(inner)].domain;
                if rebuild.new.contains(above, within) {
                    return Some(rebuild.spread(rebuild.value(inner), to));
                }
                // One stored index then serves every value that is spread from there.
                is_child(rebuild, above).then(|| {
                    let places = rebuild.add(above, DType::I32, Op::Local);
                    let places = rebuild.spread(places, source);
                    let local = Some(plain(rebuild, places, selection));
                    self.enter(rebuild, inner, Selection { local, ..selection }, depth)
                })
            }
            Op::Pick { from: inner, within: outer, local: places } => {
                let outer = rebuild.domain(outer);
                rebuild.new.contains(outer, within).then(|| {
                    let local = Some(self.gather(rebuild, places, selection, transient, depth));
                    self.enter(rebuild, inner, Selection { to, within: outer, local }, depth)
                })
            }
            _ => None,
        }
    }
}

/// Whether a domain is, or is a filter of, combinations or a product of counts.
fn is_tuples(stage: &Stage, domain: DomainId) -> bool {
    match stage[domain] {
        Domain::Choose { .. } => true,
        Domain::Expand { counts, .. } => is_product(stage, counts, 4),
        Domain::Filter { parent, .. } => is_tuples(stage, parent),
        _ => false,
    }
}

fn is_product(stage: &Stage, counts: ValueId, reach: usize) -> bool {
    match stage[counts].op {
        Op::Binary(gawky_kernels::Binary::Mul, ..) => true,
        op => reach > 0 && op.is_map() && op.operands().any(|operand| is_product(stage, operand, reach - 1)),
    }
}

fn plain(rebuild: &mut Rebuild, from: ValueId, Selection { to, within, local }: Selection) -> ValueId {
    match (rebuild.new[from], local) {
        (Value { dtype, op: op @ (Op::Const(_) | Op::Param(_)), .. }, _) => rebuild.add(to, dtype, op),
        (Value { dtype, .. }, Some(local)) => rebuild.add(to, dtype, Op::Pick { from, within, local }),
        (_, None) => rebuild.spread(from, to),
    }
}
