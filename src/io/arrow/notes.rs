//! The metadata in which Awkward Array keeps what Arrow's types lack: tuples, parameters and optional rows.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::error::Result;
use crate::io::table::{Column, Named, Table};
use crate::plan::HostBuffer;
use crate::types::{Class, FieldNames, Form, Parameters};

/// On a schema: the notes of every field, by name, as Parquet files have them.
pub(super) const FIELD_NOTES: &str = "awkward_array_metadata";
/// On a schema: the nodes above the columns.
pub(super) const ROW_NOTES: &str = "ak:parameters";
/// On a record's field: whether it is an option, and not just nullable because the record is.
pub(super) const IS_OPTION: &str = "option_type";
/// On a field of times: its nulls were NaT, which other readers would take for a number.
pub(super) const NULLS_ARE_NAT: &str = "gawky:nulls_are_nat";
/// On a field of Parquet timestamps in milliseconds: they were in seconds, which Parquet lacks.
pub(super) const IN_SECONDS: &str = "gawky:in_seconds";

/// What Awkward Array has noted about one field. Other writers note nothing.
#[derive(Clone, Default)]
pub(in crate::io) struct Notes(Arc<Value>);

impl Notes {
    /// The notes of a schema's columns are its children.
    pub fn of_schema(schema: &Schema) -> Notes {
        let mut by_name = json_at(schema, FIELD_NOTES);
        let take = |field: &Arc<Field>| by_name.get_mut(field.name()).map(Value::take).unwrap_or_default();
        Notes(serde_json::json!({"subfield_metadata": schema.fields().iter().map(take).collect::<Value>()}).into())
    }

    pub fn child(&self, place: usize, field: &Field) -> Notes {
        let own = field.extension_type_metadata().filter(|_| field.extension_type_name() == Some("awkward"));
        let own = own.and_then(|text| serde_json::from_str(text).ok());
        Notes(own.unwrap_or_else(|| self.0["subfield_metadata"][place].clone()).into())
    }

    pub fn is_option(&self, field: &Field) -> bool {
        let denied =
            field.metadata().get(IS_OPTION).is_some_and(|flag| flag == "False") || self.0[IS_OPTION] == "False";
        match field.data_type() {
            DataType::Null => !denied && self.0["is_nonnullable_nulltype"] != true,
            _ => !denied && field.is_nullable() && !nulls_are_nat(field),
        }
    }

    /// The parameters that mark strings and categoricals follow from Arrow's type, and are left out.
    pub fn parameters(&self) -> Parameters {
        let noted = parameters(&self.0["node_parameters"]);
        if noted.is_text() || noted.is_categorical() { noted.without(Parameters::ARRAY) } else { noted }
    }

    pub fn option_parameters(&self) -> Parameters {
        let noted = parameters(&self.0["mask_parameters"]);
        if noted.is_categorical() { noted.without(Parameters::ARRAY) } else { noted }
    }

    /// A name that comes again gains `_1`, `_2` and so on, as in DuckDB.
    pub fn names(&self, fields: &Fields) -> FieldNames {
        let mut taken: FxHashSet<String> = fields.iter().map(|field| field.name().clone()).collect();
        let mut repeats: FxHashMap<&str, usize> = FxHashMap::default();
        let mut distinct = Vec::new();
        for name in fields.iter().map(|field| field.name()) {
            let (count, mut own) = (repeats.entry(name).or_default(), name.clone());
            while *count > 0 && !taken.insert(own.clone()) {
                (own, *count) = (format!("{name}_{count}"), *count + 1);
            }
            *count = (*count).max(1);
            distinct.push(own);
        }
        (self.0["record_is_tuple"] != true).then(|| distinct.into())
    }
}

/// Whether a field of times is nullable only because NaT was written as null.
pub(in crate::io) fn nulls_are_nat(field: &Field) -> bool {
    let is_time = super::dtypes::dtype_of(field.data_type()).is_some_and(|dtype| dtype.time_unit().is_some());
    is_time && field.metadata().contains_key(NULLS_ARE_NAT)
}

