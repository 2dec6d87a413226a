//! Opening a file, a folder or a glob as one array.

use std::path::Path;
use std::sync::Arc;

use gawky_cpu::Workers;

use super::OpenOptions;
use super::file::{File, Role, in_file};
use super::find::{FoundFile, find};
use super::source::Input;
use super::table::{Reader, unified};
use crate::cancellation;
use crate::error::{Call, Result};
use crate::{Array, Type, concatenate};

/// Opens a file of the [`Format`](crate::Format) that its extension names, or an HTTP URL, or all the files that
/// [`find_files`](crate::find_files) gives for a folder or a glob, end to end and in their [`common_type`].
///
/// A column of a Parquet, Arrow or ROOT file is read when a result first needs it. If it is damaged, or the file has
/// changed since, that evaluation fails.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("hits.jsonl");
/// std::fs::write(&path, "[1, 2]\n[]\n").unwrap();
/// assert_eq!(gawky::open(&path)?.to_json()?, "[[1,2],[]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn open(path: impl AsRef<Path>) -> Result<Array> {
    open_with(path, &OpenOptions::new())
}

/// Like [`open`], with options.
#[track_caller]
pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Array> {
    let (call, path) = (Call::here("open"), path.as_ref());
    let opened = find(path, options).and_then(|files| match &files[..] {
        [only] if only.path == path => Opened::new(path, options, Role::Whole)?.rows(call, 0, options),
        files => call.enter(|call| joined(call, files, options)),
    });
    opened.map_err(|error| in_file(error, path).during(call))
}

/// The names of a ROOT file's TTrees and RNTuples, for [`OpenOptions::tree`]. A file of another format has none.
#[cfg(feature = "root")]
#[track_caller]
pub fn list_trees(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Vec<String>> {
    let (call, path) = (Call::here("list_trees"), path.as_ref());
    let names = File::open(path, options).and_then(|file| match file.format {
        super::Format::Root => super::root::table_names(file.input),
        _ => Ok(Vec::new()),
    });
    names.map_err(|error| in_file(error, path).during(call))
}

/// The type that holds the rows of all these files, once their columns are grouped and selected. It reads their
/// metadata, or all of a JSON file. [`OpenOptions::item_type`] opens each file, or chunk, in that type.
///
/// A field that some files lack is an option, numbers are promoted, and a column with no items takes its type from
/// the other files.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// std::fs::write(folder.path().join("1.json"), r#"[{"hits": []}]"#).unwrap();
/// std::fs::write(folder.path().join("2.json"), r#"[{"hits": [1.5], "run": 7}]"#).unwrap();
/// let options = gawky::OpenOptions::new();
/// let common = gawky::common_type(&gawky::find_files(folder.path(), &options)?, &options)?;
/// assert_eq!(common.to_string(), "{hits: var * float64, run: ?int64}");
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn common_type(files: &[FoundFile], options: &OpenOptions) -> Result<Type> {
    let call = Call::here("common_type");
    call.blame(survey(call, files, options, Err))
}

/// Opens the files a batch at a time, since the metadata of them all may not fit in memory. `on_failure` decides
/// whether a file that does not open is an error.
pub(super) fn survey(
    call: Call,
    files: &[FoundFile],
    options: &OpenOptions,
    on_failure: impl Fn(crate::Error) -> Result<()>,
) -> Result<Type> {
    const BATCH: usize = 64;
    let own_type = |file: &FoundFile| {
        let own = Opened::new(&file.path, options, Role::Part).and_then(|it| it.item_type(call, file, options));
        own.map_err(|error| in_file(error, &file.path))
    };
    let mut types = Vec::new();
    for batch in files.chunks(BATCH) {
        for own in Workers::Global.map(batch.iter().collect(), &own_type) {
            own.map(|own| types.push(own)).or_else(&on_failure)?;
        }
        cancellation::check()?;
        types = vec![unified(types, None)?];
    }
    unified(types, options.columns.as_deref())
}

fn joined(call: Call, files: &[FoundFile], options: &OpenOptions) -> Result<Array> {
    let open = |file: &FoundFile| {
        let opened = Opened::new(&file.path, options, Role::Part);
        let typed = opened.and_then(|opened| Ok((opened.item_type(call, file, options)?, opened)));
        typed.map_err(|error| in_file(error, &file.path))
    };
    let outcomes = Workers::Global.map(files.iter().collect(), &open);
    let (types, opened): (Vec<_>, Vec<_>) = outcomes.into_iter().collect::<Result<_>>()?;
    let common = options.item_type.clone().map_or_else(|| unified(types, options.columns.as_deref()), Ok)?;

    let (mut parts, mut before) = (Vec::new(), 0usize);
    let options = OpenOptions { is_joined: true, ..options.clone().item_type(common) };
    for (file, opened) in files.iter().zip(&opened) {
        let part = opened.rows(call, before, &options.clone().partition(&file.partition));
        parts.push(part.map_err(|error| in_file(error, &file.path))?);
        before = before.saturating_add(opened.reader.rows());
    }
    let whole = if parts.len() == 1 { parts.remove(0) } else { concatenate(parts, 0) };
    whole.check().map(|()| whole)
}

struct Opened {
    input: Input,
    reader: Arc<dyn Reader>,
}

impl Opened {
    fn new(path: &Path, options: &OpenOptions, role: Role) -> Result<Opened> {
        let file = File::open(path, options)?;
        Ok(Opened { reader: file.reader(options, role)?, input: file.input })
    }

    /// Its share of the rows that the options ask for, if `before` rows come before its own.
    fn rows(&self, call: Call, before: usize, options: &OpenOptions) -> Result<Array> {
        let (wanted, count) = (options.rows.clone().unwrap_or(0..usize::MAX), self.reader.rows());
        let own = |row: usize| row.saturating_sub(before).min(count);
        self.reader.clone().table(own(wanted.start)..own(wanted.end))?.into_array(call, Some(&self.input), options)
    }

    /// With every column, since one that is selected may be in other files only.
    fn item_type(&self, call: Call, file: &FoundFile, options: &OpenOptions) -> Result<Type> {
        let all = OpenOptions { columns: None, item_type: None, rows: None, ..options.clone() };
        self.rows(call, 0, &all.partition(&file.partition))?.item_type()
    }
}
