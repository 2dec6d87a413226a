//! From nodes to Arrow's arrays, which share their buffers wherever the layouts agree.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Int32Array, Int64Array, NullArray, RecordBatch, RecordBatchOptions, make_array,
    new_null_array,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, TimeUnit, UnionFields, UnionMode};
use serde_json::{Map, Value, json};

use super::dtypes::arrow_of;
use super::notes::{FIELD_NOTES, IN_SECONDS, IS_OPTION, NULLS_ARE_NAT, ROW_NOTES};
use crate::device::reserve;
use crate::error::{Error, Result, error, fail};
use crate::io::file::printable;
use crate::layout::{Host, NOT_A_TIME};
use crate::plan::HostBuffer;
use crate::types::{Class, DType, Origin, Parameters, Storage};

/// Readers of Arrow's schemas, which Parquet files hold too, go no deeper.
const MAX_COLUMN_DEPTH: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::io) enum Target {
    Arrow,
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    Parquet,
}

/// An array, with what Arrow's type does not say of it.
pub(super) struct Exported {
    pub array: ArrayRef,
    class: &'static str,
    parameters: Parameters,
    is_tuple: Option<bool>,
    /// The class and parameters of the option around it.
    option: Option<(&'static str, Parameters)>,
    contents: Vec<(String, Exported)>,
    /// Whether its option is there only to hold NaT.
    nulls_are_nat: bool,
    in_seconds: bool,
}

/// Plain records become columns, and anything else one column with no name, as in Awkward Array.
pub(in crate::io) fn record_batch(host: &Host, scalar: bool, target: Target) -> Result<RecordBatch> {
    let rows = target.export(host)?;
    let mut metadata = Vec::new();
    let columns = if rows.is_table() && rows.option.is_none() {
        let optional: Vec<_> = rows.contents.iter().filter(|(_, field)| field.option.is_some()).map(|f| &f.0).collect();
        let notes = json!([
            {"optiontype_fields": optional},
            {"record_is_scalar": scalar},
            {"RecordArray": (!rows.parameters.is_empty()).then(|| rows.parameters.to_map())},
        ]);
        metadata.push((ROW_NOTES.to_owned(), notes.to_string()));
        rows.contents
    } else {
        vec![(String::new(), rows)]
    };
    if columns.iter().any(|(_, column)| column.depth() > MAX_COLUMN_DEPTH) {
        fail!(Limit, "a column of Arrow or Parquet cannot be nested more than {MAX_COLUMN_DEPTH} deep");
    }
    let fields: Vec<_> = columns.iter().map(|(name, column)| column.field(name, target)).collect();
    if target == Target::Parquet {
        let notes: Map<_, _> = columns.iter().map(|(name, column)| (name.clone(), column.nested_notes(name))).collect();
        metadata.push((FIELD_NOTES.to_owned(), Value::from(notes).to_string()));
    }
    let schema = Schema::new_with_metadata(fields, metadata.into_iter().collect::<std::collections::HashMap<_, _>>());
    let arrays = columns.into_iter().map(|(_, column)| column.array).collect();
    let options = RecordBatchOptions::new().with_row_count(Some(host.len()));
    RecordBatch::try_new_with_options(schema.into(), arrays, &options).map_err(refused)
}

impl Exported {
    fn depth(&self) -> usize {
        1 + self.contents.iter().map(|(_, content)| content.depth()).max().unwrap_or(0)
    }

    fn is_table(&self) -> bool {
        self.is_tuple == Some(false) && !matches!(&self.contents[..], [(name, _)] if name.is_empty())
    }

