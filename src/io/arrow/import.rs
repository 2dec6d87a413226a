//! From Arrow's arrays to nodes, which share their buffers wherever the layouts agree.

use arrow_array::cast::AsArray;
use arrow_array::types::{Int16Type, Int32Type, Int64Type, RunEndIndexType};
use arrow_array::{Array, ArrayRef, OffsetSizeTrait, StructArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer, i256};
use arrow_schema::{ArrowError, DataType, Field, Fields, Schema};
use bytes::Bytes;

use super::dtypes::{decimal, dtype_of, zone_of};
use super::invalid;
use super::notes::{Notes, nulls_are_nat, restore_rows};
use crate::device::require_memory;
use crate::error::{Error, Result, error, fail};
use crate::io::assemble::{Categories, Strings};
use crate::io::table::Table;
use crate::layout::{Host, Item, NOT_A_TIME};
use crate::plan::HostBuffer;
use crate::types::{Class, DType, MAX_TYPE_DEPTH, Parameters, Storage};

/// The rows of a record batch, whose buffers are shared.
pub(super) fn table(schema: &Schema, rows: &StructArray) -> Result<Table> {
    let records = Place::top(&Notes::of_schema(schema), Masks::AsFound).records(schema.fields(), rows)?;
    Ok(restore_rows(Table::in_memory(&records), schema))
}

/// One array is not copied. Several that are each valid may overflow their type together.
pub(super) fn joined(parts: &[ArrayRef]) -> Result<ArrayRef> {
    if let [only] = parts {
        return Ok(only.clone());
    }
    let size =
        |part: &ArrayRef| part.to_data().get_slice_memory_size().unwrap_or_else(|_| part.get_buffer_memory_size());
    require_memory(parts.iter().fold(0, |total, part| size(part).saturating_add(total)))?;
    arrow_select::concat::concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref))).map_err(|cause| match cause {
        ArrowError::OffsetOverflowError(_) | ArrowError::DictionaryKeyOverflowError => {
            error!(Limit, "the batches together have more than their type of offsets or of dictionary keys can count")
                .note("help", "read them in chunks, or write them with large strings and lists, and wider keys")
        }
        cause => invalid(cause),
    })
}

/// Which options get a mask. For a column that is read lazily, that must be settled before its items are seen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Masks {
    /// Those that have nulls, which share their bits.
    AsFound,
    /// All, as bytes, which the planner drops where they hide nothing.
    Everywhere,
    Nowhere,
}

/// Where in the type an array is.
pub(super) struct Place {
    notes: Notes,
    masks: Masks,
    depth: usize,
    /// Whether something above has nulls, under which even a field that is not nullable may have them.
    is_under_nulls: bool,
}

impl Place {
    pub fn top(notes: &Notes, masks: Masks) -> Place {
        Place { notes: notes.clone(), masks, depth: 0, is_under_nulls: false }
    }

    pub fn child(&self, place: usize, field: &Field, array: &dyn Array) -> Result<Host> {
        if self.depth > MAX_TYPE_DEPTH {
            fail!(Limit, "the type is nested more than {MAX_TYPE_DEPTH} deep");
        }
        require_memory(array.len().saturating_mul(self.copied_bytes(array.data_type())))?;
        let has_nulls = array.logical_null_count() > 0 && !nulls_are_nat(field);
        let notes = self.notes.child(place, field);
        let is_option = notes.is_option(field) || has_nulls && !self.is_under_nulls;
        let inner = Place { notes, depth: self.depth + 1, is_under_nulls: self.is_under_nulls || has_nulls, ..*self };
        let content = if nulls_are_nat(field) { with_nat(primitives(array)?, array) } else { inner.content(array)? };
        let content = Host { parameters: content.parameters.overlaid(&inner.notes.parameters()), ..content };
        let option = match (array.data_type(), array.logical_nulls().filter(|_| has_nulls)) {
            (DataType::Null, _) if is_option || has_nulls => Host::optional(vec![-1; array.len()], content),
            // A union's members hold its nulls.
            (DataType::Union(..), _) => return Ok(content),
            _ if !is_option => return Ok(content),
            (_, nulls) if self.masks == Masks::Everywhere => {
                let present = nulls.map_or_else(|| vec![true; array.len()], |nulls| nulls.iter().collect());
                Host::node(Class::ByteMasked { valid_when: true }, array.len(), vec![present.into()], vec![content])
            }
            (_, None) => Host::unmasked(content),
            (_, Some(nulls)) => {
                let class = Class::BitMasked { valid_when: true, lsb_order: true };
                Host::node(class, array.len(), vec![bitmap(&nulls)], vec![content])
            }
        };
        Ok(Host { parameters: inner.notes.option_parameters(), ..option })
    }

