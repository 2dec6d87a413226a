//! What every reader gives: a Form, and a way to read each of its columns.

mod conform;
mod group;
mod lazy;
mod select;

use std::ops::Range;
use std::sync::Arc;

pub(super) use self::conform::unified;
use self::group::Merged;
use super::OpenOptions;
use super::file::in_file;
use super::source::Input;
use crate::Device;
use crate::array::{Array, Shaped};
use crate::error::{Call, Result};
use crate::layout::{Host, Import, Layout};
use crate::plan::HostBuffer;
use crate::types::{Class, Form, Origin};

/// A file whose metadata has been read.
pub(super) trait Reader: Send + Sync {
    /// Ascending rows at which it is cheap to cut. The last is the number of rows.
    fn bounds(&self) -> Vec<usize>;

    /// Exactly these rows, which lie within the file's. Its columns read only the parts of the file that hold them.
    fn table(self: Arc<Self>, rows: Range<usize>) -> Result<Table>;

    /// Whether a chunk may end between two bounds, because the next can go on from there.
    fn is_divisible(&self) -> bool {
        false
    }

    fn rows(&self) -> usize {
        self.bounds().last().copied().unwrap_or(0)
    }
}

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

/// What is read at once: a path from the top of a Form to a leaf, or a whole branch of it. Columns under one list or
/// option each hold its buffers.
#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    /// The keys of its nodes, parents first.
    pub keys: Vec<String>,
    /// What reading it costs, against the table's other columns.
    pub cost: u64,
    /// Differs between columns whose outermost lists are known, or presumed, to have different lengths.
    pub lengths: u64,
    /// The same for columns whose outermost lists are proven to have the same lengths.
    pub counter: Option<u64>,
    /// The bytes of the file that reading it asks for.
    pub ranges: Arc<dyn Fn() -> Vec<Range<u64>> + Send + Sync>,
    pub read: Arc<dyn Fn() -> Result<Vec<Named>> + Send + Sync>,
}