    /// In Arrow, only a field that needs notes has them, since other readers do not know the extension type.
    pub fn field(&self, name: &str, target: Target) -> FieldRef {
        let is_null = self.array.data_type() == &DataType::Null;
        let has_null_members = self.class == "UnionArray" && self.contents.iter().any(|(_, m)| m.option.is_some());
        let mut field =
            Field::new(name, self.array.data_type().clone(), self.option.is_some() || is_null || has_null_members);
        let is_plain = self.parameters.iter().all(|(key, value)| is_implied(key, value))
            && self.option.as_ref().map_or(!is_null, |(_, parameters)| parameters.is_empty())
            && (self.is_tuple.is_none() || self.is_table());
        if target == Target::Arrow && !is_plain {
            field.metadata_mut().insert("ARROW:extension:name".to_owned(), "awkward".to_owned());
            field.metadata_mut().insert("ARROW:extension:metadata".to_owned(), self.notes().to_string());
        }
        for (key, _) in [(NULLS_ARE_NAT, self.nulls_are_nat), (IN_SECONDS, self.in_seconds)].iter().filter(|it| it.1) {
            field.metadata_mut().insert((*key).to_owned(), "true".to_owned());
        }
        field.into()
    }

    /// Tells a reader that the outermost array is an option even if nothing is missing.
    pub fn top_field(&self) -> Field {
        let mut field = Arc::unwrap_or_clone(self.field("", Target::Arrow));
        if self.option.is_some() {
            field.metadata_mut().insert(IS_OPTION.to_owned(), "True".to_owned());
        }
        field
    }

    fn notes(&self) -> Value {
        json!({
            "mask_type": self.option.as_ref().map(|(class, _)| class),
            "node_type": self.class,
            "mask_parameters": self.option.as_ref().map(|(_, parameters)| parameters.to_map()),
            "node_parameters": self.parameters.to_map(),
            "record_is_tuple": self.is_tuple,
            "record_is_scalar": false,
            "is_nonnullable_nulltype": self.class == "EmptyArray" && self.option.is_none(),
            "option_type": false,
        })
    }

    fn nested_notes(&self, name: &str) -> Value {
        let mut notes = self.notes();
        notes["field_name"] = name.into();
        if !self.contents.is_empty() {
            notes["subfield_metadata"] =
                self.contents.iter().map(|(name, content)| content.nested_notes(name)).collect();
        }
        notes
    }

    fn taken(self, index: &Int64Array) -> Result<Exported> {
        let array = if self.array.is_empty() {
            new_null_array(self.array.data_type(), index.len())
        } else {
            arrow_select::take::take(&self.array, index, None).map_err(refused)?
        };
        self.with_array(array)
    }

    fn masked(self, present: Option<NullBuffer>) -> Result<Exported> {
        if present.is_none() || self.array.data_type() == &DataType::Null {
            return Ok(self);
        }
        let nulls = NullBuffer::union(present.as_ref(), self.array.nulls());
        let array = built(self.array.to_data().into_builder().nulls(nulls))?;
        self.with_array(array)
    }

