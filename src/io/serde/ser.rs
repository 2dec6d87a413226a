//! From Rust values to a builder's calls.

use serde::ser::{self, Error as _, Serialize, Serializer};

use super::Failure;
use crate::ArrayBuilder;
use crate::io::builder::Number;
use crate::types::DType;

type Done = Result<(), Failure>;

pub(super) struct Writer<'a>(pub &'a mut ArrayBuilder);

/// A list, tuple or record that has begun.
pub(super) struct Compound<'a> {
    builder: &'a mut ArrayBuilder,
    next_index: usize,
    /// Whether it is the one field of a variant's record, which ends with it.
    in_variant: bool,
}

fn outcome(builder: &ArrayBuilder) -> Done {
    builder.failure().map_or(Ok(()), |failure| Err(Failure(failure.clone())))
}

fn compound(builder: &mut ArrayBuilder, in_variant: bool) -> Result<Compound<'_>, Failure> {
    outcome(builder)?;
    Ok(Compound { builder, next_index: 0, in_variant })
}

fn tuple(builder: &mut ArrayBuilder, size: usize, in_variant: bool) -> Result<Compound<'_>, Failure> {
    compound(builder.begin_tuple(size), in_variant)
}

macro_rules! numbers {
    ($($method:ident($native:ty as $wide:ty) => $dtype:ident,)*) => {$(
        fn $method(self, value: $native) -> Done {
            outcome(self.0.number(Number::from(<$wide>::from(value)), DType::$dtype))
        }
    )*};
}

impl<'a> Serializer for Writer<'a> {
    type Ok = ();
    type Error = Failure;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    numbers! {
        serialize_i8(i8 as i64) => Int8,
        serialize_i16(i16 as i64) => Int16,
        serialize_i32(i32 as i64) => Int32,
        serialize_i64(i64 as i64) => Int64,
        serialize_u8(u8 as i64) => UInt8,
        serialize_u16(u16 as i64) => UInt16,
        serialize_u32(u32 as i64) => UInt32,
        serialize_u64(u64 as u64) => UInt64,
        serialize_f32(f32 as f64) => Float32,
        serialize_f64(f64 as f64) => Float64,
    }

    fn serialize_bool(self, value: bool) -> Done {
        outcome(self.0.boolean(value))
    }

    fn serialize_char(self, value: char) -> Done {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Done {
        outcome(self.0.string(value))
    }

    fn serialize_bytes(self, value: &[u8]) -> Done {
        outcome(self.0.bytestring(value))
    }

    fn serialize_none(self) -> Done {
        outcome(self.0.null())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Done {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Done {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Done {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Done {
        let mut record = compound(self.0.begin_record(), false)?;
        record.field(variant, value)?;
        record.close(ArrayBuilder::end_record)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>, Failure> {
        compound(self.0.begin_list(), false)
    }

    fn serialize_tuple(self, size: usize) -> Result<Compound<'a>, Failure> {
        tuple(self.0, size, false)
    }

    fn serialize_tuple_struct(self, _: &str, size: usize) -> Result<Compound<'a>, Failure> {
        tuple(self.0, size, false)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &str, size: usize) -> Result<Compound<'a>, Failure> {
        tuple(self.0.begin_record().field(variant), size, true)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>, Failure> {
        compound(self.0.begin_record(), false)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Compound<'a>, Failure> {
        compound(self.0.begin_record(), false)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Result<Compound<'a>, Failure> {
        compound(self.0.begin_record().field(variant).begin_record(), true)
    }
}

impl Compound<'_> {
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value.serialize(Writer(self.builder))
    }

    fn indexed<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.builder.index(self.next_index);
        self.next_index += 1;
        self.item(value)
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Done {
        self.builder.field(name);
        self.item(value)
    }

    fn close(self, end: fn(&mut ArrayBuilder) -> &mut ArrayBuilder) -> Done {
        let builder = end(self.builder);
        outcome(if self.in_variant { builder.end_record() } else { builder })
    }
}

macro_rules! compounds {
    ($($kind:ident: $method:ident($($name:ident)?) => $push:ident, $end:ident;)*) => {$(
        impl ser::$kind for Compound<'_> {
            type Ok = ();
            type Error = Failure;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Done {
                self.$push($($name,)? value)
            }

            fn end(self) -> Done {
                self.close(ArrayBuilder::$end)
            }
        }
    )*};
}

compounds! {
    SerializeSeq: serialize_element() => item, end_list;
    SerializeTuple: serialize_element() => indexed, end_tuple;
    SerializeTupleStruct: serialize_field() => indexed, end_tuple;
    SerializeTupleVariant: serialize_field() => indexed, end_tuple;
    SerializeStruct: serialize_field(name) => field, end_record;
    SerializeStructVariant: serialize_field(name) => field, end_record;
}

impl ser::SerializeMap for Compound<'_> {
    type Ok = ();
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        match serde_json::to_value(key).map_err(Failure::custom)? {
            serde_json::Value::String(name) => outcome(self.builder.field(&name)),
            key => Err(Failure::custom(format!("a map's keys become the names of fields, and {key} is not a string"))),
        }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.item(value)
    }

    fn end(self) -> Done {
        self.close(ArrayBuilder::end_record)
    }
}
