//! Many files, a chunk at a time.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use gawky_kernels::cancel;

use super::chunks::Chunks;
use super::file::{File, in_file, shown};
use super::find::{FoundFile, find};
use super::open::survey;
use super::source::Input;
use super::table::Table;
use super::{Chunk, OpenOptions, Sample};
use crate::error::{Call, Error, ErrorKind, Result, error};
use crate::types::TypeKind;
use crate::{Array, Device};

/// Few enough that a chunk's buffers are reused memory, and enough to hide the cost of planning.
const CHUNK_ROWS: usize = 1 << 18;
/// Memory grows with this. Further threads share the columns and the morsels of these chunks.
const MAX_CHUNKS_AT_ONCE: usize = 8;

/// Files that together may be larger than memory.
///
/// Several chunks are in hand at once on rayon's current pool, so that one is read or uploaded while another is
/// computed. Results merge in the order of the rows, so they do not depend on the number of threads.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let paths = ["a.json", "b.json"].map(|name| folder.path().join(name));
/// std::fs::write(&paths[0], "[1, 2]").unwrap();
/// std::fs::write(&paths[1], "[3]").unwrap();
/// let total = gawky::Dataset::new(&paths).fold(0, |chunk| chunk.sum(0).item::<i64>(), |total, sum| Ok(total + sum))?;
/// assert_eq!(total, 6);
/// # Ok::<(), gawky::Error>(())
/// ```
#[must_use]
pub struct Dataset<'a> {
    samples: Vec<Sample>,
    options: OpenOptions,
    devices: Vec<Device>,
    chunk_rows: usize,
    merge_types: bool,
    progress: Box<dyn FnMut(&Progress) + 'a>,
    skipped: Option<SkipReport<'a>>,
}

impl fmt::Debug for Dataset<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dataset")
            .field("samples", &self.samples)
            .field("devices", &self.devices)
            .finish_non_exhaustive()
    }
}

type SkipReport<'a> = Box<dyn FnMut(&Path, &Error) + 'a>;

/// How far a [`Dataset`] has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The rows whose results have been merged.
    pub rows: u64,
    /// An estimate from 0 to 1, which takes the files to be alike in size.
    pub fraction: f64,
}

/// What happens next, in the order of the rows.
enum Event<T> {
    Chunk { rows: usize, fraction: f64, result: Receiver<std::thread::Result<Result<T>>> },
    Failure(Error),
    End,
}

