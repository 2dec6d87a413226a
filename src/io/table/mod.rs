//! What every reader gives: a Form, and a way to read each of its columns.

mod group;
mod lazy;
mod select;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::OpenOptions;
use crate::array::{Array, Shaped};
use crate::error::{Call, Result};
use crate::layout::{Host, Import, Layout};
use crate::plan::HostBuffer;
use crate::types::{Class, Form};

pub(super) struct Table {
    /// Every node has its own key.
    pub form: Form,
    pub rows: usize,
    pub columns: Vec<Column>,
    /// Whether its one row stands for a scalar.
    pub scalar: bool,
    /// Whether reading a column costs nothing.
    pub in_memory: bool,
}

/// A path from the top of a Form to a leaf. Columns under one list or option each hold its buffers.
#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    /// The keys of the nodes on the path, outermost first.
    pub keys: Vec<String>,
    /// What reading it costs, against the table's other columns.
    pub cost: u64,
    /// Differs between columns whose outermost lists are known to have different lengths.
    pub lengths: u64,
    pub read: Arc<dyn Fn() -> Result<Vec<Named>> + Send + Sync>,
}

/// A buffer with its node's key and its role.
pub(super) type Named = (String, &'static str, HostBuffer);

impl Table {
    pub fn in_memory(host: &Host) -> Table {
        let (form, mut columns) = (host.form(), Vec::new());
        collect_columns(&form, host, &mut Vec::new(), &mut columns);
        Table { form, rows: host.len(), columns, scalar: false, in_memory: true }
    }

    pub fn into_array(mut self, call: Call, path: Option<&Path>, options: &OpenOptions) -> Result<Array> {
        let mut merged = FxHashMap::default();
        if options.group_by_prefix {
            group::by_prefix(&mut self.form, &self.columns, &mut merged);
        }
        if let Some(columns) = &options.columns {
            self.form = select::columns(&self.form, columns)?;
        }
        let import = Import { call, buffers: Arc::new(lazy::Reading::new(path, self.columns, merged)) };
        let encoded = if self.in_memory { Import::now } else { Import::lazily }(&import, &self.form, self.rows)?;
        let has_union = encoded.nodes().iter().any(|node| matches!(node.class, Class::Union { .. }));
        let mut layout = Layout::decode(&Arc::new(encoded));
        if has_union {
            layout =
                Some(simplified(&layout)?).filter(|simple| simple.item_type() != layout.item_type()).unwrap_or(layout);
        }
        Ok(Array::of(Shaped { layout, scalar: self.scalar && self.rows == 1 }))
    }
}

/// Rebuilding a union merges the members that can merge.
fn simplified(layout: &Layout) -> Result<Layout> {
    if layout.categories().is_some() { Ok(layout.clone()) } else { layout.map_raw_contents(simplified) }
}

fn collect_columns<'a>(form: &'a Form, host: &'a Host, above: &mut Vec<(&'a Form, &'a Host)>, out: &mut Vec<Column>) {
    above.push((form, host));
    for (form, host) in form.contents.iter().zip(&host.contents) {
        collect_columns(form, host, above, out);
    }
    if form.contents.is_empty() {
        let buffers: Vec<Named> = above.iter().flat_map(|(form, host)| own_buffers(form, host)).collect();
        let list = above.iter().find(|(form, _)| matches!(form.class, Class::ListOffset { .. }));
        out.push(Column {
            name: above.windows(2).filter_map(|pair| field_name(pair[0].0, pair[1].0)).collect::<Vec<_>>().join("."),
            keys: above.iter().map(|(form, _)| form.key().to_owned()).collect(),
            cost: 0,
            lengths: list.map_or(0, |(_, host)| host.contents[0].len() as u64),
            read: Arc::new(move || Ok(buffers.clone())),
        });
    }
    above.pop();
}

fn own_buffers<'a>(form: &'a Form, host: &'a Host) -> impl Iterator<Item = Named> {
    let buffers = form.class.roles().into_iter().zip(&host.buffers);
    buffers.map(|((role, _), buffer)| (form.key().to_owned(), role, buffer.clone()))
}

fn field_name<'a>(record: &'a Form, field: &Form) -> Option<&'a str> {
    let Class::Record { names: Some(names) } = &record.class else { return None };
    Some(&names[record.contents.element_offset(field)?])
}

impl Form {
    pub(super) fn node(class: Class, key: String, contents: Vec<Form>) -> Form {
        Form { class, parameters: Default::default(), key: Some(key), contents }
    }

    pub(super) fn key(&self) -> &str {
        self.key.as_deref().unwrap_or_default()
    }

    /// This node, its first content, and so on.
    #[cfg(any(feature = "parquet", feature = "root"))]
    pub(super) fn chain(&self) -> impl Iterator<Item = &Form> {
        std::iter::successors(Some(self), |form| form.contents.first())
    }

    /// The buffers of nodes that have this Form's [chain](Form::chain), under its keys.
    #[cfg(any(feature = "parquet", feature = "root"))]
    pub(super) fn named(&self, host: &Host) -> Vec<Named> {
        self.chain().zip(host.nodes()).flat_map(|(form, host)| own_buffers(form, host)).collect()
    }

    pub(super) fn is_option(&self) -> bool {
        use Class::{BitMasked, ByteMasked, IndexedOption, Unmasked};
        matches!(self.class, IndexedOption { .. } | ByteMasked { .. } | BitMasked { .. } | Unmasked)
    }
}
