//! From items to Rust values.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};

use super::Failure;
use crate::layout::Item;
use crate::types::Storage;

pub(super) struct Reader<'a>(pub Item<'a>);

impl<'de> IntoDeserializer<'de, Failure> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn text(bytes: &[u8]) -> Result<&str, Failure> {
    str::from_utf8(bytes).map_err(Failure::custom)
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.0 {
            Item::Missing => visitor.visit_unit(),
            Item::Number(number) => match number.dtype() {
                Storage::Bool => visitor.visit_bool(number.as_bool()),
                Storage::F16 | Storage::F32 | Storage::F64 => visitor.visit_f64(number.as_float()),
                Storage::U64 => visitor.visit_u64(number.as_int() as u64),
                _ => visitor.visit_i64(number.as_int() as i64),
            },
            Item::Complex(real, imaginary) => {
                SeqDeserializer::new([real.as_float(), imaginary.as_float()].into_iter()).deserialize_any(visitor)
            }
            Item::String(bytes) => visitor.visit_str(text(bytes)?),
            Item::Bytes(bytes) => visitor.visit_bytes(bytes),
            Item::List(items) => SeqDeserializer::new(items.map(Reader)).deserialize_any(visitor),
            Item::Record(None, fields) => SeqDeserializer::new(fields.map(Reader)).deserialize_any(visitor),
            Item::Record(Some(names), fields) => {
                MapDeserializer::new(names.iter().map(String::as_str).zip(fields.map(Reader))).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        if matches!(self.0, Item::Missing) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.0 {
            Item::Bytes(bytes) => SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    /// Records have the keys of all their neighbours, so a missing field is no entry.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        match self.0 {
            Item::Record(Some(names), fields) => MapDeserializer::new(present(names, fields)).deserialize_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Failure> {
        match self.0 {
            Item::String(name) => visitor.visit_enum(text(name)?.into_deserializer()),
            Item::Record(Some(names), fields) if present(names, fields.clone()).count() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(present(names, fields))))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Failure> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct tuple
        tuple_struct struct identifier
    }
}

fn present<'a>(
    names: &'a [String],
    fields: impl Iterator<Item = Item<'a>>,
) -> impl Iterator<Item = (&'a str, Reader<'a>)> {
    names.iter().map(String::as_str).zip(fields.map(Reader)).filter(|(_, field)| !matches!(field.0, Item::Missing))
}
