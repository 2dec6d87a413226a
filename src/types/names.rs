//! The names of a record's fields.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

/// Up to this many names are searched one by one.
const FEW: usize = 16;

/// Distinct names in order. It is cheap to clone, and finding one takes constant time.
#[derive(Clone)]
pub(crate) struct Names(Arc<NamesData>);

struct NamesData {
    list: Vec<String>,
    places: OnceLock<FxHashMap<String, usize>>,
}

impl Names {
    pub fn place_of(&self, name: &str) -> Option<usize> {
        if self.len() <= FEW {
            return self.iter().position(|known| known == name);
        }
        self.0.places.get_or_init(|| self.iter().cloned().zip(0..).collect()).get(name).copied()
    }
}

impl Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0.list
    }
}

impl<T: Into<Vec<String>>> From<T> for Names {
    fn from(list: T) -> Names {
        Names(Arc::new(NamesData { list: list.into(), places: OnceLock::new() }))
    }
}

impl FromIterator<String> for Names {
    fn from_iter<I: IntoIterator<Item = String>>(names: I) -> Names {
        Vec::from_iter(names).into()
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Names) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl fmt::Debug for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.list.fmt(f)
    }
}
