//! Files, by path and format.

use std::path::Path;

use super::chunks::open_as;
use super::table::Table;
use super::{JsonOptions, json};
use crate::Array;
use crate::error::{Call, Error, Result, error, fail};
use crate::layout::Packing;

/// A kind of file. Parquet, Arrow and ROOT need the crate's features of those names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// `.parquet`, `.parq` or `.pq`.
    Parquet,
    /// The Arrow IPC file format: `.arrow`, `.feather` or `.ipc`.
    Arrow,
    /// The Arrow IPC stream format: `.arrows`.
    ArrowStream,
    /// One list of rows: `.json`.
    Json,
    /// One row on each line: `.jsonl` or `.ndjson`.
    JsonLines,
    /// A ROOT TTree, for reading only: `.root`.
    Root,
}

impl Format {
    /// The format that a path's extension names, in upper or lower case.
    pub(super) fn of(path: &Path) -> Result<Format> {
        Ok(match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "parquet" | "parq" | "pq" => Format::Parquet,
            "arrow" | "feather" | "ipc" => Format::Arrow,
            "arrows" => Format::ArrowStream,
            "json" => Format::Json,
            "jsonl" | "ndjson" => Format::JsonLines,
            "root" => Format::Root,
            _ => {
                return Err(error!(Value, "the file's extension names no format")
                    .note("help", "the extensions are .parquet, .arrow, .arrows, .json, .jsonl and .root"));
            }
        })
    }
}

/// How a file is opened.
///
/// ```no_run
/// let options = gawky::OpenOptions::new().group_by_prefix(true).columns(["Jet.pt", "MET"]);
/// let events = gawky::open_with("events.parquet", &options)?;
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    format: Option<Format>,
    json: JsonOptions,
    #[cfg_attr(not(feature = "root"), allow(dead_code))]
    tree: Option<String>,
    pub(super) columns: Option<Vec<String>>,
    pub(super) group_by_prefix: bool,
}

impl OpenOptions {
    /// Every column, as the file has it.
    pub fn new() -> OpenOptions {
        OpenOptions::default()
    }

    /// The file's format, whatever its extension.
    pub fn format(self, format: Format) -> OpenOptions {
        OpenOptions { format: Some(format), ..self }
    }

    /// Keeps only these fields. A dot goes into a record, through any lists, and `*` stands for any part of a name.
    pub fn columns(self, columns: impl IntoIterator<Item = impl Into<String>>) -> OpenOptions {
        OpenOptions { columns: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// Makes the columns `Jet_pt` and `Jet_eta` one list of records, `Jet`, and `MET_pt` a field of the record `MET`.
    ///
    /// A column whose lists plainly differ from the others' keeps its name. This is done before columns are selected.
    pub fn group_by_prefix(self, group_by_prefix: bool) -> OpenOptions {
        OpenOptions { group_by_prefix, ..self }
    }

    /// The TTree to read from a ROOT file, such as `Events` or `folder/tree`. By default it is the only one, or else `Events`.
    pub fn tree(self, name: &str) -> OpenOptions {
        OpenOptions { tree: Some(name.into()), ..self }
    }

    /// How JSON is read. The file's format decides whether it is line-delimited.
    pub fn json(self, json: JsonOptions) -> OpenOptions {
        OpenOptions { json, ..self }
    }

    /// Groups and selects the columns that another reader has given, as opening their file would have.
    ///
    /// ```
    /// let flat = gawky::Array::from_json(r#"[{"Jet_pt": [30], "Jet_eta": [2]}]"#)?;
    /// let events = gawky::OpenOptions::new().group_by_prefix(true).columns(["Jet.pt"]).arrange(&flat)?;
    /// assert_eq!(events.to_json()?, r#"[{"Jet":[{"pt":30}]}]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn arrange(&self, columns: &Array) -> Result<Array> {
        let call = Call::here("OpenOptions::arrange");
        let arranged = || {
            let table = Table { scalar: columns.is_scalar()?, ..Table::in_memory(&columns.to_host(Packing::Packed)?) };
            table.into_array(call, None, self)
        };
        arranged().map_err(|error| error.during(call))
    }
}

/// Opens a file of the [`Format`] that its extension names.
///
/// A column of a Parquet or ROOT file is read when a result first needs it, so damage to it is an error of that
/// evaluation.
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
    open_as(Call::here("open"), path.as_ref(), options, usize::MAX, 0)
}

pub(super) type Chunks = Box<dyn ExactSizeIterator<Item = Result<Table>>>;

/// A file's rows, in at least one chunk, and where the format allows in chunks of about `rows`. The first
/// `skipped` are left out unread.
#[cfg_attr(not(feature = "arrow"), allow(unused_variables))]
pub(super) fn chunks(path: &Path, options: &OpenOptions, rows: usize, skipped: usize) -> Result<Chunks> {
    let file = std::fs::File::open(path).map_err(io_error)?;
    if file.metadata().map_err(io_error)?.is_dir() {
        fail!(Io, "this is a folder, not a file");
    }
    match options.format.map_or_else(|| Format::of(path), Ok)? {
        format @ (Format::Json | Format::JsonLines) => {
            let options = options.json.clone().line_delimited(format != Format::Json);
            let table = |(host, scalar)| Table { scalar, ..Table::in_memory(&host) };
            let whole = std::iter::once(file).skip(skipped);
            Ok(Box::new(whole.map(move |file| json::read_file(file, &options).map(table))))
        }
        #[cfg(feature = "arrow")]
        Format::Arrow | Format::ArrowStream => super::arrow::ipc::chunks(file, rows, skipped),
        #[cfg(feature = "parquet")]
        Format::Parquet => super::parquet::chunks(file, rows, skipped),
        #[cfg(feature = "root")]
        Format::Root => super::root::chunks(file, options.tree.as_deref(), rows, skipped),
        #[allow(unreachable_patterns)]
        format => Err(left_out(format)),
    }
}

pub(super) fn left_out(format: Format) -> Error {
    error!(Value, "gawky was built without the feature for {format:?} files")
}

pub(super) fn io_error(cause: std::io::Error) -> Error {
    error!(Io, "{cause}")
}

/// Names the file, escaped so that a terminal obeys nothing in the name.
pub(super) fn in_file(error: Error, path: &Path) -> Error {
    if error.has_note("file") { error } else { error.note("file", format!("{path:?}")) }
}

/// The start of a reader's message, which may quote the file, without characters that a terminal would obey.
#[cfg(any(feature = "arrow", feature = "root"))]
pub(super) fn printable(message: &str) -> String {
    message.chars().take(300).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
