//! Arrays as JSON.

use std::fmt::Write as _;
use std::io::{self, Write};

use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;

use super::JsonOptions;
use super::non_finite::{AS_NUMBERS, AS_STRINGS, NAMES};
use crate::device::reserve;
use crate::error::{Result, error};
use crate::layout::{Host, Item, NOT_A_TIME};
use crate::plan::Scalar;
use crate::types::{Class, Storage};

pub(super) fn write(host: &Host, scalar: bool, options: &JsonOptions, writer: &mut dyn Write) -> Result<()> {
    let host = &with_nat_missing(host);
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

/// Its count of ticks would pass for a time.
fn with_nat_missing(host: &Host) -> Host {
    match &host.class {
        Class::Numpy { dtype, inner_shape } if dtype.time_unit().is_some() => {
            let ticks = host.buffers[0].as_slice::<i64>();
            let index = (0..).zip(ticks).map(|(at, &ticks)| if ticks == NOT_A_TIME { -1 } else { at });
            if !ticks.contains(&NOT_A_TIME) {
                return host.clone();
            }
            let times = Host::optional(index.collect(), Host::numbers(*dtype, host.buffers[0].clone()));
            inner_shape.iter().enumerate().rfold(times, |items, (entered, &size)| {
                Host::regular(size, host.len() * inner_shape[..entered].iter().product::<usize>(), items)
            })
        }
        _ => Host { contents: host.contents.iter().map(|it| with_nat_missing(it).into()).collect(), ..host.clone() },
    }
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
                Ok(text)
                    if options.escapes_non_finite
                        && let Some(place) = NAMES.iter().position(|&it| it == text) =>
                {
                    verbatim(AS_STRINGS[place], out)
                }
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
        let place = match number.dtype() {
            Storage::Bool => return out.serialize_bool(number.as_bool()),
            Storage::U64 => return out.serialize_u64(number.as_int() as u64),
            Storage::F16 | Storage::F32 | Storage::F64 => match number.as_float() {
                f64::INFINITY => 1,
                f64::NEG_INFINITY => 2,
                nan if nan.is_nan() => 0,
                finite => return out.serialize_f64(finite),
            },
            _ => return out.serialize_i64(number.as_int() as i64),
        };
        match &self.options.non_finite[place] {
            Some(spelling) => out.serialize_str(spelling),
            None if self.options.escapes_non_finite => verbatim(AS_NUMBERS[place], out),
            None => out.serialize_str(NAMES[place]),
        }
    }
}

fn verbatim<S: Serializer>(json: &str, out: S) -> Result<S::Ok, S::Error> {
    serde_json::from_str::<&RawValue>(json).map_err(S::Error::custom)?.serialize(out)
}
