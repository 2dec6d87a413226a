//! Reading type strings.

use std::str::FromStr;

use serde::de::DeserializeOwned;

use super::{DType, MAX_TYPE_DEPTH, Parameters, Type, TypeKind};
use crate::error::{Error, Result, error, fail};

/// Reads what a type prints as. The length in `3 * var * int64` is read as a regular list.
///
/// ```
/// let hits: gawky::Type = "var*{x: ?float32, label: string}".parse()?;
/// assert_eq!(hits.to_string(), "var * {x: ?float32, label: string}");
/// # Ok::<(), gawky::Error>(())
/// ```
///
/// A type that no array can have, such as `??int64`, is refused, and so is one nested more than 100 deep.
impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Type> {
        let mut parser = Parser { text, rest: text, depth: 0 };
        let parsed = parser.item()?;
        if parser.rest.trim_start().is_empty() { Ok(parsed) } else { Err(parser.expected("the end")) }
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    depth: usize,
}

/// What is between a pair of brackets.
#[derive(Default)]
struct Listing {
    names: Vec<String>,
    items: Vec<Type>,
    parameters: Parameters,
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> Result<Type> {
        if self.depth > MAX_TYPE_DEPTH {
            fail!(Limit, "the type is nested more than {MAX_TYPE_DEPTH} deep");
        }
        self.depth += 1;
        let item = self.unchecked_item()?;
        self.depth -= 1;
        item.check_possible()?;
        Ok(item)
    }

    fn unchecked_item(&mut self) -> Result<Type> {
        if self.eat("?") {
            return Ok(TypeKind::Option(self.item()?.into()).into());
        } else if self.eat("{") {
            return self.listing("}")?.record(true);
        } else if self.eat("(") {
            return self.listing(")")?.record(false);
        } else if self.eat("[") {
            return self.listing("]")?.annotated();
        }
        let start = *self;
        let word = self.word();
        if word == "var" && !self.rest.trim_start().starts_with('[') || word.starts_with(|c: char| c.is_ascii_digit()) {
            let size = if word == "var" { None } else { Some(start.size(word)?) };
            self.expect("*")?;
            return Ok(TypeKind::List { size, item: self.item()?.into() }.into());
        }
        match word {
            "unknown" => Ok(TypeKind::Unknown.into()),
            "char" | "byte" => Ok(marked(TypeKind::Leaf(DType::UInt8), word)),
            "string" => self.text("string", "char"),
            "bytes" => self.text("bytestring", "byte"),
            _ if word.parse::<DType>().is_ok() => self.number(word),
            _ if !word.is_empty() && self.eat("[") => self.bracketed(word),
            _ => Err(start.expected("a type")),
        }
    }

    /// What follows `head[`.
    fn bracketed(&mut self, head: &str) -> Result<Type> {
        match head {
            "categorical" => {
                ["type", "="].into_iter().try_for_each(|token| self.expect(token))?;
                let item = self.listing("]")?.annotated()?;
                Ok(Type { parameters: item.parameters.with(Parameters::CATEGORICAL, true), ..item })
            }
            "option" => {
                let (item, parameters) = self.listing("]")?.only()?;
                Ok(Type { kind: TypeKind::Option(item.into()), parameters })
            }
            "struct" => self.listing("]")?.annotated(),
            "tuple" => {
                self.expect("[")?;
                let tuple = self.listing("]")?.record(false)?;
                self.eat(",");
                Ok(Type { parameters: self.parameters_alone()?, ..tuple })
            }
            "union" => match self.listing("]")? {
                Listing { names, .. } if !names.is_empty() => fail!(Format, "the members of a union have no names"),
                Listing { items, parameters, .. } => Ok(Type { kind: TypeKind::Union(items), parameters }),
            },
            name => {
                let listing = self.listing("]")?;
                let has_names = listing.items.is_empty() || !listing.names.is_empty();
                let record = listing.record(has_names)?;
                Ok(Type { parameters: record.parameters.with(Parameters::RECORD, name), ..record })
            }
        }
    }

    fn number(&mut self, name: &str) -> Result<Type> {
        let mut dtype: DType = name.parse()?;
        let mut ahead = *self;
        if dtype.time_unit().is_some() && ahead.eat("[") {
            let unit = ahead.word();
            if ahead.eat("]") {
                (dtype, *self) = (format!("{name}[{unit}]").parse()?, ahead);
            }
        }
        let parameters = if self.eat("[") { self.parameters_alone()? } else { Parameters::default() };
        Ok(Type { kind: TypeKind::Leaf(dtype), parameters })
    }

    fn text(&mut self, list: &str, item: &str) -> Result<Type> {
        let mut size = None;
        if self.eat("[") {
            let start = *self;
            size = Some(start.size(self.word())?);
            self.expect("]")?;
        }
        Ok(marked(TypeKind::List { size, item: marked(TypeKind::Leaf(DType::UInt8), item).into() }, list))
    }

