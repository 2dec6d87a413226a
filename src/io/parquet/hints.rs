//! The Arrow types of a file's columns, from its own schema and from the Arrow schema that many writers add.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, encode_arrow_schema, parquet_to_arrow_schema};
use parquet::basic::{ConvertedType, Repetition};
use parquet::file::metadata::{FileMetaData, KeyValue};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::damaged;
use crate::error::Result;
use crate::io::arrow::Columns;
use crate::io::guard::guarded;

const OLD_LISTS: &str = "the schema has the nested two-level lists of old writers: rewrite the file with pyarrow";

/// A column that cannot be converted does not stop the others.
pub(super) fn columns(file: &FileMetaData) -> Columns {
    let described = file.schema_descr();
    if let Ok(schema) = guarded(|| parquet_to_arrow_schema(described, file.key_value_metadata()).map_err(damaged)) {
        return Columns { faults: vec![None; schema.fields().len()], schema };
    }
    let (stored, hints) = (described.root_schema().get_fields(), hints(file));
    let hints = hints.filter(|hints| hints.faults.len() == stored.len());
    let column = |(place, stored): (usize, &TypePtr)| {
        let field = match &hints {
            Some(hints) if let Some(fault) = &hints.faults[place] => Err(fault.clone()),
            Some(hints) => alone(stored, Some(hints.schema.field(place))).or_else(|_| alone(stored, None)),
            None => alone(stored, None),
        };
        (
            stored.name().to_owned(),
            field.map_err(|error| if has_old_lists(stored) { error.note("help", OLD_LISTS) } else { error }),
        )
    };
    let notes = file.key_value_metadata().into_iter().flatten();
    let notes = notes.filter_map(|note| Some((note.key.clone(), note.value.clone()?)));
    Columns::new(stored.iter().enumerate().map(column), notes.collect())
}

fn alone(stored: &TypePtr, hint: Option<&Field>) -> Result<Field> {
    guarded(|| {
        let root = Type::group_type_builder("schema").with_fields(vec![stored.clone()]).build().map_err(damaged)?;
        let encoded = hint.map(|hint| encode_arrow_schema(&Schema::new(vec![hint.clone()])));
        let notes = encoded.map(|encoded| vec![KeyValue::new(ARROW_SCHEMA_META_KEY.into(), encoded)]);
        let schema = parquet_to_arrow_schema(&SchemaDescriptor::new(root.into()), notes.as_ref()).map_err(damaged)?;
        Ok(schema.field(0).clone())
    })
}

fn hints(file: &FileMetaData) -> Option<Columns> {
    let note = file.key_value_metadata()?.iter().find(|note| note.key == ARROW_SCHEMA_META_KEY)?;
    let bytes = BASE64_STANDARD.decode(note.value.as_ref()?).ok()?;
    let message = if bytes.starts_with(&[0xff; 4]) { bytes.get(8..)? } else { &bytes };
    Some(Columns::of_ipc(arrow_ipc::root_as_message(message).ok()?.header_as_schema()?))
}

/// The time zone of each leaf. The `parquet` crate drops it where the writer changed the unit, as it must for seconds.
pub(super) fn time_zones(file: &FileMetaData) -> Vec<Option<Arc<str>>> {
    fn collect(arrow: &DataType, zones: &mut Vec<Option<Arc<str>>>) {
        use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map};
        match arrow {
            DataType::Struct(fields) => fields.iter().for_each(|field| collect(field.data_type(), zones)),
            List(item) | LargeList(item) | ListView(item) | LargeListView(item) => collect(item.data_type(), zones),
            FixedSizeList(item, _) | Map(item, _) => collect(item.data_type(), zones),
            DataType::Dictionary(_, values) => collect(values, zones),
            DataType::Timestamp(_, zone) => zones.push(zone.clone()),
            _ => zones.push(None),
        }
    }
    let mut zones = Vec::new();
    hints(file).iter().flat_map(|hints| hints.schema.fields()).for_each(|it| collect(it.data_type(), &mut zones));
    if zones.len() == file.schema_descr().num_columns() { zones } else { Vec::new() }
}

/// Whether a list or a map is itself the repeated child of another, with no group between them.
fn has_old_lists(stored: &TypePtr) -> bool {
    let info = stored.get_basic_info();
    let is_repeated = info.has_repetition() && info.repetition() == Repetition::REPEATED;
    let is_list = matches!(info.converted_type(), ConvertedType::LIST | ConvertedType::MAP);
    stored.is_group() && (is_repeated && is_list || stored.get_fields().iter().any(has_old_lists))
}