impl<'a> Dataset<'a> {
    /// The rows of these files, in this order, on the CPU. A folder or a glob stands for [its files](crate::find_files).
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Dataset<'a> {
        Dataset::samples([Sample::new("", paths)])
    }

    /// The rows of named groups of files, in this order. Each sample has a common type of its own, so simulation may have
    /// columns that data lacks. [`Dataset::fold_chunks`] tells which sample a chunk is from.
    pub fn samples(samples: impl IntoIterator<Item = Sample>) -> Dataset<'a> {
        Dataset {
            samples: samples.into_iter().collect(),
            options: OpenOptions::new(),
            devices: vec![Device::cpu()],
            chunk_rows: CHUNK_ROWS,
            merge_types: true,
            progress: Box::new(|_| {}),
            skipped: None,
        }
    }

    /// How each file is opened.
    pub fn options(self, options: OpenOptions) -> Self {
        Dataset { options, ..self }
    }

    /// Where each chunk is computed.
    pub fn device(self, device: &Device) -> Self {
        self.devices([device])
    }

    /// Several devices, such as a machine's GPUs, which take the chunks in turn and work at once. Each needs a thread of
    /// the pool to drive it.
    pub fn devices<'d>(self, devices: impl IntoIterator<Item = &'d Device>) -> Self {
        Dataset { devices: devices.into_iter().cloned().collect(), ..self }
    }

    /// About how many rows a chunk has: 262,144 by default. An Arrow batch, a ROOT basket and a JSON file are not divided.
    pub fn chunk_rows(self, rows: usize) -> Self {
        Dataset { chunk_rows: rows.max(1), ..self }
    }

    /// Whether every chunk has the files' [common type](crate::common_type), as it does by default. That takes a first
    /// pass over their metadata. Otherwise a chunk has its own file's type, and a file that lacks a field is a bad one.
    pub fn merge_types(self, merge_types: bool) -> Self {
        Dataset { merge_types, ..self }
    }

    /// Calls `report` after each chunk and each file.
    pub fn progress(self, report: impl FnMut(&Progress) + 'a) -> Self {
        Dataset { progress: Box::new(report), ..self }
    }

    /// Calls `report` for a file that does not open, or whose columns fail when they are read, and leaves out all of
    /// its rows. Without this, such a file stops the run.
    pub fn skip_bad_files(self, report: impl FnMut(&Path, &Error) + 'a) -> Self {
        Dataset { skipped: Some(Box::new(report)), ..self }
    }

    /// Runs `each` on every chunk, and merges the results into `init`. An error names its file.
    ///
    /// `each` should evaluate what it gives, since only its work overlaps: `merge` runs on the calling thread.
    /// Either may stop the run with a failure of its own, through [`Error::other`].
    #[track_caller]
    pub fn fold<A, T: Send>(
        self,
        init: A,
        each: impl Fn(&Array) -> Result<T> + Sync,
        merge: impl FnMut(A, T) -> Result<A>,
    ) -> Result<A> {
        self.fold_chunks(init, |chunk| each(chunk.array()), merge)
    }

    /// Like [`Dataset::fold`], but `each` is also told the chunk's sample, file and rows.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let [a, b] = ["a.json", "b.json"].map(|name| folder.path().join(name));
    /// # [&a, &b].iter().for_each(|path| std::fs::write(path, "[1, 2]").unwrap());
    /// use gawky::{Chunk, Dataset, Sample};
    ///
    /// let samples = [Sample::new("data", [a]).metadata(1.0), Sample::new("top", [b]).metadata(0.25)];
    /// let weighted = |chunk: &Chunk| Ok(chunk.rows().len() as f64 * chunk.metadata::<f64>()?);
    /// assert_eq!(Dataset::samples(samples).fold_chunks(0.0, weighted, |sum, part| Ok(sum + part))?, 2.5);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn fold_chunks<A, T: Send>(
        self,
        init: A,
        each: impl Fn(&Chunk) -> Result<T> + Sync,
        mut merge: impl FnMut(A, T) -> Result<A>,
    ) -> Result<A> {
        let call = Call::here("Dataset::fold");
        let Dataset { samples, options, devices, chunk_rows, merge_types, progress: mut report, mut skipped } = self;
        if devices.is_empty() {
            return Err(error!(Value, "the list of devices is empty").during(call));
        }
        // A pipe can be read only once.
        let is_repeatable = |file: &FoundFile| file.path.metadata().map_or(true, |found| found.is_file());
        let (mut files, mut origins) = (Vec::new(), Vec::new());
        for sample in &samples {
            let found = call.blame(files_of(&sample.paths, &options, &mut skipped))?;
            let mut common = None;
            if merge_types && found.len() > 1 && options.item_type.is_none() {
                // A bad file is reported, or stops the run, when its turn comes.
                let repeatable = Vec::from_iter(found.iter().filter(|file| is_repeatable(file)).cloned());
                let surveyed = call.blame(survey(call, &repeatable, &options, |_| Ok(())))?;
                common = (surveyed.kind != TypeKind::Unknown).then(|| Arc::new(surveyed));
            }
            origins.extend(found.iter().map(|file| (sample, common.clone().filter(|_| is_repeatable(file)))));
            files.extend(found);
        }
        let work = |Part { table, input, rows, .. }: Part, file: usize, device: &Device| {
            let (FoundFile { path, partition }, (sample, common)) = (&files[file], &origins[file]);
            let mut options = options.clone().partition(partition).device(device);
            options.item_type = common.as_deref().cloned().or(options.item_type);
            let array = table.into_array(call, Some(&input), &options).map_err(|error| in_file(error, path))?;
            each(&Chunk { array, sample, file: path, rows })
        };
        let at_once = rayon::current_num_threads().min(MAX_CHUNKS_AT_ONCE).max(devices.len());
        let mut source = Source { files: &files, options: &options, chunk_rows, file: 0, open: None };
        let mut turns = (0..devices.len()).cycle();

        rayon::in_place_scope(|scope| {
            let (mut total, mut progress) = (init, Progress::default());
            let (mut pending, mut held) = (VecDeque::new(), Vec::new());
            loop {
                while pending.iter().filter(|(_, event)| matches!(event, Event::Chunk { .. })).count() < at_once
                    && let Some((file, next)) = source.next()
                {
                    let start = |part: Part| {
                        let ((sender, result), rows, fraction) = (mpsc::channel(), part.table.rows, part.fraction);
                        let (work, device) = (&work, &devices[turns.next().unwrap_or(0)]);
                        let work = AssertUnwindSafe(move || work(part, file, device));
                        let token = cancel::current();
                        let run = move || drop(sender.send(panic::catch_unwind(work)));
                        if at_once == 1 {
                            run()
                        } else {
                            scope.spawn(|_| cancel::enter(token, None, run))
                        }
                        Event::Chunk { rows, fraction, result }
                    };
                    let event = next.map(|chunk| chunk.map_or_else(Event::Failure, start));
                    pending.push_back((file, event.unwrap_or(Event::End)));
                }
                let Some((file, event)) = pending.pop_front() else { return Ok(total) };
                let is_end = matches!(event, Event::End);
                let outcome = match event {
                    Event::Chunk { rows, fraction, result } => {
                        wait(&result).map(|result| held.push((rows, result))).map(|()| fraction)
                    }
                    Event::Failure(error) => Err(error),
                    Event::End => Ok(1.0),
                };
                let path = &files[file].path;
                let fraction = match (outcome, &mut skipped) {
                    (Ok(fraction), _) => fraction,
                    (Err(error), Some(skip)) if is_fault_of(path, &error, merge_types) => {
                        skip(path, &in_file(error, path).during(call));
                        held.clear();
                        pending.retain(|(other, _)| *other != file);
                        source.leave(file);
                        1.0
                    }
                    (Err(error), _) => return Err(in_file(error, path).during(call)),
                };
                // A file that may yet be skipped gives nothing until its end.
                if is_end || skipped.is_none() {
                    for (rows, result) in held.drain(..) {
                        total = merge(total, result)?;
                        progress.rows += rows as u64;
                    }
                }
                progress.fraction = (file as f64 + fraction) / files.len() as f64;
                report(&progress);
            }
        })
    }

    /// Like [`Dataset::fold`], but starts from the first chunk's result. It is an error if no file gives one.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let paths = ["a.json", "b.json"].map(|name| folder.path().join(name));
    /// # paths.iter().for_each(|path| std::fs::write(path, "[[1, 7], []]").unwrap());
    /// let fill = |chunk: &gawky::Array| chunk.histogram(gawky::Bins::regular(1, 0.0, 5.0)).eval();
    /// let counts = gawky::Dataset::new(&paths).reduce(fill, |total, part| (total + part).eval())?;
    /// assert_eq!(counts.to_vec::<i64>()?, [0, 2, 2]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn reduce<T: Send>(
        self,
        each: impl Fn(&Array) -> Result<T> + Sync,
        mut merge: impl FnMut(T, T) -> Result<T>,
    ) -> Result<T> {
        let call = Call::here("Dataset::reduce");
        let total = self.fold(None, each, |total, part| match total {
            Some(total) => merge(total, part).map(Some),
            None => Ok(Some(part)),
        })?;
        total.ok_or_else(|| error!(Value, "no file was read").during(call))
    }
}

