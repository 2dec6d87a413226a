//! Types: what an array holds, apart from how it is stored.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;

use super::names::Names;
use super::{DType, Parameters};

/// The names of a record's fields; `None` for a tuple.
pub(crate) type FieldNames = Option<Names>;

/// The type of an array or of one item. It prints as Awkward Array's type strings do: `3 * var * ?float32`.
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub(crate) kind: TypeKind,
    pub(crate) parameters: Parameters,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TypeKind {
    Unknown,
    Leaf(DType),
    /// Regular if it has a size. A whole array is a regular list.
    List {
        size: Option<usize>,
        item: Box<Type>,
    },
    Option(Box<Type>),
    Record {
        names: FieldNames,
        fields: Vec<Type>,
    },
    Union(Vec<Type>),
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Type {
        Type { kind, parameters: Parameters::default() }
    }
}

impl Type {
    pub(crate) fn is_categorical(&self) -> bool {
        self.parameters.get(Parameters::CATEGORICAL).is_some()
    }

    pub(crate) fn innermost_dtype(&self) -> Option<DType> {
        match &self.kind {
            TypeKind::Leaf(dtype) if self.parameters.unreadable().is_none() => Some(*dtype),
            TypeKind::List { item, .. } | TypeKind::Option(item) if !self.parameters.is_text() => {
                item.innermost_dtype()
            }
            _ => None,
        }
    }

    /// The text inside any `categorical[...]`.
    fn plain_text(&self) -> String {
        let mut parameters = self.parameters.without(Parameters::CATEGORICAL);
        let name = parameters.text(Parameters::RECORD).filter(|name| is_word(name) && !is_keyword(name));
        let name = name.filter(|_| matches!(self.kind, TypeKind::Record { .. })).map(str::to_owned);
        if name.is_some() {
            parameters = parameters.without(Parameters::RECORD);
        }
        let extra = (!parameters.is_empty()).then(|| format!("parameters={}", spaced(&parameters.to_map().into())));
        let listing = |head: &str, parts: Vec<String>| {
            format!("{head}[{}]", parts.into_iter().chain(extra.clone()).collect::<Vec<_>>().join(", "))
        };
        let wrapped = |head: &str, text: String| if extra.is_some() { listing(head, vec![text]) } else { text };

        match (&self.kind, parameters.text(Parameters::ARRAY)) {
            (TypeKind::Unknown, _) => "unknown".into(),
            _ if self.parameters.unreadable().is_some() => "unknown".into(),
            (TypeKind::Leaf(_), Some(text @ ("char" | "byte"))) => text.into(),
            (TypeKind::Leaf(dtype), _) if extra.is_some() => listing(&dtype.to_string(), vec![]),
            (TypeKind::Leaf(dtype), _) => dtype.to_string(),
            (TypeKind::List { size, .. }, Some(text @ ("string" | "bytestring"))) => {
                let name = if text == "string" { "string" } else { "bytes" };
                size.map_or(name.into(), |size| format!("{name}[{size}]"))
            }
            (TypeKind::List { size, item }, _) => {
                wrapped("", format!("{} * {item}", size.map_or("var".into(), |size| size.to_string())))
            }
            (TypeKind::Option(item), _) => {
                let is_list = matches!(item.kind, TypeKind::List { .. }) && !item.parameters.is_text();
                if is_list || extra.is_some() { listing("option", vec![item.to_string()]) } else { format!("?{item}") }
            }
            (TypeKind::Union(members), _) => listing("union", members.iter().map(Type::to_string).collect()),
            (TypeKind::Record { names, fields }, _) => {
                let field = |(place, field): (usize, &Type)| match names {
                    Some(names) => format!("{}: {field}", field_label(&names[place])),
                    None => field.to_string(),
                };
                let parts: Vec<String> = fields.iter().enumerate().map(field).collect();
                match (name, names) {
                    (Some(name), _) => listing(&name, parts),
                    (None, Some(_)) => wrapped("struct", format!("{{{}}}", parts.join(", "))),
                    (None, None) if extra.is_some() => listing("tuple", vec![format!("[{}]", parts.join(", "))]),
                    (None, None) => format!("({})", parts.join(", ")),
                }
            }
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = self.plain_text();
        if self.is_categorical() { write!(f, "categorical[type={text}]") } else { f.write_str(&text) }
    }
}

/// A field's name as types and values print it: bare if it is a word, and otherwise quoted.
pub(crate) fn field_label(name: &str) -> String {
    if is_word(name) { name.into() } else { spaced(&name.into()) }
}

fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_keyword(name: &str) -> bool {
    let reserved = "unknown string bytes option tuple struct union categorical float128 complex256";
    reserved.split(' ').any(|word| word == name) || name.parse::<DType>().is_ok()
}

/// JSON as Awkward's type strings hold it: ASCII, with a space after each comma and colon.
fn spaced(json: &Value) -> String {
    match json {
        Value::Array(items) => format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", ")),
        Value::Object(map) => {
            let entry = |(key, value): (&String, &Value)| format!("{}: {}", spaced(&key[..].into()), spaced(value));
            format!("{{{}}}", map.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        plain => (plain.to_string().encode_utf16())
            .map(|unit| if unit < 127 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") })
            .collect(),
    }
}