    /// Types, with or without names, and then any parameters.
    fn listing(&mut self, close: &str) -> Result<Listing> {
        let mut listing = Listing::default();
        while !self.eat(close) {
            if !listing.items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("\",\" or {close:?}")));
            }
            if let Some(parameters) = self.parameters()? {
                self.expect(close)?;
                return Ok(Listing { parameters, ..listing });
            }
            listing.names.extend(self.field_name()?);
            listing.items.push(self.item()?);
        }
        Ok(listing)
    }

    fn field_name(&mut self) -> Result<Option<String>> {
        let mut ahead = *self;
        let name = if ahead.rest.trim_start().starts_with('"') { ahead.json()? } else { ahead.word().to_owned() };
        if ahead.rest.len() == self.rest.trim_start().len() || !ahead.eat(":") {
            return Ok(None);
        }
        *self = ahead;
        Ok(Some(name))
    }

    fn parameters(&mut self) -> Result<Option<Parameters>> {
        let mut ahead = *self;
        if ahead.word() != "parameters" || !ahead.eat("=") {
            return Ok(None);
        }
        *self = ahead;
        Ok(Some(self.json::<serde_json::Map<_, _>>()?.into()))
    }

    fn parameters_alone(&mut self) -> Result<Parameters> {
        let parameters = self.parameters()?.unwrap_or_default();
        self.expect("]").map(|()| parameters)
    }

    fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next().and_then(|value| value.ok()).ok_or_else(|| self.expected("JSON"))?;
        self.rest = &self.rest[values.byte_offset()..];
        Ok(value)
    }

    fn size(self, word: &str) -> Result<usize> {
        word.parse::<i64>().map(|size| size as usize).map_err(|_| self.expected("a size"))
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        self.rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        &rest[..rest.len() - self.rest.len()]
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("{token:?}"))) }
    }

    fn expected(self, what: &str) -> Error {
        let rest = self.rest.trim_start();
        let place = self.text[..self.text.len() - rest.len()].chars().count() + 1;
        let found: String = rest.chars().take(20).collect();
        error!(Format, "expected {what} at character {place} of the type, not {found:?}")
    }
}

impl Listing {
    fn record(self, has_names: bool) -> Result<Type> {
        let distinct = self.names.iter().collect::<rustc_hash::FxHashSet<_>>().len();
        match has_names {
            true if distinct != self.items.len() => fail!(Format, "each field of a record needs a name of its own"),
            false if distinct != 0 => fail!(Format, "the fields of a tuple have no names"),
            _ => {}
        }
        let kind = TypeKind::Record { names: has_names.then(|| self.names.into()), fields: self.items };
        Ok(Type { kind, parameters: self.parameters })
    }

    fn only(self) -> Result<(Type, Parameters)> {
        match <[Type; 1]>::try_from(self.items) {
            Ok([item]) if self.names.is_empty() => Ok((item, self.parameters)),
            _ => fail!(Format, "expected one type between the brackets"),
        }
    }

    /// The one type, with the parameters.
    fn annotated(self) -> Result<Type> {
        let (item, parameters) = self.only()?;
        Ok(Type { parameters: item.parameters.overlaid(&parameters), ..item })
    }
}

fn marked(kind: TypeKind, role: &str) -> Type {
    Type { kind, parameters: Parameters::one(Parameters::ARRAY, role) }
}

impl Type {
    /// Refuses a type whose top node no array can have.
    pub(crate) fn check_possible(&self) -> Result<()> {
        let is_option = |item: &Type| matches!(item.kind, TypeKind::Option(_));
        let is_union = |item: &Type| matches!(item.kind, TypeKind::Union(_));
        match &self.kind {
            TypeKind::Option(item) if is_option(item) => fail!(Type, "an option cannot hold an option"),
            TypeKind::Option(item) if is_union(item) => {
                return Err(error!(Type, "an option cannot hold a union").note("help", "make each member an option"));
            }
            TypeKind::Union(members) if !(2..=128).contains(&members.len()) => {
                fail!(Type, "a union has 2 to 128 members, not {}", members.len())
            }
            TypeKind::Union(members) if members.iter().any(is_union) => fail!(Type, "a union cannot hold a union"),
            TypeKind::Union(members) if members.iter().any(is_option) && !members.iter().all(is_option) => {
                fail!(Type, "either all members of a union are options, or none is")
            }
            _ => {}
        }
        let holds = |role| matches!(&self.kind, TypeKind::List { item, .. } if item.parameters.text(Parameters::ARRAY) == Some(role));
        match self.parameters.text(Parameters::ARRAY) {
            Some("string") if !holds("char") => fail!(Type, "a string must be a list of char"),
            Some("bytestring") if !holds("byte") => fail!(Type, "a byte string must be a list of byte"),
            Some(role @ ("char" | "byte")) if self.kind != TypeKind::Leaf(DType::UInt8) => {
                fail!(Type, "a {role} must be a uint8")
            }
            Some("categorical") => fail!(Type, "only an index into distinct values can be categorical"),
            _ => Ok(()),
        }
    }
}
