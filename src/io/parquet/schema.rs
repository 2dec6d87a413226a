//! From a file's schema to a Form, and to the steps that fill it from each column's levels.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields};
use parquet::basic::Type as Physical;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};

use super::hints::time_zones;
use super::levels::Ancestor;
use super::values::Values;
use crate::error::{Result, error, fail};
use crate::io::arrow::{Columns, Notes, dtype_of, is_in_seconds, nulls_are_nat, zone_of};
use crate::types::{Class, DType, Form, MAX_TYPE_DEPTH, Origin, Parameters, Storage, TimeUnit};

/// One column of the file.
pub(super) struct Leaf {
    pub name: String,
    /// Of every node above and in it.
    pub keys: Vec<String>,
    pub steps: Vec<Ancestor>,
    pub values: Values,
    /// The Form of its values.
    pub form: Form,
    pub bytes: u64,
    /// One for each value, missing item and empty list.
    pub entries: u64,
}

/// `far` numbers the INT96 columns that are read in microseconds.
pub(super) fn describe(columns: &Columns, metadata: &ParquetMetaData, far: &[usize]) -> (Form, BTreeMap<usize, Leaf>) {
    let (described, notes) = (metadata.file_metadata().schema_descr(), Notes::of_schema(&columns.schema));
    let mut walk = Walk { metadata, far, zones: OnceCell::new(), leaves: BTreeMap::new(), next: 0, nodes: 0 };
    let (mut top, mut contents) = (Above::default(), Vec::new());
    let key = walk.key(&mut top);
    for (place, (field, fault)) in columns.schema.fields().iter().zip(&columns.faults).enumerate() {
        let first = walk.next;
        let is_own = |&leaf: &usize| described.get_column_root(leaf).name() == field.name();
        let root = (first < described.num_columns() && is_own(&first)).then(|| described.get_column_root_idx(first));
        let own = (first..described.num_columns()).take_while(|&it| Some(described.get_column_root_idx(it)) == root);
        let (stop, above) = (first + own.count(), Above { names: vec![field.name().clone()], ..top.clone() });
        let form = fault.clone().map_or_else(|| walk.field(field, &notes.child(place, field), above), Err);
        let form = form.and_then(|form| if walk.next == stop { Ok(form) } else { Err(unusual()) });
        contents.push(form.unwrap_or_else(|fault| {
            walk.leaves.split_off(&first);
            Form::unreadable(field.name(), fault)
        }));
        walk.next = stop;
    }
    (Form::node(Class::Record { names: notes.names(columns.schema.fields()) }, key, contents), walk.leaves)
}

struct Walk<'a> {
    metadata: &'a ParquetMetaData,
    far: &'a [usize],
    zones: OnceCell<Vec<Option<Arc<str>>>>,
    leaves: BTreeMap<usize, Leaf>,
    /// The number of the next column.
    next: usize,
    nodes: usize,
}

/// The path to a field.
#[derive(Clone, Default)]
struct Above {
    names: Vec<String>,
    keys: Vec<String>,
    steps: Vec<Ancestor>,
}

impl Above {
    /// Each step has a definition level of its own.
    fn level(&self) -> usize {
        self.steps.len()
    }
}

impl<'a> Walk<'a> {
    fn key(&mut self, above: &mut Above) -> String {
        self.nodes += 1;
        above.keys.push(self.nodes.to_string());
        self.nodes.to_string()
    }

    /// The parts of the next column, which is the first under the field in hand.
    fn chunks(&self) -> impl Iterator<Item = &'a ColumnChunkMetaData> + use<'a> {
        let (groups, number) = (self.metadata.row_groups().iter(), self.next);
        groups.filter(|group| group.num_rows() > 0).filter_map(move |group| group.columns().get(number))
    }

    fn total(&self, measure: fn(&ColumnChunkMetaData) -> i64) -> u64 {
        self.chunks().fold(0, |total, chunk| total.saturating_add(measure(chunk) as u64))
    }

    /// Whether the counts of levels show that nothing is missing from the option below `level`. It then needs no mask.
    /// The count of nulls in the statistics will not do: writers have left it at 0 for columns that have some.
    fn is_full(&self, level: usize) -> bool {
        self.chunks().all(|chunk| chunk.definition_level_histogram().and_then(|counts| counts.get(level)) == Some(0))
    }

    fn field(&mut self, field: &Field, notes: &Notes, mut above: Above) -> Result<Form> {
        if above.keys.len() > 2 * MAX_TYPE_DEPTH {
            fail!(Limit, "the schema is nested more than {MAX_TYPE_DEPTH} deep");
        }
        if !notes.is_option(field) {
            above.steps.extend(field.is_nullable().then_some(if nulls_are_nat(field) {
                Ancestor::Filled
            } else {
                Ancestor::Present
            }));
            return self.content(field, notes, above);
        }
        let key = self.key(&mut above);
        let (class, step) = match field.data_type() {
            DataType::Null => (Class::IndexedOption { index: Storage::I32 }, Ancestor::Null(key.clone())),
            _ if self.is_full(above.level()) => (Class::Unmasked, Ancestor::Present),
            _ => (Class::ByteMasked { valid_when: true }, Ancestor::Mask(key.clone())),
        };
        above.steps.push(step);
        let content = self.content(field, notes, above)?;
        Ok(Form { parameters: notes.option_parameters(), ..Form::node(class, key, vec![content]) })
    }

