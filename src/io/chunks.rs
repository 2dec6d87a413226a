//! One file's chunks, for work that is spread over processes.

use std::path::Path;

use super::OpenOptions;
use super::file::{chunks, in_file};
use crate::Array;
use crate::error::{Call, Result, error};

/// How many chunks of about `rows` rows a [`Dataset`](crate::Dataset) would make of a file: at least one. It reads
/// none of the rows.
#[track_caller]
pub fn count_chunks(path: impl AsRef<Path>, options: &OpenOptions, rows: usize) -> Result<usize> {
    let (call, path) = (Call::here("count_chunks"), path.as_ref());
    let count = chunks(path, options, rows.max(1), 0).map(|chunks| chunks.len());
    count.map_err(|error| in_file(error, path).during(call))
}

/// Opens one of the chunks that [`count_chunks`] counts, so that each process can take its own.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("numbers.parquet");
/// gawky::Array::from(vec![1, 2, 3, 4]).save(&path)?;
/// let options = gawky::OpenOptions::new();
/// assert_eq!(gawky::count_chunks(&path, &options, 2)?, 2);
/// assert_eq!(gawky::open_chunk(&path, &options, 2, 1)?.to_json()?, "[3,4]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn open_chunk(path: impl AsRef<Path>, options: &OpenOptions, rows: usize, index: usize) -> Result<Array> {
    open_as(Call::here("open_chunk"), path.as_ref(), options, rows.max(1), index)
}

pub(super) fn open_as(call: Call, path: &Path, options: &OpenOptions, rows: usize, index: usize) -> Result<Array> {
    let open = || {
        let table = chunks(path, options, rows, index)?.next();
        table.ok_or_else(|| error!(Index, "the file has no chunk {index}"))??.into_array(call, Some(path), options)
    };
    open().map_err(|error| in_file(error, path).during(call))
}

/// At least one run of rows from 0 to the last bound. Each has at most `most` rows, or no bound inside it.
#[cfg(any(feature = "parquet", feature = "root"))]
pub(super) fn runs(bounds: &[usize], most: usize) -> Vec<std::ops::Range<usize>> {
    let (mut runs, mut run) = (Vec::new(), 0..0);
    for &stop in bounds {
        if stop - run.start > most && !run.is_empty() && run.end < stop {
            runs.push(run.clone());
            run.start = run.end;
        }
        run.end = stop;
    }
    runs.push(run);
    runs
}
