//! Many files, a chunk at a time.

use std::collections::VecDeque;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use gawky_kernels::cancel;

use super::OpenOptions;
use super::chunks::Chunks;
use super::file::{File, in_file, shown};
use super::find::{FoundFile, find};
use super::open::survey;
use super::source::{Input, redacted};
use super::table::Table;
use crate::error::{Call, Error, ErrorKind, Result, error};
use crate::types::TypeKind;
use crate::{Array, Device};

/// Few enough that a chunk's buffers are reused memory, and enough to hide the cost of planning.
const CHUNK_ROWS: usize = 1 << 18;
/// Memory grows with this. Further threads share the columns and the morsels of these chunks.
const MOST_CHUNKS_AT_ONCE: usize = 8;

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
    paths: Vec<PathBuf>,
    options: OpenOptions,
    device: Device,
    chunk_rows: usize,
    merge_types: bool,
    progress: Box<dyn FnMut(&Progress) + 'a>,
    skipped: Option<SkipReport<'a>>,
}

impl fmt::Debug for Dataset<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths = Vec::from_iter(self.paths.iter().map(|path| redacted(path)));
        f.debug_struct("Dataset").field("paths", &paths).field("device", &self.device).finish_non_exhaustive()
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
        Dataset {
            paths: paths.into_iter().map(|path| path.as_ref().into()).collect(),
            options: OpenOptions::new(),
            device: Device::cpu(),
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
        Dataset { device: device.clone(), ..self }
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
        mut merge: impl FnMut(A, T) -> Result<A>,
    ) -> Result<A> {
        let call = Call::here("Dataset::fold");
        let Dataset { paths, options, device, chunk_rows, merge_types, progress: mut report, mut skipped } = self;
        let files = call.blame(files_of(&paths, &options, &mut skipped))?;
        let mut options = options.device(&device);
        // A pipe can be read only once.
        let is_repeatable = |file: &FoundFile| file.path.metadata().map_or(true, |found| found.is_file());
        let is_surveyed = merge_types && files.len() > 1 && options.item_type.is_none();
        if is_surveyed {
            // A bad file is reported, or stops the run, when its turn comes.
            let repeatable = Vec::from_iter(files.iter().filter(|file| is_repeatable(file)).cloned());
            let common = call.blame(survey(call, &repeatable, &options, |_| Ok(())))?;
            options.item_type = Some(common).filter(|common| common.kind != TypeKind::Unknown);
        }
        let work = |table: Table, input: Input, file: &FoundFile| {
            let mut options = options.clone().partition(&file.partition);
            options.item_type.take_if(|_| is_surveyed && !is_repeatable(file));
            each(&table.into_array(call, Some(&input), &options).map_err(|error| in_file(error, &file.path))?)
        };
        let at_once = rayon::current_num_threads().min(MOST_CHUNKS_AT_ONCE);
        let mut source = Source { files: &files, options: &options, chunk_rows, file: 0, open: None };

        rayon::in_place_scope(|scope| {
            let (mut total, mut progress) = (init, Progress::default());
            let (mut pending, mut held) = (VecDeque::new(), Vec::new());
            loop {
                while pending.iter().filter(|(_, event)| matches!(event, Event::Chunk { .. })).count() < at_once
                    && let Some((file, next)) = source.next()
                {
                    let start = |(table, input, fraction): (Table, Input, f64)| {
                        let ((sender, result), rows, file, work) = (mpsc::channel(), table.rows, &files[file], &work);
                        let work = AssertUnwindSafe(move || work(table, input, file));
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

/// A chunk with the share of its file that it completes, or `None` at the file's end.
type Next = Option<Result<(Table, Input, f64)>>;

impl Source<'_> {
    fn next(&mut self) -> Option<(usize, Next)> {
        let (file, path) = (self.file, &self.files.get(self.file)?.path);
        let chunk = self.next_of(path).map_err(|error| in_file(error, path)).transpose();
        if !matches!(chunk, Some(Ok(_))) {
            self.leave(file);
        }
        Some((file, chunk))
    }

    fn next_of(&mut self, path: &Path) -> Result<Option<(Table, Input, f64)>> {
        let (chunks, given) = match &mut self.open {
            Some(open) => open,
            none => none.insert((Chunks::new(File::open(path, self.options)?, self.options, self.chunk_rows)?, 0)),
        };
        let table = chunks.table(*given).transpose()?;
        *given += 1;
        Ok(table.map(|table| (table, chunks.input.clone(), *given as f64 / chunks.len() as f64)))
    }

    fn leave(&mut self, file: usize) {
        if self.file == file {
            (self.file, self.open) = (file + 1, None);
        }
    }
}
