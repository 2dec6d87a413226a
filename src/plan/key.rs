//! Structural identity.

use std::hash::{Hash, Hasher};

/// A 128-bit digest of how a node or domain was made. Equal keys mean equal contents, so comparing keys interns
/// the plan without a table or a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(u128);

struct Transcript(Vec<u8>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        Key::digest(self).0 as u64
    }
}

impl Key {
    pub fn of(structure: impl Hash) -> Key {
        let mut transcript = Transcript(Vec::with_capacity(128));
        structure.hash(&mut transcript);
        Key::digest(&transcript)
    }

    fn digest(transcript: &Transcript) -> Key {
        Key(xxhash_rust::xxh3::xxh3_128(&transcript.0))
    }
}

/// Compares and hashes a handle by its `key`.
macro_rules! identified_by_key {
    ($handle:ty) => {
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                self.0.key == other.0.key
            }
        }

        impl Eq for $handle {}

        impl std::hash::Hash for $handle {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.key.hash(state);
            }
        }
    };
}

pub(super) use identified_by_key;
