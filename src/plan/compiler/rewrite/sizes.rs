//! Guesses at how large each domain is beside the others. They choose where a map runs, and never change a result.

use gawky_kernels::{Binary, DType, Domain, DomainId, Fold, Op, Stage, ValueId};

/// The guess for a list's length.
const TYPICAL_COUNT: f64 = 4.0;
/// The guess for the share of a mask that is true.
const TYPICAL_SHARE: f64 = 0.5;

#[derive(Default)]
pub(super) struct Sizes {
    /// Positions for each row.
    domains: Vec<f64>,
    /// The mean of each value, as if it were a count.
    means: Vec<f64>,
}

impl Sizes {
    pub fn of(&self, domain: DomainId) -> f64 {
        self.domains.get(domain.index()).copied().unwrap_or(1.0)
    }

    /// The stage is pruned, so its domains come in the order of their first values.
    pub fn of_stage(stage: &Stage) -> Sizes {
        let mut sizes = Sizes::default();
        for value in stage.value_ids() {
            sizes.add_domains(stage, stage[value].domain.index() + 1);
            sizes.means.push(sizes.mean(stage, value));
        }
        sizes
    }

    /// Catches up with a stage that has just gained a domain.
    pub fn update(&mut self, stage: &Stage) {
        for value in stage.value_ids().skip(self.means.len()) {
            self.means.push(self.mean(stage, value));
        }
        self.add_domains(stage, stage.domains.len());
    }

    fn add_domains(&mut self, stage: &Stage, end: usize) {
        for domain in stage.domain_ids().take(end).skip(self.domains.len()) {
            let count = match stage[domain] {
                Domain::Rows => 1.0,
                Domain::Stored { .. } | Domain::Regular { .. } => TYPICAL_COUNT,
                Domain::Expand { counts, .. } => self.means[counts.index()],
                // Long lists hold most of the tuples, so tuples outnumber items even when lists are short.
                Domain::Choose { items, n, .. } => self.means[items.index()] * f64::from(n * n),
                Domain::Filter { .. } => TYPICAL_SHARE,
            };
            self.domains.push(count * stage[domain].parent().map_or(1.0, |parent| self.of(parent)));
        }
    }

    fn mean(&self, stage: &Stage, id: ValueId) -> f64 {
        let mean = |value: ValueId| self.means[value.index()];
        match stage[id].op {
            _ if stage[id].dtype == DType::Bool => TYPICAL_SHARE,
            Op::Const(value) => value.as_float(),
            Op::Cast(x) | Op::Spread(x) | Op::Pick { from: x, .. } => mean(x),
            Op::Binary(Binary::Add, x, y) => mean(x) + mean(y),
            Op::Binary(Binary::Mul, x, y) => mean(x) * mean(y),
            Op::Select { then, otherwise, .. } => (mean(then) + mean(otherwise)) * TYPICAL_SHARE,
            Op::Reduce { fold: Fold::Sum, value } => {
                mean(value) * self.of(stage[value].domain) / self.of(stage[id].domain)
            }
            _ => TYPICAL_COUNT,
        }
    }
}
