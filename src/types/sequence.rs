//! An immutable list that is cheap both to read as a slice and to change an item of.

use std::sync::OnceLock;

use rpds::VectorSync;

/// Copying this many items costs no more than changing a tree.
const MAX_COPIED: usize = 16;

/// It has its items in a vector, in a persistent tree, or in both. Each is made from the other when it is first needed,
/// so a run of changes shares one tree and is never copied whole.
pub(crate) struct Sequence<T> {
    len: usize,
    flat: OnceLock<Vec<T>>,
    tree: OnceLock<VectorSync<T>>,
}

impl<T: Clone> Sequence<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, place: usize) -> &T {
        self.flat.get().map_or_else(|| &self.tree()[place], |flat| &flat[place])
    }

    pub fn as_slice(&self) -> &[T] {
        self.flat.get_or_init(|| self.tree().iter().cloned().collect())
    }

    /// With an item in place of another, or after the last.
    pub fn with(&self, place: usize, item: T) -> Sequence<T> {
        if self.len < MAX_COPIED {
            let mut flat = self.as_slice().to_vec();
            flat.splice(place..self.len.min(place + 1), [item]);
            return flat.into();
        }
        let mut tree = self.tree().clone();
        if place == self.len {
            tree.push_back_mut(item);
        } else {
            tree.set_mut(place, item);
        }
        Sequence { len: tree.len(), flat: OnceLock::new(), tree: tree.into() }
    }

    fn tree(&self) -> &VectorSync<T> {
        self.tree.get_or_init(|| self.as_slice().iter().cloned().collect())
    }
}

impl<T> From<Vec<T>> for Sequence<T> {
    fn from(flat: Vec<T>) -> Sequence<T> {
        Sequence { len: flat.len(), flat: flat.into(), tree: OnceLock::new() }
    }
}