    fn content(&mut self, field: &Field, notes: &Notes, mut above: Above) -> Result<Form> {
        use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map, Struct};
        let arrow = field.data_type();
        let form = match arrow {
            Struct(fields) => self.record(fields, notes, above)?,
            List(item) | LargeList(item) | ListView(item) | LargeListView(item) | Map(item, _) => {
                let wide = self.total(ColumnChunkMetaData::num_values) > i32::MAX as u64;
                let key = self.key(&mut above);
                above.steps.push(Ancestor::List { key: key.clone(), wide });
                let mut content = self.field(item, &notes.child(0, item), above)?;
                if matches!(arrow, Map(..)) && content.contents.len() == 2 {
                    content.class = Class::Record { names: Some(["key".into(), "value".into()].into()) };
                }
                let index = if wide { Storage::I64 } else { Storage::I32 };
                Form::node(Class::ListOffset { index }, key, vec![content])
            }
            FixedSizeList(item, size) => {
                let (key, size) = (self.key(&mut above), usize::try_from(*size).map_err(|_| unusual())?);
                above.steps.push(Ancestor::Regular(size));
                Form::node(Class::Regular { size }, key, vec![self.field(item, &notes.child(0, item), above)?])
            }
            _ => self.leaf(field, above)?,
        };
        Ok(Form { parameters: form.parameters.overlaid(&notes.parameters()), ..form })
    }

    fn record(&mut self, fields: &Fields, notes: &Notes, mut above: Above) -> Result<Form> {
        let (key, mut contents) = (self.key(&mut above), Vec::new());
        for (place, field) in fields.iter().enumerate() {
            let mut above = above.clone();
            above.names.push(field.name().clone());
            contents.push(self.field(field, &notes.child(place, field), above)?);
        }
        Ok(Form::node(Class::Record { names: notes.names(fields) }, key, contents))
    }

    fn leaf(&mut self, field: &Field, mut above: Above) -> Result<Form> {
        let (name, number) = (above.names.join("."), self.next);
        let lists =
            above.steps.iter().filter(|step| matches!(step, Ancestor::List { .. } | Ancestor::Regular(_))).count();
        let column = (self.metadata.file_metadata().schema_descr().columns().get(number))
            .filter(|column| {
                (column.max_def_level() as usize, column.max_rep_level() as usize) == (above.level(), lists)
            })
            .ok_or_else(unusual)?;
        let times = |base| DType::Datetime64(TimeUnit { step: 1, base });
        let values = match values_of(field.data_type(), column.physical_type(), column.type_length()) {
            _ if column.physical_type() == Physical::INT96 => {
                Values::Numbers(times(if self.far.contains(&number) { "us" } else { "ns" }))
            }
            _ if is_in_seconds(field) => Values::Times { dtype: times("s"), divisor: 1000 },
            Values::Numbers(dtype) if nulls_are_nat(field) => Values::Times { dtype, divisor: 1 },
            values => values,
        };
        let mut form = values.empty().form();
        form.parameters = form.parameters.overlaid(&self.origin(field.data_type()));
        self.rekey(&mut form, &mut above);
        let (bytes, entries) = (ColumnChunkMetaData::uncompressed_size, ColumnChunkMetaData::num_values);
        let (bytes, entries, Above { keys, steps, .. }) = (self.total(bytes), self.total(entries), above);
        self.leaves.insert(number, Leaf { name, keys, steps, values, form: form.clone(), bytes, entries });
        self.next += 1;
        Ok(form)
    }

    fn origin(&self, arrow: &DataType) -> Parameters {
        match arrow {
            DataType::Dictionary(_, values) => self.origin(values),
            DataType::Timestamp(_, Some(zone)) => {
                let zones = self.zones.get_or_init(|| time_zones(self.metadata.file_metadata()));
                zone_of(zones.get(self.next).and_then(Option::as_ref).or(Some(zone)))
            }
            _ if self.far.contains(&self.next) => Parameters::default().with_origin(Origin::FarTimes),
            _ => Parameters::default(),
        }
    }

    fn rekey(&mut self, form: &mut Form, above: &mut Above) {
        form.key = Some(self.key(above));
        form.contents.iter_mut().for_each(|content| self.rekey(content, above));
    }
}

fn values_of(arrow: &DataType, physical: Physical, width: i32) -> Values {
    use DataType::*;
    let is_text = |arrow: &DataType| matches!(arrow, Utf8 | LargeUtf8 | Utf8View);
    match (arrow, physical) {
        (Null, _) => Values::Nothing,
        (Dictionary(_, values), Physical::BYTE_ARRAY) => Values::Categories { utf8: is_text(values) },
        (Dictionary(_, values), _) => values_of(values, physical, width),
        (Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale), _) => {
            Values::Decimals { scale: *scale }
        }
        (_, Physical::BYTE_ARRAY) => Values::Text { utf8: is_text(arrow) },
        (Float16, _) => Values::Numbers(DType::Float16),
        (_, Physical::FIXED_LEN_BYTE_ARRAY) => Values::Bytes(width.max(0) as usize),
        (Date64, Physical::INT32) => values_of(&Date32, physical, width),
        _ => Values::Numbers(dtype_of(arrow).unwrap_or(DType::Int64)),
    }
}

fn unusual() -> crate::Error {
    error!(Format, "the nesting of the column is of an old or unusual kind that cannot be read")
        .note("help", "rewrite the file with pyarrow")
}
