//! Reading the JSON files of other analysis tools, with errors that name the place.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::error::{Result, error};

/// What is wrong with a value. Its path grows at the front as the fault is handed up.
pub(super) struct Fault {
    path: String,
    message: String,
}

pub(super) type Parsed<T> = std::result::Result<T, Fault>;

/// `refuse!("format", ...)` returns a [`Fault`].
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::analysis::json::Fault::new(format!($($message)+)))
    };
}

pub(super) use refuse;

impl Fault {
    pub fn new(message: impl Into<String>) -> Fault {
        Fault { path: String::new(), message: message.into() }
    }

    /// Adds the name of the thing that it is in, which is easier to find than its number.
    pub fn within(self, name: &str) -> Fault {
        Fault { message: format!("{}, in {name:?}", self.message), ..self }
    }

    fn below(mut self, step: &str) -> Fault {
        self.path.insert_str(0, step);
        self
    }
}

/// Parses a document and reads its top value.
pub(super) fn document<T>(text: &str, read: impl FnOnce(&Value) -> Parsed<T>) -> Result<T> {
    let value = serde_json::from_str(&with_quoted_floats(text)).map_err(|cause| error!(Format, "not JSON: {cause}"))?;
    read(&value).map_err(|Fault { path, message }| match path.trim_start_matches('.') {
        "" => error!(Format, "{message}"),
        path => error!(Format, "at {path}: {message}"),
    })
}

/// Python writes `NaN` and `Infinity` bare, which is not JSON. In quotes, [`number`] reads them.
fn with_quoted_floats(text: &str) -> Cow<'_, str> {
    static STRING_OR_FLOAT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).expect("the pattern is valid"));
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    STRING_OR_FLOAT.replace_all(text, |found: &Captures| match found.get(1) {
        Some(float) => format!("{:?}", float.as_str()),
        None => found[0].to_owned(),
    })
}

fn expected<T>(what: &str, found: &Value) -> Parsed<T> {
    match found {
        Value::Array(_) => refuse!("expected {what}, not a list"),
        Value::Object(_) => refuse!("expected {what}, not an object"),
        Value::String(text) => refuse!("expected {what}, not {:?}", text.chars().take(40).collect::<String>()),
        other => refuse!("expected {what}, not {other}"),
    }
}

/// A member that may be absent or null.
pub(super) fn optional<'a, T>(
    object: &'a Value,
    name: &str,
    read: impl FnOnce(&'a Value) -> Parsed<T>,
) -> Parsed<Option<T>> {
    let Some(members) = object.as_object() else { return expected("an object", object) };
    let member = members.get(name).filter(|member| !member.is_null());
    member.map(read).transpose().map_err(|fault| fault.below(&format!(".{name}")))
}

pub(super) fn member<'a, T>(object: &'a Value, name: &str, read: impl FnOnce(&'a Value) -> Parsed<T>) -> Parsed<T> {
    optional(object, name, read)?.ok_or_else(|| Fault::new(format!("{name:?} is missing")))
}

/// Every member of an object, given its name.
pub(super) fn members<'a, T>(object: &'a Value, mut read: impl FnMut(&str, &'a Value) -> Parsed<T>) -> Parsed<Vec<T>> {
    let Some(members) = object.as_object() else { return expected("an object", object) };
    members.iter().map(|(name, value)| read(name, value).map_err(|fault| fault.below(&format!("[{name:?}]")))).collect()
}

pub(super) fn items<'a, T>(list: &'a Value, mut read: impl FnMut(&'a Value) -> Parsed<T>) -> Parsed<Vec<T>> {
    let Some(items) = list.as_array() else { return expected("a list", list) };
    (0..).zip(items).map(|(at, item)| read(item).map_err(|fault| fault.below(&format!("[{at}]")))).collect()
}

pub(super) fn text(value: &Value) -> Parsed<&str> {
    value.as_str().map_or_else(|| expected("a string", value), Ok)
}

pub(super) fn boolean(value: &Value) -> Parsed<bool> {
    value.as_bool().map_or_else(|| expected("true or false", value), Ok)
}

pub(super) fn integer(value: &Value) -> Parsed<i64> {
    let whole = || value.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 9e15).map(|it| it as i64);
    value.as_i64().or_else(whole).map_or_else(|| expected("an integer", value), Ok)
}

pub(super) fn count(value: &Value) -> Parsed<usize> {
    usize::try_from(integer(value)?).or_else(|_| expected("an integer that is not negative", value))
}

/// One that is not finite is a string, such as `"-inf"`.
pub(super) fn number(value: &Value) -> Parsed<f64> {
    let spelled = || value.as_str()?.parse().ok().filter(|number: &f64| !number.is_finite());
    value.as_f64().or_else(spelled).map_or_else(|| expected("a number", value), Ok)
}

/// The choice that a string names.
pub(super) fn one_of<T: Copy>(value: &Value, choices: &[(&str, T)]) -> Parsed<T> {
    let names = || choices.iter().map(|(name, _)| format!("{name:?}")).collect::<Vec<_>>().join(" or ");
    choices.iter().find(|(name, _)| value == name).map_or_else(|| expected(&names(), value), |(_, choice)| Ok(*choice))
}
