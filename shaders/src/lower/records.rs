//! Stored values that lie side by side, so that a loop which picks them all makes one load and not four.

use std::collections::{BTreeMap, BTreeSet};

use gawky_kernels::{DomainId, Op, ValueId};
use rustc_hash::FxHashMap;

use super::{Job, Plan};

/// A record is a `vec4<u32>`, the widest load that every API has.
pub(crate) const RECORD_WORDS: usize = 4;

/// Where a value lies in a record.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    /// The first value of the record, which stands for it.
    pub record: ValueId,
    pub word: usize,
}

/// Packs the stored values that are picked, domain by domain. A record that would be half empty is not made.
pub(super) fn fields(plan: &Plan) -> FxHashMap<ValueId, Field> {
    let stage = plan.stage;
    let mut alike: BTreeMap<(DomainId, usize), BTreeSet<ValueId>> = BTreeMap::new();
    for value in stage.values.iter().filter(|_| plan.limits.has_records()) {
        if let Op::Pick { from, .. } = value.op
            && plan.values[from.index()].stored
            && plan.producer(from) == Job::Store(from)
        {
            alike.entry((stage[from].domain, stage[from].dtype.size().div_ceil(4))).or_default().insert(from);
        }
    }
    let mut fields = FxHashMap::default();
    for ((_, words), values) in alike {
        let values = Vec::from_iter(values);
        for record in values.chunks(RECORD_WORDS / words).filter(|record| 2 * record.len() * words > RECORD_WORDS) {
            let field = |(place, &id)| (id, Field { record: record[0], word: place * words });
            fields.extend(record.iter().enumerate().map(field));
        }
    }
    fields
}