    /// About what each item takes here beyond what it shares. Some types take nothing in Arrow, however many they have.
    fn copied_bytes(&self, arrow: &DataType) -> usize {
        use DataType::*;
        usize::from(self.masks == Masks::Everywhere)
            + match arrow {
                Boolean => 1,
                Null | RunEndEncoded(..) | Date32 | Time32(_) | Utf8View | BinaryView => 8,
                Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => 8,
                Dictionary(..) | Union(..) | ListView(_) | LargeListView(_) => 16,
                _ => 0,
            }
    }

    fn content(&self, array: &dyn Array) -> Result<Host> {
        let length = array.len();
        Ok(match array.data_type() {
            DataType::Null => Host::empty(),
            DataType::Boolean => Host::numbers(DType::Bool, Vec::from_iter(array.as_boolean().values())),
            DataType::Utf8 => text(true, array.as_string::<i32>().offsets(), array.as_string::<i32>().values()),
            DataType::LargeUtf8 => text(true, array.as_string::<i64>().offsets(), array.as_string::<i64>().values()),
            DataType::Binary => text(false, array.as_binary::<i32>().offsets(), array.as_binary::<i32>().values()),
            DataType::LargeBinary => text(false, array.as_binary::<i64>().offsets(), array.as_binary::<i64>().values()),
            DataType::Utf8View => copied(true, array.as_string_view().iter().map(|text| text.map(str::as_bytes)))?,
            DataType::BinaryView => copied(false, array.as_binary_view().iter())?,
            DataType::FixedSizeBinary(size) => {
                let bytes = shared(Storage::U8, array.as_fixed_size_binary().values());
                Host::text(false, bytes, |bytes| Host::regular(*size as usize, length, bytes))
            }
            DataType::List(item) => {
                self.lists(item, array.as_list::<i32>().offsets(), array.as_list::<i32>().values())?
            }
            DataType::LargeList(item) => {
                self.lists(item, array.as_list::<i64>().offsets(), array.as_list::<i64>().values())?
            }
            DataType::ListView(item) => self.list_views::<i32>(item, array)?,
            DataType::LargeListView(item) => self.list_views::<i64>(item, array)?,
            DataType::FixedSizeList(item, size) => {
                Host::regular(*size as usize, length, self.child(0, item, array.as_fixed_size_list().values())?)
            }
            DataType::Map(entry, _) => {
                let names = Some(["key".into(), "value".into()].into());
                let entries = self.child(0, entry, array.as_map().entries())?;
                Host::lists(offsets(array.as_map().offsets()), Host { class: Class::Record { names }, ..entries })
            }
            DataType::Struct(fields) => self.records(fields, array.as_struct())?,
            DataType::Union(..) => self.union(array)?,
            DataType::Dictionary(..) => self.categorical(array)?,
            DataType::RunEndEncoded(ends, _) => match ends.data_type() {
                DataType::Int16 => self.runs::<Int16Type>(array)?,
                DataType::Int32 => self.runs::<Int32Type>(array)?,
                _ => self.runs::<Int64Type>(array)?,
            },
            _ => primitives(array)?,
        })
    }

