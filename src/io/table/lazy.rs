//! Reads the columns that hold the buffers a plan asks for, and no others.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Column;
use crate::error::{Error, Result, error};
use crate::io::file::in_file;
use crate::layout::Fetch;
use crate::plan::{HostBuffer, Prefetch};
use crate::types::Storage;

pub(super) struct Reading {
    path: Option<PathBuf>,
    columns: Vec<Column>,
    /// For the key of each node that was merged into another, that other's key.
    merged: FxHashMap<String, String>,
    /// The columns that hold each node's buffers.
    holders: FxHashMap<String, Vec<usize>>,
    /// Each buffer, with the column that gave it first.
    loaded: Mutex<FxHashMap<String, (HostBuffer, usize)>>,
}

impl Reading {
    pub fn new(path: Option<&Path>, columns: Vec<Column>, merged: FxHashMap<String, String>) -> Reading {
        let mut holders: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (number, column) in columns.iter().enumerate() {
            for key in &column.keys {
                holders.entry(merged.get(key).unwrap_or(key).clone()).or_default().push(number);
            }
        }
        Reading { path: path.map(Path::to_owned), columns, merged, holders, loaded: Mutex::default() }
    }

    fn loaded(&self) -> MutexGuard<'_, FxHashMap<String, (HostBuffer, usize)>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Values choose their columns first, so that offsets and masks come with those for nothing.
    fn columns_for(&self, names: &[&str]) -> FxHashSet<usize> {
        let loaded = self.loaded();
        let absent = names.iter().filter(|&&name| !loaded.contains_key(name));
        let mut choices: Vec<_> = absent.filter_map(|name| self.holders.get(name.rsplit_once('-')?.0)).collect();
        choices.sort_by_key(|holders| holders.len());
        let mut chosen = FxHashSet::default();
        for holders in choices {
            if !holders.iter().any(|column| chosen.contains(column)) {
                chosen.extend(holders.iter().copied().min_by_key(|&column| self.columns[column].cost));
            }
        }
        chosen
    }

    /// Keeps a column's buffers only if those that it shares agree with the ones already read.
    fn read(&self, number: usize) -> Result<()> {
        let column = &self.columns[number];
        let buffers = (column.read)().map_err(|error| error.note("column", format!("{:?}", column.name)))?;
        let mut loaded = self.loaded();
        for (key, role, buffer) in buffers {
            match loaded.entry(format!("{}-{role}", self.merged.get(&key).unwrap_or(&key))) {
                Entry::Vacant(entry) => drop(entry.insert((buffer, number))),
                Entry::Occupied(entry) => {
                    let (known, giver) = entry.get();
                    if known.bytes().as_ptr() != buffer.bytes().as_ptr() && *known != buffer {
                        return Err(self.disagreement([*giver, number], role, [known, &buffer]));
                    }
                }
            }
        }
        Ok(())
    }

    fn disagreement(&self, mut columns: [usize; 2], role: &str, [first, second]: [&HostBuffer; 2]) -> Error {
        columns.sort();
        let [one, other] = columns.map(|number| &self.columns[number].name);
        if role != "offsets" {
            return error!(
                Format,
                "columns {one:?} and {other:?} make one record, but are missing in different places"
            );
        }
        let at = first.scalars().zip(second.scalars()).take_while(|(a, b)| a == b).count().saturating_sub(1);
        error!(Format, "columns {one:?} and {other:?} make one list of records, but differ in the length of list {at}")
    }
}

impl Prefetch for Reading {
    fn prefetch(&self, names: &[&str]) -> Result<()> {
        let mut columns = Vec::from_iter(self.columns_for(names));
        columns.sort_unstable();
        let read = |&column: &usize| self.read(column);
        let is_light = columns.len() < 2 || columns.iter().all(|&column| self.columns[column].cost == 0);
        let outcome = if is_light || rayon::current_num_threads() == 1 {
            columns.iter().try_for_each(read)
        } else {
            columns.par_iter().with_max_len(1).map(read).collect::<Vec<_>>().into_iter().collect()
        };
        outcome.map_err(|error| self.path.iter().fold(error, |error, path| in_file(error, path)))
    }
}

impl Fetch for Reading {
    fn fetch(&self, name: &str, _: Storage) -> Result<Bytes> {
        self.prefetch(&[name])?;
        let buffer = self.loaded().get(name).map(|(buffer, _)| buffer.bytes().clone());
        buffer.ok_or_else(|| error!(Format, "no column has the buffer {name:?}"))
    }
}
