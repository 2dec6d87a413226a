//! Arrays as JSON.

use std::fmt::Write as _;
use std::io::{self, Write};

use serde::ser::{Error as _, Serialize, Serializer};

use super::JsonOptions;
use crate::device::reserve;
use crate::error::{Result, error};
use crate::layout::{Host, Item};
use crate::plan::Scalar;
use crate::types::Storage;

pub(in crate::io) fn write(host: &Host, scalar: bool, options: &JsonOptions, writer: &mut dyn Write) -> Result<()> {
    let mut document = |item: Item| {
        serde_json::to_writer(&mut *writer, &Spelled { item, options })?;
        writer.write_all(if options.line_delimited { b"\n" } else { b"" }).map_err(serde_json::Error::io)
    };
    let written = if scalar || options.line_delimited {
        host.items().try_for_each(document)
    } else {
        document(Item::List(host.items()))
    };
    written.map_err(|cause| match cause.io_error_kind() {
        Some(io::ErrorKind::OutOfMemory) => error!(Memory, "the text needs more memory than the host has free"),
        Some(_) => error!(Io, "{cause}"),
        None => error!(Value, "{cause}"),
    })
}

/// Text in memory, which stops growing before that runs out: a few bytes can declare any number of empty records.
#[derive(Default)]
pub(super) struct Text(pub Vec<u8>);

impl Write for Text {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        reserve(&mut self.0, bytes.len()).map_err(|_| io::ErrorKind::OutOfMemory)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Spelled<'a> {
    item: Item<'a>,
    options: &'a JsonOptions,
}

impl Serialize for Spelled<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let options = self.options;
        let spelled = |item| Spelled { item, options };
        match &self.item {
            Item::Missing => out.serialize_none(),
            Item::Number(number) => self.number(*number, out),
            Item::Complex(real, imaginary) => {
                let names = options.complex_fields.as_ref().map_or(["real", "imag"], |[re, im]| [re, im]);
                let parts = [real, imaginary].map(|part| spelled(Item::Number(*part)));
                out.collect_map(names.into_iter().zip(parts))
            }
            Item::String(bytes) => match str::from_utf8(bytes) {
                Ok(text) => out.serialize_str(text),
                Err(cause) => Err(S::Error::custom(format!("a string is not UTF-8: {cause}"))),
            },
            Item::Bytes(bytes) => {
                let mut digits = String::with_capacity(2 * bytes.len());
                bytes.iter().try_for_each(|byte| write!(digits, "{byte:02x}")).map_err(S::Error::custom)?;
                out.serialize_str(&digits)
            }
            Item::List(items) => out.collect_seq(items.clone().map(spelled)),
            Item::Record(Some(names), fields) => out.collect_map(names.iter().zip(fields.clone().map(spelled))),
            Item::Record(None, fields) if options.tuples_as_lists => out.collect_seq(fields.clone().map(spelled)),
            Item::Record(None, fields) => out.collect_map(fields.clone().map(spelled).enumerate()),
        }
    }
}

impl Spelled<'_> {
    fn number<S: Serializer>(&self, number: Scalar, out: S) -> Result<S::Ok, S::Error> {
        let (place, default) = match number.dtype() {
            Storage::Bool => return out.serialize_bool(number.as_bool()),
            Storage::U64 => return out.serialize_u64(number.as_int() as u64),
            Storage::F16 | Storage::F32 | Storage::F64 => match number.as_float() {
                f64::INFINITY => (1, "Infinity"),
                f64::NEG_INFINITY => (2, "-Infinity"),
                nan if nan.is_nan() => (0, "NaN"),
                finite => return out.serialize_f64(finite),
            },
            _ => return out.serialize_i64(number.as_int() as i64),
        };
        out.serialize_str(self.options.non_finite[place].as_deref().unwrap_or(default))
    }
}