    fn records(&self, fields: &Fields, array: &StructArray) -> Result<Host> {
        let field = |(place, (field, column)): (usize, (&std::sync::Arc<Field>, &ArrayRef))| {
            let named = |error: Error| error.note("field", format!("{:?}", field.name()));
            self.child(place, field, column).map_err(named)
        };
        let contents = fields.iter().zip(array.columns()).enumerate().map(field).collect::<Result<_>>()?;
        Ok(Host::records(self.notes.names(fields), array.len(), contents))
    }

    fn lists<O: OffsetSizeTrait>(&self, item: &Field, bounds: &OffsetBuffer<O>, values: &ArrayRef) -> Result<Host> {
        let reached = values.slice(0, bounds[bounds.len() - 1].as_usize().min(values.len()));
        Ok(Host::lists(offsets(bounds), self.child(0, item, &reached)?))
    }

    fn list_views<O: OffsetSizeTrait>(&self, item: &Field, array: &dyn Array) -> Result<Host> {
        let views = array.as_list_view::<O>();
        let spans = views.offsets().iter().zip(views.sizes()).map(|(start, size)| (start.as_usize(), size.as_usize()));
        let (starts, stops): (Vec<_>, Vec<_>) =
            spans.map(|(start, size)| (start as i64, (start + size) as i64)).unzip();
        let content = self.child(0, item, views.values())?;
        Ok(Host::node(
            Class::List { index: Storage::I64 },
            array.len(),
            vec![starts.into(), stops.into()],
            vec![content],
        ))
    }

    fn union(&self, array: &dyn Array) -> Result<Host> {
        let (union, mut members, mut tag_of) = (array.as_union(), Vec::new(), [-1i8; 256]);
        for (place, (id, field)) in union.fields().iter().enumerate() {
            tag_of[id as u8 as usize] = place as i8;
            members.push(self.child(place, field, union.child(id))?);
        }
        let tags: Vec<i8> = union.type_ids().iter().map(|&id| tag_of[id as u8 as usize]).collect();
        let index: Vec<i64> = (0..union.len()).map(|at| union.value_offset(at) as i64).collect();
        Ok(match members.len() {
            0 => Host::empty(),
            1 => Host::indexed(index, members.remove(0)),
            _ => {
                Host::node(Class::Union { index: Storage::I64 }, union.len(), vec![tags.into(), index.into()], members)
            }
        })
    }

    /// Joined batches, and some writers, repeat strings in a dictionary. Categories are distinct.
    fn categorical(&self, array: &dyn Array) -> Result<Host> {
        let dictionary = array.as_any_dictionary();
        let placeholder = arrow_array::new_null_array(dictionary.values().data_type(), array.len().min(1));
        let (values, mut codes) = match dictionary.values() {
            values if values.is_empty() => (&placeholder, vec![0; array.len()]),
            values => (values, dictionary.normalized_keys().into_iter().map(|code| code as i64).collect()),
        };
        let item = Field::new("value", values.data_type().clone(), false);
        let mut categories =
            Place { notes: self.notes.clone(), is_under_nulls: true, ..*self }.child(0, &item, values)?;
        if categories.parameters.is_text() && matches!(categories.class, Class::ListOffset { .. }) {
            let mut distinct = Categories::default();
            let code = |(at, item)| match item {
                Item::String(text) | Item::Bytes(text) if values.is_valid(at) || at == 0 => distinct.code(text),
                _ => 0,
            };
            let recoded: Vec<i64> = categories.items().enumerate().map(code).collect();
            codes.iter_mut().for_each(|code| *code = recoded[*code as usize]);
            categories = distinct.finish(categories.parameters.text(Parameters::ARRAY) == Some("string"));
        }
        Ok(Host::categorical(codes, false, categories))
    }

