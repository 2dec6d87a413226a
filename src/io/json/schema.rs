//! JSON of a type that a JSON Schema gives.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor};
use serde_json::Value;

use super::JsonOptions;
use super::read::Key;
use crate::error::{Result, error, fail};
use crate::io::assemble::{Categories, Strings};
use crate::layout::Host;
use crate::types::DType;

/// The values at one place in the schema.
pub(super) struct Column {
    values: Values,
    /// The number of values that are not null.
    present: usize,
    /// If it may be null, each item's place among the values, or -1.
    index: Option<Vec<i64>>,
}

enum Values {
    Nothing,
    Booleans(Vec<bool>),
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Strings(Strings),
    Categories { names: Categories, codes: Vec<i64> },
    Lists { size: Option<usize>, offsets: Vec<i64>, content: Box<Column> },
    Records { names: Vec<String>, places: FxHashMap<String, usize>, fields: Vec<Column> },
}

impl Column {
    pub fn from_schema(text: &str) -> Result<Column> {
        let schema: Value = serde_json::from_str(text).map_err(|cause| error!(Format, "in the schema: {cause}"))?;
        if schema["type"] != "array" && schema["type"] != "object" {
            fail!(Type, "a schema's outermost \"type\" is \"array\" or \"object\", not {}", schema["type"]);
        }
        Column::new(&schema)
    }

    fn new(schema: &Value) -> Result<Column> {
        let listed = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let (nulls, types): (Vec<&Value>, Vec<_>) = listed.iter().partition(|name| **name == "null");
        let lacks = |key: &str| error!(Format, "a schema of type {} needs {key:?}", schema["type"]);
        let values = match types.iter().map(|name| name.as_str()).collect::<Vec<_>>()[..] {
            [] if !nulls.is_empty() => Values::Nothing,
            [Some("boolean")] => Values::Booleans(Vec::new()),
            [Some("integer")] => Values::Integers(Vec::new()),
            [Some("number")] => Values::Reals(Vec::new()),
            [Some("string")] => match schema["enum"].as_array() {
                None => Values::Strings(Strings::default()),
                Some(choices) => {
                    let mut names = Categories::default();
                    for name in choices.iter().filter_map(Value::as_str) {
                        names.code(name.as_bytes());
                    }
                    Values::Categories { names, codes: Vec::new() }
                }
            },
            [Some("array")] => {
                let size = schema["minItems"].as_u64().filter(|_| schema["minItems"] == schema["maxItems"]);
                let content = Column::new(schema.get("items").ok_or_else(|| lacks("items"))?)?.into();
                let size = size.filter(|&size| size <= i32::MAX as u64).map(|size| size as usize);
                Values::Lists { size, offsets: vec![0], content }
            }
            [Some("object")] => {
                let properties = schema["properties"].as_object().ok_or_else(|| lacks("properties"))?;
                Values::Records {
                    names: properties.keys().cloned().collect(),
                    places: properties.keys().cloned().zip(0..).collect(),
                    fields: properties.values().map(Column::new).collect::<Result<_>>()?,
                }
            }
            _ => fail!(Type, "a schema cannot have the \"type\" {}", schema["type"]),
        };
        Ok(Column { values, present: 0, index: (!nulls.is_empty()).then(Vec::new) })
    }

    pub fn reader<'a>(&'a mut self, options: &'a JsonOptions) -> Reader<'a> {
        Reader { column: self, options }
    }

    fn len(&self) -> usize {
        self.index.as_ref().map_or(self.present, Vec::len)
    }

    pub fn finish(self) -> Host {
        let content = match self.values {
            Values::Nothing => Host::empty(),
            Values::Booleans(values) => Host::numbers(DType::Bool, values),
            Values::Integers(values) => Host::numbers(DType::Int64, values),
            Values::Reals(values) => Host::numbers(DType::Float64, values),
            Values::Strings(strings) => strings.finish(true),
            Values::Categories { names, codes } => {
                let code = |place: i64| if place < 0 { -1 } else { codes[place as usize] };
                let optional = self.index.map(|index| index.into_iter().map(code).collect());
                let is_optional = optional.is_some();
                return Host::categorical(optional.unwrap_or(codes), is_optional, names.finish(true));
            }
            Values::Lists { size: Some(size), content, .. } => Host::regular(size, self.present, content.finish()),
            Values::Lists { offsets, content, .. } => Host::lists(offsets, content.finish()),
            Values::Records { names, fields, .. } => {
                Host::records(Some(names.into()), self.present, fields.into_iter().map(Column::finish).collect())
            }
        };
        self.index.into_iter().fold(content, |content, index| Host::optional(index, content))
    }
}

