//! The keys of category axes, and finding them among coordinates.

use std::fmt;

use rustc_hash::FxHashSet;

use super::bins::{Bins, Kind, MAX_BINS};
use crate::analysis::search::place_among_strings;
use crate::array::Array;
use crate::error::{Result, fail};
use crate::ops::Axis;
use crate::types::{DType, Family};

/// A string or an integer. It is a category, or stands for an axis of a histogram by its name, label or number.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// A string.
    Text(String),
    /// An integer.
    Integer(i64),
}

impl Key {
    pub(super) fn is_text(&self) -> bool {
        matches!(self, Key::Text(_))
    }

    pub(super) fn integer(&self) -> Option<i64> {
        if let Key::Integer(integer) = self { Some(*integer) } else { None }
    }
}

macro_rules! conversions {
    ($($from:ty: $value:ident => $key:expr;)*) => {
        $(impl From<$from> for Key {
            fn from($value: $from) -> Key {
                $key
            }
        })*
    };
}

conversions! {
    &str: text => Key::Text(text.into());
    String: text => Key::Text(text);
    &String: text => Key::Text(text.clone());
    i32: integer => Key::Integer(integer.into());
    i64: integer => Key::Integer(integer);
    usize: integer => Key::Integer(integer.try_into().unwrap_or(i64::MAX));
    &Key: key => key.clone();
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Text(text) => f.write_str(text),
            Key::Integer(integer) => write!(f, "{integer}"),
        }
    }
}

/// A string is in quotes.
impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Key::Text(text) = self { write!(f, "{text:?}") } else { write!(f, "{self}") }
    }
}

impl Bins {
    /// These categories, and after them any others that they lack.
    pub(super) fn grown(&self, others: &[Key]) -> Bins {
        let own = self.keys().unwrap_or_default();
        let mut seen: FxHashSet<&Key> = own.iter().collect();
        let keys = own.iter().chain(others.iter().filter(|key| seen.insert(key))).cloned().collect();
        self.with_kind(Kind::Categories { keys, grows: true })
    }

    /// The bins once they have grown to hold some coordinates, and those coordinates with slots in place of strings.
    pub(super) fn meeting(self, coordinates: Array) -> Result<(Bins, Array)> {
        let Kind::Categories { grows, .. } = self.kind else { return Ok((self, coordinates)) };
        let is_scalar = coordinates.is_scalar()?;
        let flat = if is_scalar { coordinates.as_one_item() } else { coordinates.clone() }.flatten(Axis::All);
        let items = flat.shaped()?.layout;
        let (is_text, is_unknown) = (items.is_text(), matches!(items.kind(), crate::layout::Kind::Unknown));
        let is_whole = flat.dtype()?.is_some_and(|dtype| dtype.family() <= Family::Integer);
        if is_unknown {
            return Ok((self, coordinates));
        }
        if !is_text && !is_whole || self.keys().unwrap_or_default().iter().any(|key| key.is_text() != is_text) {
            fail!(Type, "categories are all strings or all integers, and these cannot hold {}", items.item_type());
        }
        let bins = if grows { self.grown(&distinct(&flat, is_text, is_scalar)?) } else { self };
        if !is_text {
            return Ok((bins, coordinates));
        }
        let keys: Vec<String> = bins.keys().unwrap_or_default().iter().map(Key::to_string).collect();
        Ok((bins, place_among_strings(&keys, &coordinates)?.0))
    }
}

/// The values of a flat array, sorted, each once.
fn distinct(flat: &Array, is_text: bool, is_one: bool) -> Result<Vec<Key>> {
    let values = match (is_one, is_text) {
        (true, _) => flat.clone(),
        (_, true) => flat.str().to_categorical().categories().sort(0).eval()?,
        _ => flat.unique(0).eval()?,
    };
    if values.len()? > MAX_BINS {
        fail!(Limit, "{} categories are more than the limit of {MAX_BINS}", values.len()?);
    }
    Ok(match flat.dtype()? {
        None => values.to_rows::<String>()?.into_iter().map(Key::Text).collect(),
        Some(DType::Bool) => values.to_vec::<bool>()?.into_iter().map(|flag| Key::Integer(flag.into())).collect(),
        Some(_) => values.to_rows::<i64>()?.into_iter().map(Key::Integer).collect(),
    })
}
