//! Structural identity.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

/// A 128-bit digest of how a node or domain was made. Equal keys mean equal contents, so comparing keys interns
/// the plan without a table or a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::plan) struct Key(u128);

/// All that has been hashed, for [`Transcript::digest`].
#[derive(Default)]
pub(in crate::plan) struct Transcript(Vec<u8>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.digest().0 as u64
    }
}

impl Transcript {
    pub fn digest(&self) -> Key {
        Key(xxhash_rust::xxh3::xxh3_128(&self.0))
    }
}

impl Key {
    pub fn of(structure: impl Hash) -> Key {
        thread_local! {
            /// Every node that is recorded has a key, so their transcripts share one allocation.
            static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
        }
        let mut transcript = Transcript(SPARE.try_with(Cell::take).unwrap_or_default());
        transcript.0.clear();
        structure.hash(&mut transcript);
        let key = transcript.digest();
        _ = SPARE.try_with(|spare| spare.set(transcript.0));
        key
    }

    pub fn bits(self) -> u128 {
        self.0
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

pub(in crate::plan) use identified_by_key;
