//! JSON of a type that is discovered while reading.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::de::{Deserializer, StrRead, StreamDeserializer};

use super::JsonOptions;
use super::schema::Column;
use crate::ArrayBuilder;
use crate::cancellation;
use crate::device::require_memory;
use crate::error::{Error, ErrorKind, Result, fail};
use crate::layout::Host;
use crate::types::{Class, DType, Parameters};

pub(super) type Parser<'a, 'text> = &'a mut Deserializer<&'a mut StrRead<'text>>;

/// How many documents a text has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Documents {
    One,
    /// Each is a row.
    Lines,
    /// One, or else each is a row.
    Either,
}

impl Documents {
    pub fn of(options: &JsonOptions) -> Documents {
        if options.line_delimited { Documents::Lines } else { Documents::One }
    }
}

/// The items, and whether they stand for a scalar.
pub(super) fn parse(text: &str, options: &JsonOptions, expected: Documents) -> Result<(Host, bool)> {
    let text = text.trim_start_matches('\u{feff}').trim_end_matches([' ', '\t', '\r', '\n']);
    let documents = match &options.schema {
        Some(schema) => {
            // Typed columns take at most eight bytes for a digit and its comma.
            require_memory(text.len().saturating_mul(4))?;
            let mut column = Column::from_schema(schema)?;
            let parsed = each_document(text, expected, |parser| column.reader(options).deserialize(parser));
            parsed.map_err(|cause| located(text, expected, &cause, ErrorKind::Format))?;
            column.finish()
        }
        None => discover(text, options, expected)?,
    };
    let is_one = expected != Documents::Lines && documents.len() == 1;
    let is_list = is_one || options.schema.is_some();
    // The lists of a schema's documents are joined, however many there are.
    let is_list = is_list
        && matches!(documents.class, Class::ListOffset { .. } | Class::Regular { .. })
        && !documents.parameters.is_text();
    let items = if is_list { Arc::unwrap_or_clone(documents.contents[0].clone()) } else { documents };
    let items = match &options.complex_fields {
        Some(fields) => with_complex_numbers(&items, fields)?,
        None => items,
    };
    Ok((items, is_one && !is_list))
}

fn discover(text: &str, options: &JsonOptions, expected: Documents) -> Result<Host> {
    let (mut builder, growth) = (ArrayBuilder::new(), &Growth::default());
    match each_document(text, expected, |parser| {
        Discover { builder: &mut builder, options, growth }.deserialize(parser)
    }) {
        Ok(()) => require_memory(growth.values.get() * size_of::<i64>()).and_then(|()| builder.into_host()),
        Err(_) if let Some(cause) = growth.failure.take() => Err(cause),
        Err(cause) => Err(located(text, expected, &cause, builder.failure().map_or(ErrorKind::Format, Error::kind))),
    }
}

/// A builder aborts the process if it cannot grow, so now and then this makes sure that all its buffers could double.
/// It also asks then whether the work is cancelled.
#[derive(Default)]
struct Growth {
    values: Cell<usize>,
    bytes: Cell<usize>,
    failure: Cell<Option<Error>>,
}

impl Growth {
    const VALUES_BETWEEN_CHECKS: usize = 1 << 16;
    const BYTES_BETWEEN_CHECKS: usize = 1 << 20;

    #[inline]
    fn add_value<E: de::Error>(&self) -> Result<(), E> {
        self.values.update(|values| values + 1);
        if self.values.get().is_multiple_of(Growth::VALUES_BETWEEN_CHECKS) { self.check() } else { Ok(()) }
    }

    #[inline]
    fn add_text<E: de::Error>(&self, text: &str) -> Result<(), E> {
        let before = self.bytes.replace(self.bytes.get() + text.len());
        if before ^ self.bytes.get() >= Growth::BYTES_BETWEEN_CHECKS { self.check() } else { Ok(()) }
    }

    #[cold]
    fn check<E: de::Error>(&self) -> Result<(), E> {
        let room = require_memory(self.values.get() * size_of::<i64>() + self.bytes.get());
        room.and_then(|()| cancellation::check()).map_err(|cause| {
            self.failure.set(Some(cause));
            E::custom("stopped")
        })
    }
}

