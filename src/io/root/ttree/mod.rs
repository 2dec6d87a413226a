//! TTrees.
//!
//! `branches` reads what the tree says of itself, `fields` joins the branches in a Form, and `stream` reads one
//! branch's baskets.

mod basket;
mod branches;
mod fields;
mod stream;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::fields::{Field, Mapper};
use self::stream::{Count, Entries, Stream};
use super::file::{Key, RootFile};
use super::objects::{Streamers, Types};
use crate::error::Result;
use crate::io::source::Input;
use crate::io::table::{Column, Named, Reader, Table};
use crate::types::Form;

pub(super) struct TTree {
    input: Input,
    entries: usize,
    form: Form,
    streams: Vec<Stream>,
    fields: Vec<Field>,
}

impl TTree {
    pub fn open(file: RootFile, key: &Key) -> Result<TTree> {
        let streamers = Streamers::new(&file);
        let mut mapper = Mapper::new(Types::new(&streamers));
        let tree = branches::read_tree(&file, key, &streamers).map(|(entries, all)| (entries, mapper.tree(all)));
        let (entries, form) = streamers.failure().map_or(tree, Err)?;
        let Mapper { streams, fields, .. } = mapper;
        Ok(TTree { input: file.input, entries, form, streams, fields })
    }

    /// The baskets of a field, and of the counter of its collection.
    fn ranges<'a>(&'a self, field: &'a Field, rows: &'a Range<usize>) -> impl Iterator<Item = Range<u64>> {
        let counter = field.collection.iter().map(|(count, _)| count.stream);
        let streams = counter.chain(field.stream.iter().map(|(stream, _)| *stream));
        streams.flat_map(|stream| self.streams[stream].stored_ranges(rows))
    }
}

impl Reader for TTree {
    /// The entries at which every branch that has baskets starts one, and then the number of entries.
    fn bounds(&self) -> Vec<usize> {
        let filled = self.streams.iter().filter(|stream| !stream.baskets.is_empty());
        let (everywhere, mut counts) = (filled.clone().count(), FxHashMap::<usize, usize>::default());
        for (entries, _) in filled.flat_map(|stream| &stream.baskets) {
            *counts.entry(entries.start).or_default() += 1;
        }
        counts.retain(|&start, count| *count == everywhere && start < self.entries);
        let mut bounds = Vec::from_iter(counts.into_keys().chain([self.entries]));
        bounds.sort_unstable();
        bounds
    }

    fn table(self: Arc<Self>, rows: Range<usize>) -> Result<Table> {
        let entries = Arc::new(Entries::new(self.clone()));
        let column = |(place, field): (usize, &Field)| {
            let ((measured, extent), entries) = ((self.clone(), rows.clone()), entries.clone());
            let (tree, rows) = (self.clone(), rows.clone());
            Column {
                name: field.name.clone(),
                keys: field
                    .collection
                    .iter()
                    .map(|(_, key)| key)
                    .chain(field.stream.iter().flat_map(|(_, nodes)| &nodes.keys))
                    .cloned()
                    .collect(),
                cost: self.ranges(field, &rows).fold(0, |cost, range| cost.saturating_add(range.end - range.start)),
                lengths: field.lengths,
                counter: field.counter.as_ref().map(Count::number),
                ranges: Arc::new(move || measured.ranges(&measured.fields[place], &extent).collect()),
                read: Arc::new(move || tree.fields[place].read(&entries, &rows)),
            }
        };
        let columns = self.fields.iter().enumerate().map(column).collect();
        Ok(Table { form: self.form.clone(), rows: rows.len(), columns, scalar: false, in_memory: false })
    }
}

impl Field {
    fn read(&self, entries: &Entries, rows: &Range<usize>) -> Result<Vec<Named>> {
        let mut named = Vec::new();
        if let Some((stream, nodes)) = &self.stream {
            named.extend(nodes.named(entries.buffers(*stream, rows)?));
        }
        if let Some((count, key)) = &self.collection {
            named.push((key.clone(), "offsets", entries.totals(count, rows)?));
        }
        Ok(named)
    }
}
