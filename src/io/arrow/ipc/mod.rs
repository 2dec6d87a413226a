//! Arrow IPC files and streams, read a column at a time. Arrow's own readers read whole batches, and allocate whatever
//! a file declares, so messages are found and measured here, and decoded there.

mod decode;
mod messages;

use std::ops::Range;
use std::sync::Arc;

use arrow_array::new_empty_array;
use arrow_schema::{DataType, Field};

use self::decode::Decoder;
use self::messages::{Batch, Contents, malformed};
use super::import::{Masks, Place, joined};
use super::notes::{Notes, restore_rows};
use crate::error::{Error, ErrorKind, Result, fail};
use crate::io::guard::guarded;
use crate::io::source::Input;
use crate::io::table::{Column, Reader, Table};
use crate::layout::Host;
use crate::types::{Class, Form};

struct Ipc {
    input: Input,
    contents: Contents,
    notes: Notes,
    /// The row after each message. A dictionary has no rows.
    bounds: Vec<usize>,
}

pub(in crate::io) fn open(input: Input) -> Result<Arc<dyn Reader>> {
    let contents = guarded(|| messages::contents(&input))?;
    let (mut rows, mut bounds) = (0usize, Vec::new());
    for batch in &contents.batches {
        rows = rows.checked_add(if batch.dictionary.is_some() { 0 } else { batch.rows }).ok_or_else(malformed)?;
        bounds.push(rows);
    }
    Ok(Arc::new(Ipc { input, notes: Notes::of_schema(&contents.columns.schema), contents, bounds }))
}

impl Reader for Ipc {
    fn bounds(&self) -> Vec<usize> {
        [&[0], &self.bounds[..]].concat()
    }

    fn table(self: Arc<Self>, rows: Range<usize>) -> Result<Table> {
        let (schema, mut forms, mut columns) = (&self.contents.columns.schema, Vec::new(), Vec::new());
        for (place, field) in schema.fields().iter().enumerate() {
            match guarded(|| self.column(place, rows.clone())) {
                Ok((form, column)) => {
                    forms.push(form);
                    columns.push(column);
                }
                Err(fault) if matches!(fault.kind(), ErrorKind::Io | ErrorKind::Cancelled) => return Err(fault),
                Err(fault) => forms.push(Form::unreadable(field.name(), fault)),
            }
        }
        let form = Form::node(Class::Record { names: self.notes.names(schema.fields()) }, String::new(), forms);
        Ok(restore_rows(Table { form, rows: rows.len(), columns, scalar: false, in_memory: false }, schema))
    }
}

impl Ipc {
    fn field(&self, place: usize) -> &Field {
        self.contents.columns.schema.field(place)
    }

    fn column(self: &Arc<Self>, place: usize, rows: Range<usize>) -> Result<(Form, Column)> {
        self.contents.columns.faults[place].clone().map_or(Ok(()), Err::<_, Error>)?;
        let (field, parts) = (self.field(place), self.parts(place, &rows));
        let has_nulls = parts.iter().flat_map(|(batch, _)| &batch.nodes).any(|node| node.null_count() != 0);
        // Whether a `Null` field is an option depends on whether it has items, so such a column is read at once.
        let eager = (has_nulls && holds_null_type(field.data_type())).then(|| self.read(place, &parts, Masks::AsFound));
        let (eager, masks) = (eager.transpose()?, if has_nulls { Masks::Everywhere } else { Masks::Nowhere });
        let plain = eager.clone().map_or_else(|| self.read(place, &[], masks), Ok)?.form();

        let form = plain.with_key_prefix(&format!("{place}."));
        let spans = Vec::from_iter(parts.iter().map(|(batch, _)| batch.span()));
        let cost = spans.iter().map(|span| span.end - span.start).sum();
        let keys = form.nodes().into_iter().map(|node| node.key().to_owned()).collect();
        let (ipc, keyed) = (self.clone(), form.clone());
        let read = move || {
            let host = eager.clone().map_or_else(|| guarded(|| ipc.read(place, &parts, masks)), Ok)?;
            if host.form() != plain {
                fail!(Format, "the column has nulls where its type or its counts of nulls allow none");
            }
            Ok(keyed.named(&host))
        };
        let column = Column::new(field.name().clone(), keys, Arc::new(read));
        Ok((form, Column { cost, lengths: self.items(place), ranges: Arc::new(move || spans.clone()), ..column }))
    }

    /// The items in all of a column's outermost lists.
    fn items(&self, place: usize) -> u64 {
        let batches = self.contents.batches.iter().filter(|batch| batch.dictionary.is_none());
        let items = batches.filter_map(|batch| batch.nodes.get(self.contents.starts[place].nodes + 1));
        items.fold(0, |total, node| total.wrapping_add(node.length() as u64))
    }

    /// A column's part of the batches that hold some rows, each with its share of those, after their dictionaries.
    fn parts(&self, place: usize, rows: &Range<usize>) -> Vec<(Batch, Range<usize>)> {
        let Contents { starts, dictionaries, batches, .. } = &self.contents;
        let mut parts: Vec<(Batch, Range<usize>)> = Vec::new();
        let (first, last) = (self.bounds.partition_point(|&stop| stop <= rows.start), rows.end);
        let skipped = if dictionaries[place].is_empty() { first } else { 0 };
        for (number, (batch, &stop)) in batches.iter().zip(&self.bounds).enumerate().skip(skipped) {
            match batch.dictionary {
                Some(_) if stop >= last => break,
                Some((id, is_delta)) if dictionaries[place].contains(&id) => {
                    // One that is replaced before the first row is of no use, unless another refers to it.
                    if number < first && !is_delta && dictionaries[place].len() == 1 {
                        parts.clear();
                    }
                    parts.push((batch.clone(), 0..0));
                }
                None if stop - batch.rows >= last => break,
                None if number >= first && batch.rows > 0 && !rows.is_empty() => {
                    let start = stop - batch.rows;
                    let share = rows.start.max(start) - start..last.min(stop) - start;
                    parts.push((batch.columns(starts[place], starts[place + 1]), share));
                }
                _ => {}
            }
        }
        parts
    }

    fn read(&self, place: usize, parts: &[(Batch, Range<usize>)], masks: Masks) -> Result<Host> {
        let field = self.field(place);
        let (mut decoder, mut arrays) = (Decoder::new(&self.input, field, self.contents.version), Vec::new());
        for (batch, share) in parts {
            arrays.extend(decoder.decode(batch)?.map(|array| array.slice(share.start, share.len())));
        }
        let array = if arrays.is_empty() { new_empty_array(field.data_type()) } else { joined(&arrays)? };
        Place::top(&self.notes, masks).child(place, field, &array)
    }
}

fn holds_null_type(arrow: &DataType) -> bool {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map, RunEndEncoded};
    match arrow {
        DataType::Null => true,
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => holds_null_type(item.data_type()),
        FixedSizeList(item, _) | Map(item, _) | RunEndEncoded(_, item) => holds_null_type(item.data_type()),
        DataType::Struct(fields) => fields.iter().any(|field| holds_null_type(field.data_type())),
        DataType::Union(members, _) => members.iter().any(|(_, member)| holds_null_type(member.data_type())),
        DataType::Dictionary(_, values) => holds_null_type(values),
        _ => false,
    }
}