    /// The same type with other items. Records keep their fields in step, since those may become columns.
    fn with_array(mut self, array: ArrayRef) -> Result<Exported> {
        let columns = array.as_struct_opt().map_or(&[][..], |records| records.columns());
        self.contents.iter_mut().zip(columns).for_each(|((_, field), column)| field.array = column.clone());
        Ok(Exported { array, ..self })
    }
}

/// Whether Arrow's type says as much as the parameter.
fn is_implied(key: &str, value: &Value) -> bool {
    key == Parameters::ARRAY && matches!(value.as_str(), Some("string" | "bytestring" | "categorical"))
}

impl Target {
    pub(super) fn export(self, host: &Host) -> Result<Exported> {
        let (length, buffers) = (host.len(), &host.buffers);
        let content = || self.export(&host.contents[0]);
        let node = |array, contents| plain(array, host.class.name(), host.parameters.clone(), contents);
        let option = |content: Exported, parameters: Parameters| {
            if matches!(content.array.data_type(), DataType::Union(..)) {
                fail!(Type, "Arrow has no optional union, only unions of options");
            }
            Ok(Exported { option: Some((host.class.name(), parameters)), nulls_are_nat: false, ..content })
        };
        match &host.class {
            Class::Empty => Ok(node(Arc::new(NullArray::new(length)), vec![])),
            Class::Numpy { dtype, inner_shape } => {
                let mut items = match dtype.time_unit() {
                    Some(_) => self.times(*dtype, host)?,
                    None => node(numbers(*dtype, &buffers[0])?, vec![]),
                };
                for (entered, &size) in inner_shape.iter().enumerate().rev() {
                    let lists = length * inner_shape[..entered].iter().product::<usize>();
                    items = self.regular(size, lists, items, Parameters::default())?;
                }
                Ok(items)
            }
            Class::Regular { size } if host.parameters.text(Parameters::ARRAY) == Some("bytestring") && *size > 0 => {
                let bytes = ArrayData::builder(DataType::FixedSizeBinary(*size as i32)).len(length);
                Ok(node(built(bytes.add_buffer(shared(&host.contents[0].buffers[0])))?, vec![]))
            }
            Class::Regular { size } if host.parameters.is_text() => {
                let mut offsets = Vec::new();
                reserve(&mut offsets, length + 1)?;
                offsets.extend((0..=length).map(|at| (at * size) as i64));
                self.lists(host, &offsets.into(), content()?)
            }
            Class::Regular { size } => self.regular(*size, length, content()?, host.parameters.clone()),
            Class::ListOffset { index: Storage::U32 } => self.lists(host, &integers(&buffers[0]).into(), content()?),
            Class::ListOffset { .. } => self.lists(host, &buffers[0], content()?),
            Class::List { .. } => {
                let (mut offsets, mut items) = (vec![0], Vec::new());
                let spans = integers(&buffers[0]).into_iter().zip(integers(&buffers[1]));
                reserve(&mut items, spans.clone().map(|(start, stop)| (stop - start) as usize).sum())?;
                for (start, stop) in spans {
                    items.extend(start..stop);
                    offsets.push(items.len() as i64);
                }
                self.lists(host, &offsets.into(), content()?.taken(&items.into())?)
            }
            Class::Indexed { .. } => self.indexed(host, content()?),
            Class::IndexedOption { .. } => {
                let own = &host.parameters;
                let own = if own.is_categorical() { own.without(Parameters::ARRAY) } else { own.clone() };
                option(self.indexed(host, content()?)?, own)
            }
            Class::ByteMasked { valid_when } => {
                let present = buffers[0].bytes().iter().map(|&byte| (byte != 0) == *valid_when).collect();
                option(content()?, host.parameters.clone())?.masked(Some(present))
            }
            Class::BitMasked { valid_when, lsb_order } => {
                let reversed = || Buffer::from_iter(buffers[0].bytes().iter().map(|byte| byte.reverse_bits()));
                let bits = BooleanBuffer::new(if *lsb_order { shared(&buffers[0]) } else { reversed() }, 0, length);
                option(content()?, host.parameters.clone())?
                    .masked(Some(if *valid_when { bits } else { !&bits }.into()))
            }
            Class::Unmasked => option(content()?, host.parameters.clone()),
            Class::Record { names } => {
                let fields = self.contents(host, names.as_deref())?;
                let arrow = DataType::Struct(fields.iter().map(|(name, field)| field.field(name, self)).collect());
                let array = built(ArrayData::builder(arrow).len(length).child_data(data_of(&fields)))?;
                Ok(Exported { is_tuple: Some(names.is_none()), ..node(array, fields) })
            }
            Class::Union { .. } if self == Target::Parquet => {
                Err(error!(Type, "Parquet cannot hold a union").note("help", "Arrow and JSON files can"))
            }
            Class::Union { .. } => {
                // Arrow wants each member's items in order.
                let (mut places, mut index) = (vec![Vec::new(); host.contents.len()], Vec::new());
                for (&tag, at) in buffers[0].bytes().iter().zip(integers(&buffers[1])) {
                    index.push(places[tag as usize].len() as i64);
                    places[tag as usize].push(at);
                }
                let packed = |((name, member), places): ((String, Exported), Vec<i64>)| {
                    Ok((name, member.taken(&places.into())?))
                };
                let members =
                    self.contents(host, None)?.into_iter().zip(places).map(packed).collect::<Result<Vec<_>>>()?;
                let fields = members.iter().map(|(name, member)| member.field(name, self));
                let arrow = DataType::Union((0..=i8::MAX).zip(fields).collect::<UnionFields>(), UnionMode::Dense);
                let union = ArrayData::builder(arrow).len(length).child_data(data_of(&members));
                Ok(node(built(union.buffers(vec![shared(&buffers[0]), narrowed(index)?.into()]))?, members))
            }
        }
    }

