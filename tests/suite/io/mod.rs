//! Text, builders, files and datasets.

#[cfg(feature = "arrow")]
mod arrow;
mod builders;
mod containers;
#[cfg(feature = "parquet")]
mod damage;
#[cfg(feature = "parquet")]
mod dataset;
#[cfg(feature = "parquet")]
mod folders;
#[cfg(all(feature = "http", feature = "parquet"))]
mod http;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "root")]
mod root;
#[cfg(feature = "parquet")]
mod saving;
#[cfg(all(feature = "http", feature = "parquet"))]
mod server;
#[cfg(feature = "parquet")]
mod sources;
#[cfg(feature = "parquet")]
mod stored;

use std::path::PathBuf;

use gawky::{Array, Result};

/// A folder that is removed when dropped.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn save(&self, name: &str, json: &str) -> Result<PathBuf> {
        Array::from_json(json)?.save(self.path(name))?;
        Ok(self.path(name))
    }
}

fn type_and_values(array: &Array) -> Result<(String, String)> {
    Ok((array.array_type()?.to_string(), array.to_json()?))
}

#[track_caller]
fn assert_fails_with<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}
