//! A map that forgets what has not been used for a while.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Two generations, which approximate least-recently-used eviction in constant time: when the young one is full the
/// old one goes, and an entry that is used moves to the young one.
pub(crate) struct Recent<K, V> {
    young: FxHashMap<K, (V, usize)>,
    old: FxHashMap<K, (V, usize)>,
    /// Of the young generation.
    weight: usize,
    capacity: usize,
}

impl<K: Copy + Eq + Hash, V: Clone> Recent<K, V> {
    /// It remembers at least the last `capacity` of weight, and at most twice that.
    pub fn new(capacity: usize) -> Recent<K, V> {
        Recent { young: FxHashMap::default(), old: FxHashMap::default(), weight: 0, capacity }
    }

    pub fn get(&mut self, key: K) -> Option<V> {
        if let Some((value, _)) = self.young.get(&key) {
            return Some(value.clone());
        }
        let (value, weight) = self.old.remove(&key)?;
        self.insert(key, value.clone(), weight);
        Some(value)
    }

    pub fn insert(&mut self, key: K, value: V, weight: usize) {
        if self.weight >= self.capacity {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.weight = 0;
        }
        if self.young.insert(key, (value, weight)).is_none() {
            self.weight += weight;
        }
    }
}