#[cfg(feature = "parquet")]
pub(in crate::io) fn is_in_seconds(field: &Field) -> bool {
    matches!(field.data_type(), DataType::Timestamp(arrow_schema::TimeUnit::Millisecond, _))
        && field.metadata().contains_key(IN_SECONDS)
}

fn json_at(schema: &Schema, key: &str) -> Value {
    schema.metadata().get(key).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

fn parameters(json: &Value) -> Parameters {
    json.as_object().cloned().unwrap_or_default().into()
}

/// Turns a record of a schema's columns into the rows that Awkward Array wrote.
pub(in crate::io) fn restore_rows(mut table: Table, schema: &Schema) -> Table {
    if let [only] = &schema.fields()[..]
        && only.name().is_empty()
    {
        return Table { form: table.form.contents.remove(0), ..table };
    }
    let noted = json_at(schema, ROW_NOTES);
    let note = |key: &str| noted.as_array().into_iter().flatten().find_map(|note| note.get(key));
    table.scalar = note("record_is_scalar") == Some(&Value::Bool(true));
    table.form.parameters = note("RecordArray").map(parameters).unwrap_or_default();
    let options = ["IndexedOptionArray", "ByteMaskedArray", "BitMaskedArray", "UnmaskedArray"];
    if let Some(option) = options.into_iter().find_map(note) {
        let optional = note("optiontype_fields").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let is_required = |field: &Arc<Field>| !optional.iter().any(|name| name == field.name());
        make_rows_optional(&mut table, &schema.fields().iter().map(is_required).collect::<Vec<_>>());
        table.form.parameters = parameters(option);
    }
    table
}

/// A row is missing where every field is. A field that is not itself optional tells that alone.
fn make_rows_optional(table: &mut Table, required: &[bool]) {
    const KEY: &str = "rows";
    let fields = &mut table.form.contents;
    let witnesses = required.iter().position(|&required| required).map_or(&fields[..], |place| &fields[place..=place]);
    let mask_of = |field: &Form| {
        let column = table.columns.iter().find(|column| column.keys.iter().any(|key| key == field.key()))?;
        (field.is_option() && field.class != Class::Unmasked).then(|| (field.clone(), column.read.clone()))
    };
    let masks = witnesses.iter().map(mask_of).collect::<Option<Vec<_>>>().filter(|masks| !masks.is_empty());
    let has_spare_option = |field: &Form| field.is_option() && field.unreadable_here().is_none();
    for (field, _) in fields.iter_mut().zip(required).filter(|(field, required)| **required && has_spare_option(field))
    {
        *field = field.contents.remove(0);
    }

    let class = if masks.is_some() { Class::ByteMasked { valid_when: true } } else { Class::Unmasked };
    table.form = Form::node(class, KEY.into(), vec![table.form.clone()]);
    let (Some(masks), rows) = (masks, table.rows) else { return };
    let read = move || -> Result<Vec<Named>> {
        let mut present = Vec::new();
        for (field, read) in &masks {
            let Some((_, _, mask)) = read()?.into_iter().find(|(key, ..)| key == field.key()) else { continue };
            present.resize(rows, false);
            (0..rows).for_each(|row| present[row] |= is_present(&field.class, &mask, row));
        }
        Ok(vec![(KEY.into(), "mask", present.into())])
    };
    table.columns.push(Column::new(KEY.into(), vec![KEY.into()], Arc::new(read)));
}

fn is_present(class: &Class, mask: &HostBuffer, row: usize) -> bool {
    match class {
        Class::BitMasked { .. } => mask.bytes()[row / 8] >> (row % 8) & 1 == 1,
        Class::ByteMasked { .. } => mask.bytes()[row] != 0,
        _ => mask.get(row).as_int() >= 0,
    }
}