pub(super) struct Reader<'a> {
    column: &'a mut Column,
    options: &'a JsonOptions,
}

impl Reader<'_> {
    /// Counts the value that was just stored.
    fn accept<E>(self) -> Result<(), E> {
        self.column.index.iter_mut().for_each(|index| index.push(self.column.present as i64));
        self.column.present += 1;
        Ok(())
    }

    fn refuse<E: de::Error>(&self, found: Unexpected) -> Result<(), E> {
        Err(E::invalid_type(found, self))
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.column.values {
            Values::Nothing => "null",
            Values::Booleans(_) => "a boolean",
            Values::Integers(_) => "an int64",
            Values::Reals(_) => "a number",
            Values::Strings(_) => "a string",
            Values::Categories { .. } => "a string of the schema's \"enum\"",
            Values::Lists { size: Some(size), .. } => return write!(f, "a list of {size} items"),
            Values::Lists { .. } => "a list",
            Values::Records { .. } => "an object",
        })
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        let Some(index) = &mut self.column.index else { return self.refuse(Unexpected::Unit) };
        index.push(-1);
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        let Values::Booleans(values) = &mut self.column.values else { return self.refuse(Unexpected::Bool(value)) };
        values.push(value);
        self.accept()
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        match &mut self.column.values {
            Values::Integers(values) => values.push(value),
            Values::Reals(values) => values.push(value as f64),
            _ => return self.refuse(Unexpected::Signed(value)),
        }
        self.accept()
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        match (i64::try_from(value), &self.column.values) {
            (Ok(value), _) => self.visit_i64(value),
            (_, Values::Reals(_)) => self.visit_f64(value as f64),
            _ => self.refuse(Unexpected::Unsigned(value)),
        }
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        let Values::Reals(values) = &mut self.column.values else { return self.refuse(Unexpected::Float(value)) };
        values.push(value);
        self.accept()
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        match (&mut self.column.values, self.options.number_named(text)) {
            (Values::Strings(strings), _) => strings.push(text.as_bytes()),
            (Values::Categories { names, codes }, _) => match names.known_code(text.as_bytes()) {
                Some(code) => codes.push(code),
                None => return self.refuse(Unexpected::Str(text)),
            },
            (Values::Reals(values), Some(number)) => values.push(number),
            _ => return self.refuse(Unexpected::Str(text)),
        }
        self.accept()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Values::Lists { size, offsets, content } = &mut self.column.values else {
            return self.refuse(Unexpected::Seq);
        };
        let start = content.len();
        while items.next_element_seed(content.reader(self.options))?.is_some() {}
        let count = content.len() - start;
        if size.is_some_and(|size| size != count) {
            return Err(de::Error::invalid_length(count, &self));
        }
        offsets.push(content.len() as i64);
        self.accept()
    }

    /// Of a repeated key, the first counts.
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let earlier = self.column.present;
        let Values::Records { names, places, fields } = &mut self.column.values else {
            return self.refuse(Unexpected::Map);
        };
        while let Some(place) = entries.next_key_seed(Key(|name: &str| places.get(name).copied()))? {
            match place.map(|place| &mut fields[place]).filter(|field| field.len() == earlier) {
                Some(field) => entries.next_value_seed(field.reader(self.options))?,
                None => entries.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        for (name, field) in names.iter().zip(fields).filter(|(_, field)| field.len() == earlier) {
            let absent = || de::Error::custom(format!("an object lacks the field {name:?}, which cannot be null"));
            field.index.as_mut().ok_or_else(absent)?.push(-1);
        }
        self.accept()
    }
}
