//! The names of a record's fields.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use rpds::HashTrieMapSync;
use rustc_hash::FxHashMap;

use super::Sequence;

/// Up to this many names are searched one by one.
const FEW: usize = 16;

/// Distinct names in order. It is cheap to clone, and finding one takes constant time.
#[derive(Clone)]
pub(crate) struct Names(Arc<NamesData>);

struct NamesData {
    list: Sequence<String>,
    places: OnceLock<FxHashMap<String, usize>>,
    /// The same, once names are added one by one.
    shared_places: OnceLock<HashTrieMapSync<String, usize>>,
}

impl Names {
    pub fn len(&self) -> usize {
        self.0.list.len()
    }

    pub fn name(&self, place: usize) -> &str {
        self.0.list.get(place)
    }

    pub fn place_of(&self, name: &str) -> Option<usize> {
        match self.0.shared_places.get() {
            Some(places) => places.get(name).copied(),
            None if self.len() <= FEW => self.iter().position(|known| known == name),
            None => self.0.places.get_or_init(|| self.iter().cloned().zip(0..).collect()).get(name).copied(),
        }
    }

    /// With one more name, in logarithmic time.
    pub fn pushed(&self, name: String) -> Names {
        let shared_places = match self.len() {
            ..FEW => OnceLock::new(),
            place => {
                let places = self.0.shared_places.get_or_init(|| self.iter().cloned().zip(0..).collect());
                places.insert(name.clone(), place).into()
            }
        };
        Names(Arc::new(NamesData { list: self.0.list.with(self.len(), name), places: OnceLock::new(), shared_places }))
    }
}

impl Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        self.0.list.as_slice()
    }
}

impl<T: Into<Vec<String>>> From<T> for Names {
    fn from(list: T) -> Names {
        Names(Arc::new(NamesData { list: list.into().into(), places: OnceLock::new(), shared_places: OnceLock::new() }))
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
        (**self).fmt(f)
    }
}
