//! One file's chunks, for work that is spread over threads or processes.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::OpenOptions;
use super::file::{File, Role, in_file};
use super::source::Input;
use super::table::{Reader, Table};
use crate::Array;
use crate::device::require_memory;
use crate::error::{Call, Result, error};

/// How many chunks of about `rows` rows a [`Dataset`](crate::Dataset) would make of a file: at least one. It reads
/// none of the rows.
#[track_caller]
pub fn count_chunks(path: impl AsRef<Path>, options: &OpenOptions, rows: usize) -> Result<usize> {
    let (call, path) = (Call::here("count_chunks"), path.as_ref());
    let count = File::open(path, options).and_then(|file| match file.format.is_json() {
        true => Ok(1),
        false => Ok(Chunks::new(file, options, rows)?.len()),
    });
    count.map_err(|error| in_file(error, path).during(call))
}

/// The rows of each chunk that [`count_chunks`] counts. For that, a JSON file is read.
#[track_caller]
pub fn chunk_ranges(path: impl AsRef<Path>, options: &OpenOptions, rows: usize) -> Result<Vec<Range<usize>>> {
    let (call, path) = (Call::here("chunk_ranges"), path.as_ref());
    let ranges = || {
        let chunks = Chunks::new(File::open(path, options)?, options, rows)?;
        require_memory(chunks.len().saturating_mul(size_of::<Range<usize>>()))?;
        Ok((0..chunks.len()).filter_map(|index| chunks.rows(index)).collect())
    };
    ranges().map_err(|error| in_file(error, path).during(call))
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
    let (call, path) = (Call::here("open_chunk"), path.as_ref());
    let open = || {
        let chunks = Chunks::new(File::open(path, options)?, options, rows)?;
        let table = chunks.table(index).ok_or_else(|| error!(Index, "the file has no chunk {index}"))??;
        table.into_array(call, Some(&chunks.input), options)
    };
    open().map_err(|error| in_file(error, path).during(call))
}

/// A file's rows, in at least one chunk.
pub(super) struct Chunks {
    pub input: Input,
    reader: Arc<dyn Reader>,
    /// Runs of rows, each after the number of chunks up to its end. A run is one chunk, or several equal ones.
    runs: Vec<(usize, Range<usize>)>,
}

impl Chunks {
    pub fn new(file: File, options: &OpenOptions, most: usize) -> Result<Chunks> {
        let (reader, most) = (file.reader(options, Role::Part)?, most.max(1));
        let (wanted, rows) = (options.rows.clone().unwrap_or(0..usize::MAX), reader.rows());
        let mut count = 0usize;
        let counted = |run: Range<usize>| {
            count += if reader.is_divisible() { run.len().div_ceil(most).max(1) } else { 1 };
            (count, run)
        };
        let runs = runs(&reader.bounds(), wanted.start.min(rows)..wanted.end.min(rows), most);
        let runs = runs.into_iter().map(counted).collect();
        Ok(Chunks { input: file.input, reader, runs })
    }

    pub fn len(&self) -> usize {
        self.runs.last().map_or(0, |(count, _)| *count)
    }

    pub fn table(&self, index: usize) -> Option<Result<Table>> {
        Some(self.reader.clone().table(self.rows(index)?))
    }

    pub fn rows(&self, index: usize) -> Option<Range<usize>> {
        let place = self.runs.partition_point(|(count, _)| *count <= index);
        let ((count, run), first) = (self.runs.get(place)?, self.runs[..place].last().map_or(0, |(count, _)| *count));
        let edge =
            |chunk: usize| run.start + (run.len() as u128 * (chunk - first) as u128 / (count - first) as u128) as usize;
        Some(edge(index)..edge(index + 1))
    }
}

/// At least one run, which together make up `rows`. Each has at most `most` rows, or no bound inside it.
fn runs(bounds: &[usize], rows: Range<usize>, most: usize) -> Vec<Range<usize>> {
    let (mut runs, mut run) = (Vec::new(), rows.start..rows.start);
    for stop in bounds.iter().map(|&bound| bound.clamp(rows.start, rows.end)) {
        if stop - run.start > most && !run.is_empty() && run.end < stop {
            runs.push(run.clone());
            run.start = run.end;
        }
        run.end = stop;
    }
    runs.push(run);
    runs
}