/// A buffer with its node's key and its role.
pub(super) type Named = (String, &'static str, HostBuffer);

impl Column {
    /// One that costs nothing, and of whose lists nothing is known.
    pub fn new(name: String, keys: Vec<String>, read: Arc<dyn Fn() -> Result<Vec<Named>> + Send + Sync>) -> Column {
        Column { name, keys, cost: 0, lengths: 0, counter: None, ranges: Arc::new(Vec::new), read }
    }

    /// For one that is in memory, so that lists are grouped only if they agree. Reading still compares them.
    fn compare_by_offsets(&mut self) -> Result<()> {
        let offsets = (self.read)()?.into_iter().find(|(_, role, _)| *role == "offsets");
        self.counter = offsets.map(|(_, _, offsets)| xxhash_rust::xxh3::xxh3_64(offsets.bytes()));
        self.lengths = self.counter.unwrap_or(0);
        Ok(())
    }
}

impl Table {
    pub fn in_memory(host: &Host) -> Table {
        let (form, mut columns) = (host.form(), Vec::new());
        collect_columns(&form, host, &mut Vec::new(), &mut columns);
        Table { form, rows: host.len(), columns, scalar: false, in_memory: true }
    }

    /// Groups the columns, and then selects them or gives them the type that the options ask for.
    pub fn into_array(mut self, call: Call, input: Option<&Input>, options: &OpenOptions) -> Result<Array> {
        let mut merged = Merged::default();
        if options.group_by_prefix {
            self.columns.iter_mut().filter(|_| self.in_memory).try_for_each(Column::compare_by_offsets)?;
            group::by_prefix(&mut self.form, &self.columns, &mut merged);
        }
        let is_part = options.item_type.is_some() || options.partition.is_some();
        if let Some(columns) = options.columns.as_ref().filter(|_| !is_part) {
            self.form = select::columns(&self.form, columns)?;
        }
        let scalar = self.scalar && self.rows == 1 && !is_part;
        let device = options.device.as_ref().map_or_else(Device::cpu, |device| device.0.0.clone());
        let array = Array::on(device, Shaped { layout: self.into_layout(call, input, merged)?, scalar });
        if is_part { as_part(&array, call, options) } else { Ok(array) }
    }

    fn into_layout(mut self, call: Call, input: Option<&Input>, merged: Merged) -> Result<Layout> {
        input.into_iter().for_each(|input| name_the_file(&mut self.form, input));
        let reading = lazy::Reading::new(input, &self.form, self.columns, merged);
        let import = Import { call, buffers: Arc::new(reading) };
        let encoded = if self.in_memory { Import::now } else { Import::lazily }(&import, &self.form, self.rows)?;
        let has_union = encoded.nodes().iter().any(|node| matches!(node.class, Class::Union { .. }));
        let layout = Layout::decode(&Arc::new(encoded));
        let simple = has_union.then(|| simplified(&layout)).transpose()?;
        Ok(simple.filter(|simple| simple.item_type() != layout.item_type()).unwrap_or(layout))
    }
}

/// One file's rows with their partition's columns, in the type that they share with other files.
fn as_part(rows: &Array, call: Call, options: &OpenOptions) -> Result<Array> {
    let constants = options.partition.as_deref().map(|json| Array::from_json(json)?.shaped()).transpose()?;
    let conform = |cx: &_, layout: &Layout| {
        let layout = constants.map_or(Ok(layout.clone()), |it| conform::with_constants(layout, &it.layout))?;
        let own = || unified(vec![layout.item_type()], options.columns.as_deref());
        conform::conformed(cx, &layout, &options.item_type.clone().map_or_else(own, Ok)?, options.is_joined)
    };
    let part = call.enter(|call| rows.record(call.operation, conform));
    part.check().map(|()| part)
}

fn name_the_file(form: &mut Form, input: &Input) {
    if let Some(cause) = form.parameters.unreadable() {
        form.parameters = form.parameters.with_origin(Origin::Unreadable(in_file(cause.clone(), input.path())));
    }
    form.contents.iter_mut().for_each(|content| name_the_file(content, input));
}

impl Host {
    /// Some of its items. They share its buffers, and their offsets are checked.
    pub(super) fn window(&self, items: Range<usize>) -> Result<Host> {
        let Table { form, columns, .. } = Table::in_memory(self);
        let buffers = Arc::new(lazy::Reading::new(None, &form, columns, Merged::default()));
        Import { call: Call::current().unwrap_or(Call::here("open")), buffers }.window(&form, items)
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
        let name = above.windows(2).filter_map(|pair| field_name(pair[0].0, pair[1].0)).collect::<Vec<_>>().join(".");
        let keys = above.iter().map(|(form, _)| form.key().to_owned()).collect();
        out.push(Column::new(name, keys, Arc::new(move || Ok(buffers.clone()))));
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

    #[cfg(feature = "arrow")]
    pub(super) fn with_key_prefix(&self, prefix: &str) -> Form {
        let contents = self.contents.iter().map(|content| content.with_key_prefix(prefix)).collect();
        Form {
            parameters: self.parameters.clone(),
            ..Form::node(self.class.clone(), format!("{prefix}{}", self.key()), contents)
        }
    }

    /// Every node, parents first.
    pub(super) fn nodes(&self) -> Vec<&Form> {
        let (mut nodes, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            nodes.push(node);
            pending.extend(node.contents.iter().rev());
        }
        nodes
    }

    /// The buffers of nodes that have this Form, under its keys.
    #[cfg(feature = "arrow")]
    pub(super) fn named(&self, host: &Host) -> Vec<Named> {
        self.nodes().into_iter().zip(host.nodes()).flat_map(|(form, host)| own_buffers(form, host)).collect()
    }

    pub(super) fn is_option(&self) -> bool {
        use Class::{BitMasked, ByteMasked, IndexedOption, Unmasked};
        matches!(self.class, IndexedOption { .. } | ByteMasked { .. } | BitMasked { .. } | Unmasked)
    }
}
