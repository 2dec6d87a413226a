//! Writes the expressions that compute values at a cursor.

use std::collections::BTreeSet;

use gawky_kernels::{Binary, BinsId, DType, Domain, DomainId, Failure, Op, Result, Scalar, Unary, Value, ValueId};

use super::cursor::At;
use super::{Argument, Array, Emitter, Need, Source};
use crate::lower::{Job, listed};

impl Emitter<'_> {
    pub(super) fn value(&mut self, at: At, id: ValueId) -> Result<String> {
        Ok(self.values(at, &[id])?.swap_remove(0))
    }

    /// The names of values of the cursor's domain. Those asked for together share their loops and searches.
    pub(super) fn values(&mut self, at: At, wanted: &[ValueId]) -> Result<Vec<String>> {
        if let Some((origin, lane)) = self[at].mirrors.clone() {
            return self.mirrored_values(at, origin, &lane, wanted);
        }
        let (mut missing, mut unvisited) = (BTreeSet::new(), wanted.to_vec());
        for &id in wanted {
            let traits = self.plan.values[id.index()];
            if self[at].repeated && traits.costly_here && !traits.stored {
                self.usage.repeats.insert(id);
            }
        }
        while let Some(id) = unvisited.pop() {
            if self[at].values.contains_key(&id) || !missing.insert(id) {
                continue;
            }
            // Lanes that have gone their own ways cannot fold a list together. A kernel of its own does that first.
            if self[at].active.is_none() && self.plan.folds_together(id) && !self.plan.values[id.index()].stored {
                self.usage.repeats.insert(id);
            }
            if !self.is_loaded(at, id) {
                match self.stage[id].op {
                    Op::Pick { local, .. } => unvisited.push(local),
                    op => unvisited.extend(op.operands().filter(|&id| self.stage[id].domain == self[at].domain)),
                }
            }
        }
        while let Some(&id) = missing.first() {
            let mut group = vec![id];
            if !self[at].values.contains_key(&id) {
                let names = if self.is_loaded(at, id) {
                    vec![self.load(at, id)?]
                } else {
                    if self.shares_work(id, id) {
                        let is_open = |id| !self.is_loaded(at, id) && !self[at].values.contains_key(&id);
                        group.extend(
                            missing.iter().skip(1).filter(|&&other| self.shares_work(id, other) && is_open(other)),
                        );
                    }
                    self.usage.evaluated.extend(&group);
                    self.compute(at, &group)?
                };
                self[at].values.extend(group.iter().copied().zip(names));
            }
            group.iter().for_each(|id| _ = missing.remove(id));
        }
        Ok(wanted.iter().map(|id| self[at].values[id].clone()).collect())
    }

    fn mirrored_values(&mut self, at: At, origin: At, lane: &str, wanted: &[ValueId]) -> Result<Vec<String>> {
        for (&id, name) in wanted.iter().zip(self.values(origin, wanted)?) {
            if !self[at].values.contains_key(&id) {
                let shuffled = self.shuffled(self[at].scope, self.stage[id].dtype, &name, lane)?;
                self[at].values.insert(id, shuffled);
            }
        }
        Ok(wanted.iter().map(|id| self[at].values[id].clone()).collect())
    }

    fn is_loaded(&self, at: At, id: ValueId) -> bool {
        let stored = self.plan.values[id.index()].stored || self.usage.repeats.contains(&id);
        stored && !(self[at].own && self.storing.contains(&id))
    }

    fn load(&mut self, at: At, id: ValueId) -> Result<String> {
        let job = self.plan.producer(id);
        self.usage.needs.insert(Need { job, by_same_thread: self[at].own && matches!(job, Job::Store(_)) });
        let [low, high] = self.stored_words(at, id)?;
        let element = self.module.library.value_of(self.stage[id].dtype, &low, &high)?;
        Ok(self.module.bind(self[at].scope, element))
    }

    /// Where a stored value's element lies: its low word, and its high one if it has 64 bits.
    pub(super) fn stored_words(&mut self, at: At, id: ValueId) -> Result<[String; 2]> {
        let position = self.position(at)?;
        Ok(match self.plan.fields.get(&id) {
            Some(&field) => self.module.field_words(field, &position),
            None => {
                let address = self.module.argument(Argument::Address(Array::Value(id)));
                self.module.words_at(&address, self.stage[id].dtype, &position)
            }
        })
    }

    /// Whether two values of one domain make the same move to another.
    fn shares_work(&self, a: ValueId, b: ValueId) -> bool {
        let stage = self.stage;
        let same_domain = |a: ValueId, b: ValueId| stage[a].domain == stage[b].domain;
        match (stage[a].op, stage[b].op) {
            (Op::Spread(a), Op::Spread(b)) => same_domain(a, b),
            (Op::Pick { from: a, within, local }, Op::Pick { from: b, within: other_within, local: other_local }) => {
                same_domain(a, b) && (within, local) == (other_within, other_local)
            }
            (Op::Reduce { .. } | Op::ArgReduce { .. }, Op::Reduce { .. } | Op::ArgReduce { .. }) => {
                let round = |id: ValueId| self.plan.values[id.index()].round;
                listed(stage, a) == listed(stage, b) && round(a) == round(b)
            }
            _ => false,
        }
    }

    fn compute(&mut self, at: At, group: &[ValueId]) -> Result<Vec<String>> {
        let (stage, scope) = (self.stage, self[at].scope);
        let sources: Vec<ValueId> = group.iter().filter_map(|&id| stage[id].op.operands().next()).collect();
        match stage[group[0]].op {
            Op::Spread(source) => {
                let ancestor = self.ancestor(at, stage[source].domain)?;
                self.values(ancestor, &sources)
            }
            Op::Pick { from, within, local } => {
                let place = format!("bitcast<u32>({})", self[at].values[&local]);
                let (place, top) = (self.module.bind(scope, place), self.ancestor(at, within)?);
                if self.is_slot_of(local, stage[from].domain, within) {
                    let found = self.child(top, stage[from].domain, scope, &place);
                    self[found].repeated = false;
                    return self.values(found, &sources);
                }
                let results: Vec<_> =
                    group.iter().map(|&id| self.module.zero_variable(scope, stage[id].dtype)).collect();
                let (found, inner) = self.pick(top, stage[from].domain, &place, scope)?;
                for (result, element) in results.iter().zip(self.values(found, &sources)?) {
                    self.module.line(inner, format!("{result} = {element};"));
                }
                self.module.close_within(scope, inner);
                Ok(results)
            }
            Op::Reduce { .. } | Op::ArgReduce { .. } => self.reductions(at, group),
            _ => {
                let expression = self.expression(at, stage[group[0]])?;
                Ok(vec![self.module.bind(scope, expression)])
            }
        }
    }

    /// Whether an index is an item of a tuple that was chosen from these very lists, and so lies inside one.
    fn is_slot_of(&self, index: ValueId, lists: DomainId, within: DomainId) -> bool {
        let stage = self.stage;
        let (Op::Slot(_), Domain::Choose { mut items, .. }) = (stage[index].op, stage[stage[index].domain]) else {
            return false;
        };
        while let Op::Spread(above) = stage[items].op {
            items = above;
        }
        stage[lists].parent() == Some(within)
            && match stage[lists] {
                Domain::Stored { .. } => stage[items].op == Op::Count(lists),
                // Lists that have offsets of their own are left empty if they outgrow their room.
                Domain::Expand { counts, .. } => counts == items && !self.plan.indexed.contains(&lists),
                _ => false,
            }
    }

    fn expression(&mut self, at: At, value: Value) -> Result<String> {
        let Value { domain, dtype, op } = value;
        let stage = self.stage;
        let operands: Vec<String> = op.operands().map(|operand| self[at].values[&operand].clone()).collect();
        let library = &mut self.module.library;
        match op {
            Op::Input(input) => {
                let source = Source::Elements(input, domain);
                if let Some(element) = self.loaded_ahead(at, source)? {
                    return Ok(element);
                }
                let position = self.position(at)?;
                self.source(source, &position)
            }
            Op::Param(param) => self.module.typed_argument(dtype, |word| Argument::Param(param, word)),
            Op::Const(constant) => library.literal(constant),
            Op::Position => {
                let first = self.module.typed_argument(dtype, |word| Argument::First(domain, word))?;
                let position = format!("vec2<u32>({}, 0u)", self.position(at)?);
                self.module.library.binary(Binary::Add, dtype, &first, &position)
            }
            Op::Local => Ok(format!("i32({})", self.local(at)?)),
            Op::Count(child) => Ok(format!("i32({})", self.count(at, child)?)),
            Op::Slot(slot) => self.slot(at, slot),
            Op::Unary(op, x) => library.unary(op, stage[x].dtype, &operands[0]),
            Op::Binary(op, x, _) => library.binary(op, stage[x].dtype, &operands[0], &operands[1]),
            Op::Cast(x) => library.cast(stage[x].dtype, dtype, &operands[0]),
            Op::Select { .. } => Ok(format!("select({}, {}, {})", operands[2], operands[1], operands[0])),
            Op::Unrank { n, slot, .. } => library.unrank(&operands[0], &operands[1], n, slot),
            Op::Bin { value, bins } if stage[value].dtype == DType::F32 => self.bin_float32(bins, &operands[0]),
            Op::Bin { bins, .. } => self.bin_float64(at, bins, &operands[0]),
            Op::Take { from, index } => {
                let (source, scope) = (Source::Whole(from), self[at].scope);
                let length = self.module.argument(Argument::SourceLength(source));
                let (place, inside) = narrowed(stage[index].dtype, &operands[0], &length);
                let (result, element) = (self.module.zero_variable(scope, dtype), self.source(source, &place)?);
                self.module.line(scope, format!("if {inside} {{ {result} = {element}; }}"));
                Ok(result)
            }
            // Any other scan or sort is stored by a kernel of its own. These are of a filter's lists of one item.
            Op::Scan { fold, .. } => {
                let identity = library.literal(fold.identity(dtype))?;
                library.fold(fold, dtype, &identity, &operands[0])
            }
            Op::ArgSort { .. } => library.literal(Scalar::zero(dtype)),
            Op::Spread(_) | Op::Pick { .. } | Op::Reduce { .. } | Op::ArgReduce { .. } => {
                Err(Failure::Invalid(format!("`{op}` is not an expression")))
            }
        }
    }

    fn slot(&mut self, at: At, slot: u32) -> Result<String> {
        if let Some(item) = self[at].slots.get(slot as usize) {
            return Ok(item.clone());
        }
        let Domain::Choose { items, n, .. } = self.stage[self[at].domain] else {
            return Err(Failure::Invalid(format!("{} has no slots", self[at].domain)));
        };
        let (list, rank) = (self.parent(at)?, self.local(at)?);
        let items = self.value(list, items)?;
        self.module.library.unrank(&items, &format!("i32({rank})"), n, slot)
    }

    fn bin_float32(&mut self, bins: BinsId, x: &str) -> Result<String> {
        let (name, edge) = (self.module.name("bin"), self.module.name("edge"));
        let element = self.source(Source::Edges(bins), "slot")?;
        self.module.expression_function(&format!("{edge}(slot: u32) -> i32"), &element);
        let [count, low, scale] = self.bin_arguments(bins, DType::F32)?;
        let certain = self.module.typed_argument(DType::F32, |_| Argument::BinCertainty(bins))?;
        let fillings = [
            ("BIN", &name),
            ("EDGE", &edge),
            ("COUNT", &count),
            ("LOW", &low),
            ("SCALE", &scale),
            ("CERTAIN", &certain),
        ];
        self.module.instantiate(include_str!("bin.wgsl"), &fillings.map(|(hole, text)| (hole, text.as_str())));
        Ok(format!("{name}({x})"))
    }

    fn bin_float64(&mut self, at: At, bins: BinsId, x: &str) -> Result<String> {
        let [count, low, scale] = self.bin_arguments(bins, DType::F64)?;
        let library = &mut self.module.library;
        let offset = library.binary(Binary::Sub, DType::F64, x, &low)?;
        let scaled = library.binary(Binary::Mul, DType::F64, &offset, &scale)?;
        let bin = library.unary(Unary::Floor, DType::F64, &scaled)?;
        let bin = self.module.bind(self[at].scope, bin);
        // The cast saturates.
        let whole = self.module.library.cast(DType::F64, DType::I32, &bin)?;
        let is_nan = self.module.library.is_nan(DType::F64, x)?;
        Ok(format!("select(clamp({whole}, -1, i32({count})), i32({count}), {is_nan}) + 1"))
    }

    fn bin_arguments(&mut self, bins: BinsId, dtype: DType) -> Result<[String; 3]> {
        Ok([
            self.module.argument(Argument::BinCount(bins)),
            self.module.typed_argument(dtype, |word| Argument::BinLow(bins, dtype, word))?,
            self.module.typed_argument(dtype, |word| Argument::BinScale(bins, dtype, word))?,
        ])
    }
}

/// An int32 or int64 index as a u32, and whether it is below a length of at most 2^31.
pub(super) fn narrowed(dtype: DType, index: &str, length: &str) -> (String, String) {
    match dtype.size() {
        8 => (format!("{index}.x"), format!("({index}.y == 0u) & ({index}.x < {length})")),
        _ => (format!("bitcast<u32>({index})"), format!("bitcast<u32>({index}) < {length}")),
    }
}
