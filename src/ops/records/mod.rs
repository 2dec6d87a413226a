//! Giving records the same fields.

mod broadcast_fields;
mod merge;

pub use broadcast_fields::broadcast_fields;

use rustc_hash::FxHashSet;

use crate::layout::Record;

/// The fields that any of the records has, in order of appearance.
fn all_names<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let names = records.into_iter().flat_map(|record| (0..record.len()).map(|place| record.name(place)));
    names.filter(|name| seen.insert(name.clone())).collect()
}