    /// NaT becomes null, and for Parquet seconds become milliseconds: other readers would see mere numbers.
    fn times(self, dtype: DType, host: &Host) -> Result<Exported> {
        let zone = if let Some(Origin::TimeZone(zone)) = host.parameters.origin() { Some(zone.clone()) } else { None };
        let (arrow, factor) = match arrow_type(dtype)? {
            DataType::Timestamp(TimeUnit::Second, _) if self == Target::Parquet => {
                (DataType::Timestamp(TimeUnit::Millisecond, zone), 1000)
            }
            DataType::Timestamp(unit, _) => (DataType::Timestamp(unit, zone), 1),
            other => (other, 1),
        };
        let ticks = host.buffers[0].as_slice::<i64>();
        let present = ticks.contains(&NOT_A_TIME).then(|| ticks.iter().map(|&ticks| ticks != NOT_A_TIME).collect());
        let written = |&ticks: &i64| match ticks {
            NOT_A_TIME => Ok(0),
            _ => {
                ticks.checked_mul(factor).ok_or_else(|| error!(Limit, "Parquet cannot hold {ticks} seconds from 1970"))
            }
        };
        let written = || ticks.iter().map(written).collect::<Result<Vec<i64>>>();
        let buffer = match arrow {
            DataType::Date32 => narrowed(written()?)?.into(),
            _ if present.is_some() || factor != 1 => written()?.into(),
            _ => shared(&host.buffers[0]),
        };
        let (nulls_are_nat, in_seconds) = (present.is_some(), factor != 1);
        let array = built(ArrayData::builder(arrow).len(ticks.len()).add_buffer(buffer).nulls(present))?;
        let option = nulls_are_nat.then(|| ("ByteMaskedArray", Parameters::default()));
        Ok(Exported {
            option,
            nulls_are_nat,
            in_seconds,
            ..plain(array, "NumpyArray", host.parameters.clone(), vec![])
        })
    }

    fn contents(self, host: &Host, names: Option<&[String]>) -> Result<Vec<(String, Exported)>> {
        let name = |place: usize| names.map_or_else(|| place.to_string(), |names| names[place].clone());
        host.contents.iter().enumerate().map(|(place, content)| Ok((name(place), self.export(content)?))).collect()
    }

    fn regular(self, size: usize, length: usize, items: Exported, parameters: Parameters) -> Result<Exported> {
        let lists = ArrayData::builder(DataType::FixedSizeList(items.field("item", self), size as i32)).len(length);
        let array = built(lists.add_child_data(items.array.to_data()))?;
        Ok(plain(array, "RegularArray", parameters, vec![("item".into(), items)]))
    }

    fn lists(self, host: &Host, offsets: &HostBuffer, items: Exported) -> Result<Exported> {
        use DataType::{Binary, LargeBinary, LargeList, LargeUtf8, List, Utf8};
        let item = items.field("item", self);
        let [narrow, wide] = match host.parameters.text(Parameters::ARRAY) {
            Some("string") => [Utf8, LargeUtf8],
            Some("bytestring") => [Binary, LargeBinary],
            _ => [List(item.clone()), LargeList(item)],
        };
        let arrow = if offsets.dtype() == Storage::I32 { narrow } else { wide };
        let (lists, data) =
            (ArrayData::builder(arrow).len(host.len()).add_buffer(shared(offsets)), items.array.to_data());
        let (lists, contents) = match host.parameters.is_text() {
            true => (lists.add_buffer(data.buffers()[0].clone()), vec![]),
            false => (lists.add_child_data(data), vec![("item".into(), items)]),
        };
        Ok(plain(built(lists)?, "ListOffsetArray", host.parameters.clone(), contents))
    }