fn files_of(paths: &[PathBuf], options: &OpenOptions, skipped: &mut Option<SkipReport>) -> Result<Vec<FoundFile>> {
    let mut files = Vec::new();
    for path in paths {
        match (find(path, options).map_err(|error| in_file(error, path)), &mut *skipped) {
            (Ok(found), _) => files.extend(found),
            (Err(error), Some(skip)) => skip(path, &error),
            (Err(error), None) => return Err(error),
        }
    }
    Ok(files)
}

/// Whatever comes from opening or reading a file names that file, and the caller's own mistakes do not.
fn is_fault_of(path: &Path, error: &Error, merge_types: bool) -> bool {
    match (error.note_text("file"), error.kind()) {
        (_, ErrorKind::Cancelled) => false,
        (Some(file), _) => file == shown(path),
        (None, ErrorKind::Field | ErrorKind::Type | ErrorKind::Axis) => !merge_types,
        (None, kind) => matches!(kind, ErrorKind::Io | ErrorKind::Format),
    }
}

/// One of the pool's own threads works while it waits, since no other may be free.
fn wait<T>(result: &Receiver<std::thread::Result<T>>) -> T {
    let mut patience = Duration::ZERO;
    loop {
        patience = match result.recv_timeout(patience) {
            Ok(outcome) => return outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(RecvTimeoutError::Disconnected) => unreachable!("every chunk sends its outcome"),
            Err(RecvTimeoutError::Timeout) => match rayon::yield_now() {
                Some(rayon::Yield::Executed) => Duration::ZERO,
                Some(rayon::Yield::Idle) => Duration::from_millis(1),
                // A chunk fails by itself once this has cancelled it.
                None => {
                    _ = cancel::check();
                    cancel::POLL_INTERVAL
                }
            },
        };
    }
}

/// Opens the files in turn.
struct Source<'a> {
    files: &'a [FoundFile],
    options: &'a OpenOptions,
    chunk_rows: usize,
    file: usize,
    /// The current file's chunks, and how many it has given.
    open: Option<(Chunks, usize)>,
}

/// A chunk that is yet to be read.
struct Part {
    table: Table,
    input: Input,
    rows: Range<usize>,
    /// The share of its file that it completes.
    fraction: f64,
}

/// `None` at the file's end.
type Next = Option<Result<Part>>;

impl Source<'_> {
    fn next(&mut self) -> Option<(usize, Next)> {
        let (file, path) = (self.file, &self.files.get(self.file)?.path);
        let chunk = self.next_of(path).map_err(|error| in_file(error, path)).transpose();
        if !matches!(chunk, Some(Ok(_))) {
            self.leave(file);
        }
        Some((file, chunk))
    }

    fn next_of(&mut self, path: &Path) -> Result<Option<Part>> {
        let (chunks, given) = match &mut self.open {
            Some(open) => open,
            none => none.insert((Chunks::new(File::open(path, self.options)?, self.options, self.chunk_rows)?, 0)),
        };
        let table = chunks.table(*given).transpose()?;
        let rows = chunks.rows(*given);
        *given += 1;
        let fraction = *given as f64 / chunks.len() as f64;
        Ok(table.zip(rows).map(|(table, rows)| Part { table, input: chunks.input.clone(), rows, fraction }))
    }

    fn leave(&mut self, file: usize) {
        if self.file == file {
            (self.file, self.open) = (file + 1, None);
        }
    }
}
