//! Reads the columns that hold the buffers a plan asks for, and no others.

use std::collections::hash_map::Entry;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use gawky_cpu::Workers;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Column;
use super::group::Merged;
use crate::error::{Error, ErrorKind, Result, error};
use crate::io::file::in_file;
use crate::io::source::Input;
use crate::layout::Fetch;
use crate::plan::{HostBuffer, Prefetch};
use crate::types::{Form, Storage};

pub(super) struct Reading {
    input: Option<Input>,
    columns: Vec<Column>,
    merged: Merged,
    /// The columns that hold each node's buffers.
    holders: FxHashMap<String, Vec<usize>>,
    /// Each buffer, with the column that gave it first.
    loaded: Mutex<FxHashMap<String, (HostBuffer, usize)>>,
}

impl Reading {
    /// Of columns that were grouped by name, only those that `form` still has may give the group's offsets.
    pub fn new(input: Option<&Input>, form: &Form, mut columns: Vec<Column>, merged: Merged) -> Reading {
        if !merged.unproven.is_empty() {
            let selected = form.nodes().into_iter().map(Form::key);
            let mut left_out: FxHashSet<&String> = merged.unproven.values().collect();
            for member in selected.filter_map(|key| merged.unproven.get(key)) {
                left_out.remove(member);
            }
            columns.retain(|column| !column.keys.iter().any(|key| left_out.contains(key)));
        }
        let mut holders: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (number, column) in columns.iter().enumerate() {
            for key in &column.keys {
                holders.entry(merged.into.get(key).unwrap_or(key).clone()).or_default().push(number);
            }
        }
        Reading { input: input.cloned(), columns, merged, holders, loaded: Mutex::default() }
    }

    fn loaded(&self) -> MutexGuard<'_, FxHashMap<String, (HostBuffer, usize)>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Values choose their columns first, so that offsets and masks come with those for nothing. It is an error if
    /// only columns that have failed hold some buffer.
    fn columns_for(&self, names: &[&str], failed: &FxHashMap<usize, Error>) -> Result<Vec<usize>> {
        let loaded = self.loaded();
        let absent = names.iter().filter(|&&name| !loaded.contains_key(name));
        let mut choices: Vec<_> = absent.filter_map(|name| self.holders.get(name.rsplit_once('-')?.0)).collect();
        choices.sort_by_key(|holders| holders.len());
        let mut chosen = FxHashSet::default();
        for holders in choices {
            if !holders.iter().any(|column| chosen.contains(column)) {
                let sound = holders.iter().copied().filter(|column| !failed.contains_key(column));
                let cheapest = sound.min_by_key(|&column| self.columns[column].cost);
                chosen.insert(cheapest.ok_or_else(|| failed[&holders[0]].clone())?);
            }
        }
        let mut chosen = Vec::from_iter(chosen);
        chosen.sort_unstable();
        Ok(chosen)
    }

    /// A damaged column does not stop another from giving the offsets that they share.
    fn load(&self, names: &[&str]) -> Result<()> {
        let mut failed = FxHashMap::default();
        loop {
            let (columns, before) = (self.columns_for(names, &failed)?, failed.len());
            let remote = self.input.iter().filter(|input| input.is_remote() && !columns.is_empty());
            let ranges = || columns.iter().flat_map(|&column| (self.columns[column].ranges)()).collect();
            let _prefetched = remote.map(|input| input.prefetch(ranges())).next().transpose()?;

            let read = |column: usize| Some((column, self.read(column).err()?));
            let is_light = columns.len() < 2 || columns.iter().all(|&column| self.columns[column].cost == 0);
            let workers = if is_light { Workers::Caller } else { Workers::Global };
            for (column, error) in workers.map(columns, &read).into_iter().flatten() {
                if matches!(error.kind(), ErrorKind::Io | ErrorKind::Memory | ErrorKind::Cancelled) {
                    return Err(error);
                }
                failed.insert(column, error);
            }
            if failed.len() == before {
                return Ok(());
            }
        }
    }

    /// Keeps a column's buffers only if those that it shares agree with the ones already read.
    fn read(&self, number: usize) -> Result<()> {
        let column = &self.columns[number];
        let buffers = (column.read)().map_err(|error| error.in_column(&column.name))?;
        let mut loaded = self.loaded();
        for (key, role, buffer) in buffers {
            match loaded.entry(format!("{}-{role}", self.merged.into.get(&key).unwrap_or(&key))) {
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
        self.load(names).map_err(|error| self.input.iter().fold(error, |error, input| in_file(error, input.path())))
    }

    fn needs_comparison(&self, name: &str) -> Option<String> {
        self.merged.unproven.get(name.rsplit_once('-')?.0).cloned()
    }
}

impl Fetch for Reading {
    fn fetch(&self, name: &str, _: Storage) -> Result<Bytes> {
        self.prefetch(&[name])?;
        let buffer = self.loaded().get(name).map(|(buffer, _)| buffer.bytes().clone());
        buffer.ok_or_else(|| error!(Format, "no column has the buffer {name:?}"))
    }
}
