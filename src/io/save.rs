//! Writing files.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::file::{in_file, io_error};
use super::format::is_gzip_name;
use super::{Format, JsonOptions, json};
use crate::Array;
use crate::error::{Call, Result, fail};

/// How a file is written.
#[derive(Clone, Debug)]
#[must_use]
pub struct SaveOptions {
    format: Option<Format>,
    json: JsonOptions,
}

impl Default for SaveOptions {
    fn default() -> SaveOptions {
        SaveOptions { format: None, json: JsonOptions::new().tuples_as_lists(true) }
    }
}

impl SaveOptions {
    /// In the format that the extension names. In JSON, tuples are lists.
    pub fn new() -> SaveOptions {
        SaveOptions::default()
    }

    /// The file's format, whatever its extension.
    pub fn format(self, format: Format) -> SaveOptions {
        SaveOptions { format: Some(format), ..self }
    }

    /// How JSON is written. The file's format decides whether it is line-delimited.
    pub fn json(self, json: JsonOptions) -> SaveOptions {
        SaveOptions { json, ..self }
    }
}

impl Array {
    /// Evaluates it, and writes it in the [`Format`] that the path's extension names.
    ///
    /// The file appears only when it is whole, so a failure leaves an old file of that name as it was. It holds
    /// nothing but the array's items: see [`Array::to_compact`].
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("hits.jsonl");
    /// gawky::Array::from_json("[[1, 2], []]")?.save(&path)?;
    /// assert_eq!(std::fs::read_to_string(&path).unwrap(), "[1,2]\n[]\n");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, &SaveOptions::new())
    }

    /// Like [`Array::save`], with options.
    #[track_caller]
    pub fn save_with(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<()> {
        let (call, path) = (Call::here("save"), path.as_ref());
        let format = options.format.or_else(|| Format::of_name(path));
        let format = call.blame(format.ok_or_else(|| in_file(Format::unknown(), path)))?;
        let (host, scalar) = (call.blame(self.to_compact_host())?, self.is_scalar()?);
        let write = |out: &mut (dyn Write + Send)| match format {
            Format::Json | Format::JsonLines => {
                json::save(&host, scalar, options.json.clone().line_delimited(format != Format::Json), out)
            }
            #[cfg(feature = "arrow")]
            Format::Arrow | Format::ArrowStream => {
                super::arrow::ipc::write(&host, scalar, format != Format::Arrow, out)
            }
            #[cfg(feature = "parquet")]
            Format::Parquet => super::parquet::write(&host, scalar, out),
            Format::Root => fail!(Value, "ROOT files can be read but not written"),
            #[allow(unreachable_patterns)]
            format => Err(format.left_out()),
        };
        // Parquet is compressed inside, and its readers could not take it gzipped.
        let written = replace(path, |out| match is_gzip_name(path) && format != Format::Parquet {
            true => {
                let mut zipped = BufWriter::new(GzEncoder::new(out, Compression::default()));
                write(&mut zipped)?;
                zipped
                    .into_inner()
                    .map_err(|cause| cause.into_error())
                    .and_then(GzEncoder::finish)
                    .map(drop)
                    .map_err(io_error)
            }
            false => write(out),
        });
        call.blame(written.map_err(|error| in_file(error, path)))
    }
}

/// Writes beside the file and renames. The file keeps its permissions, and a link to it stays a link.
pub(super) fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(io_error)?;
    let old = fs::metadata(&target).ok();
    if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
        fail!(Io, "this is not a file that may be replaced");
    }
    // Not `tempfile_in`, whose files only their owner can read.
    let partial = tempfile::Builder::new()
        .prefix(".gawky-")
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path));
    let partial = partial.map_err(io_error)?;
    if let Some(old) = old {
        partial.as_file().set_permissions(old.permissions()).map_err(io_error)?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, partial.as_file());
    write(&mut out)?;
    out.into_inner().map_err(|cause| cause.into_error()).and_then(File::sync_all).map_err(io_error)?;
    partial.persist(&target).map(drop).map_err(|cause| io_error(cause.error))
}
