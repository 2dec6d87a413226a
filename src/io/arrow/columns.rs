//! A file's columns, some of which may be of a type that cannot be read.

use std::collections::HashMap;

use arrow_schema::{DataType, Field, Schema};

use crate::error::{Error, Result, error};
use crate::io::guard::guarded;

pub(in crate::io) struct Columns {
    /// A column that cannot be read has only its name here.
    pub schema: Schema,
    /// For each column, why it cannot be read.
    pub faults: Vec<Option<Error>>,
}

impl Columns {
    pub fn new(columns: impl Iterator<Item = (String, Result<Field>)>, metadata: HashMap<String, String>) -> Columns {
        let column = |(name, field): (String, Result<Field>)| match field {
            Ok(field) => (field, None),
            Err(fault) => (Field::new(name, DataType::Null, true), Some(fault)),
        };
        let (fields, faults): (Vec<_>, _) = columns.map(column).unzip();
        Columns { schema: Schema::new_with_metadata(fields, metadata), faults }
    }

    pub fn of_ipc(schema: arrow_ipc::Schema) -> Columns {
        let column = |field: arrow_ipc::Field| {
            let unknown = |_| error!(Type, "a column's Arrow type, such as a 128-bit integer, cannot be read");
            (field.name().unwrap_or_default().to_owned(), guarded(|| Ok(Field::from(field))).map_err(unknown))
        };
        let notes = schema.custom_metadata().into_iter().flatten();
        let notes = notes.filter_map(|note| Some((note.key()?.to_owned(), note.value()?.to_owned())));
        Columns::new(schema.fields().into_iter().flatten().map(column), notes.collect())
    }
}