    /// Parquet has dictionaries only of strings.
    fn indexed(self, host: &Host, values: Exported) -> Result<Exported> {
        let index = integers(&host.buffers[0]);
        let present =
            Some(NullBuffer::from_iter(index.iter().map(|&at| at >= 0))).filter(|nulls| nulls.null_count() > 0);
        let index: Vec<i64> = index.into_iter().map(|at| at.max(0)).collect();
        let is_string = values.parameters.is_text() && values.class == "ListOffsetArray";
        if !host.parameters.is_categorical() || self == Target::Parquet && !is_string {
            let own = if host.class.name() == "IndexedArray" { host.parameters.clone() } else { Parameters::default() };
            let own = if own.is_categorical() { own.without(Parameters::ARRAY) } else { own };
            let parameters = values.parameters.overlaid(&own);
            return Exported { parameters, ..values }.taken(&Int64Array::new(index.into(), present));
        }
        let codes = Int32Array::new(narrowed(index)?.into(), present).into_data().into_builder();
        let arrow = DataType::Dictionary(DataType::Int32.into(), values.array.data_type().clone().into());
        let array = built(codes.data_type(arrow).add_child_data(values.array.to_data()))?;
        let parameters = match host.class {
            Class::Indexed { .. } => host.parameters.clone(),
            _ => Parameters::one(Parameters::ARRAY, "categorical"),
        };
        Ok(Exported {
            option: values.option.clone(),
            ..plain(array, "IndexedArray", parameters, vec![("value".into(), values)])
        })
    }
}

fn plain(array: ArrayRef, class: &'static str, parameters: Parameters, contents: Vec<(String, Exported)>) -> Exported {
    Exported {
        array,
        class,
        parameters,
        is_tuple: None,
        option: None,
        contents,
        nulls_are_nat: false,
        in_seconds: false,
    }
}

fn arrow_type(dtype: DType) -> Result<DataType> {
    arrow_of(dtype).ok_or_else(|| error!(Type, "Arrow and Parquet have no type for {dtype}"))
}

fn numbers(dtype: DType, data: &HostBuffer) -> Result<ArrayRef> {
    match arrow_type(dtype)? {
        DataType::Boolean => Ok(Arc::new(BooleanArray::new(data.bytes().iter().map(|&b| b != 0).collect(), None))),
        arrow => built(ArrayData::builder(arrow).len(data.len()).add_buffer(shared(data))),
    }
}

fn integers(buffer: &HostBuffer) -> Vec<i64> {
    match buffer.dtype() {
        Storage::I32 => buffer.as_slice::<i32>().iter().map(|&value| value.into()).collect(),
        Storage::U32 => buffer.as_slice::<u32>().iter().map(|&value| value.into()).collect(),
        _ => buffer.as_slice().to_vec(),
    }
}

fn narrowed(values: Vec<i64>) -> Result<Vec<i32>> {
    let narrow =
        |value| i32::try_from(value).map_err(|_| error!(Limit, "Arrow has only 32 bits for the value {value}"));
    values.into_iter().map(narrow).collect()
}

fn shared(buffer: &HostBuffer) -> Buffer {
    buffer.bytes().clone().into()
}

fn data_of(contents: &[(String, Exported)]) -> Vec<ArrayData> {
    contents.iter().map(|(_, content)| content.array.to_data()).collect()
}

fn built(builder: ArrayDataBuilder) -> Result<ArrayRef> {
    builder.align_buffers(true).build().map(make_array).map_err(refused)
}

fn refused(cause: ArrowError) -> Error {
    error!(Value, "Arrow cannot hold this array: {}", printable(&cause.to_string()))
}