fn each_document<'text>(
    text: &'text str,
    expected: Documents,
    mut read: impl FnMut(Parser<'_, 'text>) -> serde_json::Result<()>,
) -> serde_json::Result<()> {
    let mut source = StrRead::new(text);
    if expected != Documents::Lines {
        read(&mut Deserializer::new(&mut source))?;
        // What follows on the same line is more likely damage than a row.
        let rest = &text[StreamDeserializer::<_, ()>::new(&mut source).byte_offset()..];
        if expected == Documents::One || !rest.trim_start_matches([' ', '\t']).starts_with(['\r', '\n']) {
            return Deserializer::new(&mut source).end();
        }
    }
    // A stream's own iterator takes no state, and `end` counts all the lines so far each time that it fails.
    loop {
        match text.as_bytes().split_at(StreamDeserializer::<_, ()>::new(&mut source).byte_offset()) {
            (_, []) => return Ok(()),
            // Or `7-1` would be two numbers.
            ([.., last], [next, ..]) if last.is_ascii_alphanumeric() && !next.is_ascii_whitespace() => {
                return Deserializer::new(&mut source).end();
            }
            _ => read(&mut Deserializer::new(&mut source))?,
        }
    }
}

fn located(text: &str, expected: Documents, cause: &serde_json::Error, kind: ErrorKind) -> Error {
    let line = text.lines().nth(cause.line().saturating_sub(1)).unwrap_or_default();
    let near: String = line[line.floor_char_boundary(cause.column().saturating_sub(20))..].chars().take(40).collect();
    let error = Error::new(kind, cause.to_string()).note("near", format!("{near:?}"));
    let found = &line[line.floor_char_boundary(cause.column().saturating_sub(1))..];
    if cause.is_syntax() && (found.starts_with("NaN") || found.starts_with("Infinity")) {
        return error.note("help", "JSON has no NaN or Infinity: write null, or a string that `JsonOptions` names");
    }
    let starts_with_a_document =
        || Deserializer::from_str(text).into_iter::<de::IgnoredAny>().next().is_some_and(|it| it.is_ok());
    if cause.is_syntax() && expected == Documents::One && starts_with_a_document() {
        return error.note("help", "text with one document on each line is JSON Lines: `.jsonl`, or `line_delimited`");
    }
    error
}

struct Discover<'a> {
    builder: &'a mut ArrayBuilder,
    options: &'a JsonOptions,
    growth: &'a Growth,
}

/// Stops the parser at the value that the builder refused, so that the error has its line and column.
#[inline]
fn outcome<E: de::Error>(builder: &ArrayBuilder) -> Result<(), E> {
    builder.failure().map_or(Ok(()), |failure| Err(E::custom(failure)))
}

impl<'de> DeserializeSeed<'de> for Discover<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        self.growth.add_value()?;
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Discover<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        outcome(self.builder.null())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        outcome(self.builder.boolean(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        outcome(self.builder.integer(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        outcome(self.builder.unsigned(value))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        outcome(self.builder.real(value))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.growth.add_text(value)?;
        outcome(match self.options.number_named(value) {
            Some(number) => self.builder.real(number),
            None => self.builder.string(value),
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Discover { builder, options, growth } = self;
        outcome(builder.begin_list())?;
        while items.next_element_seed(Discover { builder, options, growth })?.is_some() {}
        outcome(builder.end_list())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let Discover { builder, options, growth } = self;
        outcome(builder.begin_record())?;
        while fields.next_key_seed(Key(|name: &str| builder.field(name).failure().is_none()))?.is_some() {
            outcome(builder)?;
            fields.next_value_seed(Discover { builder, options, growth })?;
        }
        outcome(builder.end_record())
    }
}

/// Shows an object's key to a function, without copying it.
pub(super) struct Key<F>(pub F);

impl<'de, T, F: FnOnce(&str) -> T> DeserializeSeed<'de> for Key<F> {
    type Value = T;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<T, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> T> Visitor<'_> for Key<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<T, E> {
        Ok(self.0(name))
    }
}

/// Replaces the records that have both fields.
fn with_complex_numbers(node: &Host, fields: &[String; 2]) -> Result<Host> {
    if let Class::Record { names: Some(names) } = &node.class
        && node.parameters.get(Parameters::RECORD).is_none()
        && let [Some(real), Some(imaginary)] =
            fields.each_ref().map(|field| names.iter().position(|name| name == field))
    {
        let parts = [real, imaginary].map(|place| &node.contents[place]);
        if !parts.iter().all(|part| matches!(part.class, Class::Numpy { .. } | Class::Empty)) {
            fail!(Type, "the fields {fields:?} of a complex number must be numbers");
        }
        let pairs = (0..node.len()).flat_map(|at| parts.map(|part| part.buffers[0].get(at).as_float()));
        return Ok(Host::numbers(DType::Complex128, pairs.collect::<Vec<f64>>()));
    }
    let contents = node.contents.iter().map(|content| with_complex_numbers(content, fields).map(Arc::new));
    Ok(Host { contents: contents.collect::<Result<_>>()?, ..node.clone() })
}
