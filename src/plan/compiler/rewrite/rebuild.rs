//! Copies a stage value by value, sharing equal values, while a rewrite replaces some of them.

use gawky_kernels::{DType, Domain, DomainId, Op, Output, Stage, Value, ValueId};
use rustc_hash::FxHashMap;

use super::sizes::Sizes;

pub(super) struct Rebuild<'a> {
    pub old: &'a Stage,
    pub new: Stage,
    pub sizes: Sizes,
    values: Vec<Option<ValueId>>,
    domains: Vec<Option<DomainId>>,
    shared_values: FxHashMap<Value, ValueId>,
    shared_domains: FxHashMap<Domain, DomainId>,
}

impl<'a> Rebuild<'a> {
    pub fn new(old: &'a Stage) -> Rebuild<'a> {
        let mut domains = vec![None; old.domains.len()];
        domains[0] = Some(DomainId::ROWS);
        Rebuild {
            old,
            new: Stage { inputs: old.inputs.clone(), params: old.params.clone(), ..Stage::default() },
            sizes: Sizes::default(),
            values: vec![None; old.values.len()],
            domains,
            shared_values: FxHashMap::default(),
            shared_domains: FxHashMap::default(),
        }
    }

    /// Offers each old value, already in terms of the new stage, to a rewrite that may replace it.
    pub fn rewrite_values(&mut self, mut rewrite: impl FnMut(&mut Self, ValueId, Value) -> Option<ValueId>) {
        for old in self.old.value_ids() {
            self.copy(old, &mut rewrite);
        }
    }

    /// Offers each output, already in terms of the new stage, to a rewrite.
    pub fn finish(mut self, mut rewrite: impl FnMut(&mut Self, Output) -> Output) -> Stage {
        for output in &self.old.outputs {
            let output = match *output {
                Output::Values(value) => Output::Values(self.value(value)),
                Output::Offsets(counts) => Output::Offsets(self.value(counts)),
                Output::Total { fold, value } => Output::Total { fold, value: self.value(value) },
                Output::Scatter { fold, index, weight, length } => {
                    Output::Scatter { fold, index: self.value(index), weight: weight.map(|x| self.value(x)), length }
                }
            };
            let output = rewrite(&mut self, output);
            self.new.outputs.push(output);
        }
        self.new
    }

    fn copy(&mut self, old: ValueId, rewrite: &mut impl FnMut(&mut Self, ValueId, Value) -> Option<ValueId>) {
        let Value { domain, dtype, op } = self.old[old];
        let op = match op.map_operands(|operand| self.value(operand)) {
            Op::Count(child) => Op::Count(self.domain(child)),
            Op::Pick { from, within, local } => Op::Pick { from, within: self.domain(within), local },
            op => op,
        };
        let domain = self.domain(domain);
        let new = rewrite(self, old, Value { domain, dtype, op }).unwrap_or_else(|| self.add(domain, dtype, op));
        self.values[old.index()] = Some(new);
    }

    pub fn value(&self, old: ValueId) -> ValueId {
        self.values[old.index()].expect("values come after their operands")
    }

    pub fn domain(&mut self, old: DomainId) -> DomainId {
        if let Some(new) = self.domains[old.index()] {
            return new;
        }
        let mut domain = self.old[old];
        match &mut domain {
            Domain::Rows => {}
            Domain::Stored { parent, .. } | Domain::Regular { parent, .. } => *parent = self.domain(*parent),
            Domain::Expand { parent, counts: value }
            | Domain::Choose { parent, items: value, .. }
            | Domain::Filter { parent, mask: value } => (*parent, *value) = (self.domain(*parent), self.value(*value)),
        }
        let new = *self.shared_domains.entry(domain).or_insert_with(|| self.new.add_domain(domain));
        self.sizes.update(&self.new);
        self.domains[old.index()] = Some(new);
        new
    }

    pub fn add(&mut self, domain: DomainId, dtype: DType, op: Op) -> ValueId {
        *self.shared_values.entry(Value { domain, dtype, op }).or_insert_with(|| self.new.add_value(domain, dtype, op))
    }

    /// Brings a new value down to its own domain or a descendant.
    pub fn spread(&mut self, value: ValueId, to: DomainId) -> ValueId {
        match self.new[value] {
            Value { domain, .. } if domain == to => value,
            Value { dtype, op: op @ (Op::Const(_) | Op::Param(_) | Op::Spread(_)), .. } => self.add(to, dtype, op),
            Value { dtype, .. } => self.add(to, dtype, Op::Spread(value)),
        }
    }
}

/// The stage without the values and domains that no output depends on.
pub(in crate::plan) fn pruned(stage: &Stage) -> Stage {
    let mut live = vec![false; stage.values.len()];
    let mut live_domains = vec![false; stage.domains.len()];
    stage.outputs.iter().flat_map(Output::operands).for_each(|value| live[value.index()] = true);
    for id in stage.value_ids().rev() {
        if live[id.index()] {
            stage[id].op.operands().for_each(|operand| live[operand.index()] = true);
            for domain in stage.lineage(stage[id].domain) {
                if std::mem::replace(&mut live_domains[domain.index()], true) {
                    break;
                }
                stage[domain].operand().into_iter().for_each(|operand| live[operand.index()] = true);
            }
        }
    }
    let mut rebuild = Rebuild::new(stage);
    for id in stage.value_ids().filter(|id| live[id.index()]) {
        rebuild.copy(id, &mut |_, _, _| None);
    }
    rebuild.finish(|_, output| output)
}
