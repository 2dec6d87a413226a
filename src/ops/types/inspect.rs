//! Questions about an array's type whose cost does not grow with the number of its fields. None runs anything.

use serde_json::Value;

use crate::array::Array;
use crate::error::Result;
use crate::layout::{Kind, Layout};
use crate::types::Parameters;

/// The parameter that names a type of lists, as [`Parameters::RECORD`] names one of records.
const LIST_NAME: &str = "__list__";

/// What each item of an array is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ItemKind {
    /// There are no items to tell.
    Unknown,
    /// A boolean, a number or a time.
    Number,
    /// A string or a byte string.
    Text,
    /// A list, regular or variable.
    List,
    /// Something that may be missing.
    Option,
    /// A record or a tuple.
    Record,
    /// One of several types.
    Union,
}

impl Array {
    /// What each item is. It runs nothing.
    ///
    /// ```
    /// use gawky::{Array, ItemKind};
    ///
    /// assert_eq!(Array::from_json("[[1], null]")?.item_kind()?, ItemKind::Option);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn item_kind(&self) -> Result<ItemKind> {
        let layout = self.shaped()?.layout;
        Ok(match layout.kind() {
            Kind::Unknown => ItemKind::Unknown,
            Kind::Leaf(_) => ItemKind::Number,
            Kind::List(_) if layout.is_text() => ItemKind::Text,
            Kind::List(_) => ItemKind::List,
            Kind::Option(_) => ItemKind::Option,
            Kind::Record(_) => ItemKind::Record,
            Kind::Union(_) => ItemKind::Union,
        })
    }

    /// Whether [`Array::fields`] has this name. It runs nothing.
    ///
    /// ```
    /// assert!(gawky::Array::from_json(r#"[[{"x": 1}]]"#)?.has_field("x")?);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn has_field(&self, name: &str) -> Result<bool> {
        Ok(has_field(&self.shaped()?.layout, name))
    }

    /// The outermost value of any of these parameters, as JSON text, like Awkward's `purelist_parameters`. It looks no
    /// deeper than the outermost records, and a union has a value only if its members agree. It runs nothing.
    ///
    /// ```
    /// let jets = gawky::Array::from_json(r#"[[{"pt": 40}]]"#)?.with_name("Jet");
    /// assert_eq!(jets.outermost_parameter(&["__record__"])?.as_deref(), Some(r#""Jet""#));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn outermost_parameter(&self, names: &[&str]) -> Result<Option<String>> {
        Ok(outermost_parameter(&self.shaped()?.layout, names).map(Value::to_string))
    }

    /// Whether the outermost records have a name, or anything above them has a `__list__` parameter. Those are the
    /// types that Awkward Array's behaviours attach to. It runs nothing.
    ///
    /// ```
    /// let jets = gawky::Array::from_json(r#"[[{"pt": 40}]]"#)?;
    /// assert!(!jets.has_named_type()? && jets.with_name("Jet").has_named_type()?);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn has_named_type(&self) -> Result<bool> {
        Ok(has_named_type(&self.shaped()?.layout))
    }
}

/// What lies directly below, unless that is the fields of records.
fn outer_contents(layout: &Layout) -> &[Layout] {
    if let Kind::Record(_) = layout.kind() { &[] } else { layout.raw_contents() }
}

fn has_field(layout: &Layout, name: &str) -> bool {
    match (layout.kind(), layout.raw_contents()) {
        (Kind::Record(record), _) => record.place_of(name).is_some_and(|place| record.name(place) == name),
        (_, contents) => !contents.is_empty() && contents.iter().all(|content| has_field(content, name)),
    }
}

fn outermost_parameter<'a>(layout: &'a Layout, names: &[&str]) -> Option<&'a Value> {
    names.iter().find_map(|name| layout.parameters().get(name)).or_else(|| {
        let mut values = outer_contents(layout).iter().map(|content| outermost_parameter(content, names));
        values.next()?.filter(|&first| values.all(|value| value == Some(first)))
    })
}

fn has_named_type(layout: &Layout) -> bool {
    [Parameters::RECORD, LIST_NAME].iter().any(|name| layout.parameters().text(name).is_some())
        || outer_contents(layout).iter().any(has_named_type)
}