    fn runs<R: RunEndIndexType>(&self, array: &dyn Array) -> Result<Host> {
        let runs = array.as_run::<R>();
        if runs.len() > i32::MAX as usize {
            fail!(Limit, "run-end encoded data has {} items, and the limit is {}", runs.len(), i32::MAX);
        }
        let index = (0..runs.len()).map(|at| runs.get_physical_index(at) as i64).collect();
        Ok(Host::indexed(index, self.content(runs.values())?))
    }
}

fn shared(storage: Storage, buffer: &Buffer) -> HostBuffer {
    HostBuffer::new(storage, Bytes::from_owner(buffer.clone()))
}

fn offsets<O: OffsetSizeTrait>(offsets: &OffsetBuffer<O>) -> HostBuffer {
    shared(if O::IS_LARGE { Storage::I64 } else { Storage::I32 }, offsets.inner().inner())
}

/// Bits from the start of a byte and none after the last, so that equal masks have equal bytes.
fn bitmap(nulls: &NullBuffer) -> HostBuffer {
    let bytes = shared(Storage::U8, &nulls.inner().sliced()).slice(0..nulls.len().div_ceil(8));
    match (bytes.bytes().split_last(), nulls.len() % 8) {
        (Some((last, rest)), used @ 1..) if last >> used != 0 => [rest, &[last & !(0xff << used)]].concat().into(),
        _ => bytes,
    }
}

fn text<O: OffsetSizeTrait>(utf8: bool, bounds: &OffsetBuffer<O>, bytes: &Buffer) -> Host {
    Host::text(utf8, shared(Storage::U8, bytes), |bytes| Host::lists(offsets(bounds), bytes))
}

fn copied<'a>(utf8: bool, items: impl Iterator<Item = Option<&'a [u8]>> + Clone) -> Result<Host> {
    // Any number of views may show the same bytes.
    require_memory(items.clone().flatten().fold(0, |total, item| item.len().saturating_add(total)))?;
    let mut strings = Strings::default();
    items.for_each(|item| strings.push(item.unwrap_or_default()));
    Ok(strings.finish(utf8))
}

fn with_nat(times: Host, array: &dyn Array) -> Host {
    let Some(nulls) = array.nulls() else { return times };
    let ticks = times.buffers[0].as_slice::<i64>().iter().zip(nulls);
    let ticks = Vec::from_iter(ticks.map(|(&ticks, is_valid)| if is_valid { ticks } else { NOT_A_TIME }));
    Host { buffers: vec![ticks.into()], ..times }
}

fn primitives(array: &dyn Array) -> Result<Host> {
    use DataType::{Decimal32, Decimal64, Decimal128, Decimal256};
    let (arrow, data) = (array.data_type(), array.to_data());
    let width = arrow.primitive_width().ok_or_else(|| error!(Type, "Arrow's type {arrow} cannot be read"))?;
    let bytes = data.buffers()[0].slice_with_length(data.offset() * width, data.len() * width);
    Ok(match (arrow, dtype_of(arrow)) {
        (DataType::Timestamp(_, zone), Some(dtype)) => {
            Host { parameters: zone_of(zone.as_ref()), ..Host::numbers(dtype, shared(Storage::I64, &bytes)) }
        }
        (_, Some(dtype)) if dtype.storage().size() == width => Host::numbers(dtype, shared(dtype.storage(), &bytes)),
        (_, Some(dtype)) => {
            Host::numbers(dtype, Vec::from_iter(bytes.typed_data::<i32>().iter().map(|&n| i64::from(n))))
        }
        (Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale), _) => {
            let value = |(at, digits): (usize, &[u8])| {
                let mut wide = [(digits[width - 1] as i8 >> 7) as u8; 32];
                wide[..width].copy_from_slice(digits);
                if array.is_null(at) { 0.0 } else { decimal(i256::from_le_bytes(wide), *scale) }
            };
            Host::numbers(DType::Float64, bytes.chunks(width).enumerate().map(value).collect::<Vec<_>>())
        }
        _ => Host::text(false, shared(Storage::U8, &bytes), |bytes| Host::regular(width, array.len(), bytes)),
    })
}
