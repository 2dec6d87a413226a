//! Writing files.

use std::path::Path;

use super::file::in_file;
use super::format::is_gzip_name;
use super::partial::Partial;
use super::{Format, JsonOptions, json};
use crate::Array;
use crate::error::{Call, Result, fail};
use crate::layout::Host;

/// How a file's contents are compressed. Parquet takes any, Arrow files take `Lz4` and `Zstd`, and JSON takes `Gzip`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// The default for Arrow files, and for JSON unless its name ends in `.gz`.
    None,
    /// Quick, and the default for Parquet.
    Snappy,
    /// Quick.
    Lz4,
    /// Smaller, and still quick to read.
    Zstd,
    /// Small and slow, but read by everything.
    Gzip,
}

/// How a file is written.
#[derive(Clone, Debug)]
#[must_use]
pub struct SaveOptions {
    format: Option<Format>,
    json: JsonOptions,
    compression: Option<Compression>,
}

impl Default for SaveOptions {
    fn default() -> SaveOptions {
        SaveOptions { format: None, json: JsonOptions::new().tuples_as_lists(true), compression: None }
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

    /// In place of the format's default.
    pub fn compression(self, compression: Compression) -> SaveOptions {
        SaveOptions { compression: Some(compression), ..self }
    }

    pub(super) fn create(&self, path: &Path) -> Result<(Format, Partial)> {
        let format = self.format.or_else(|| Format::of_name(path)).ok_or_else(Format::unknown)?;
        let is_gzipped = match (format, self.compression) {
            (Format::Root, _) => fail!(Value, "ROOT files can be read but not written"),
            // It is compressed inside, and its readers could not take it gzipped.
            (Format::Parquet, _) => false,
            (Format::Json | Format::JsonLines, Some(Compression::Gzip)) => true,
            (Format::Json | Format::JsonLines, Some(other)) if other != Compression::None => {
                fail!(Value, "JSON is compressed by Gzip, not by {other:?}")
            }
            _ => is_gzip_name(path),
        };
        Ok((format, Partial::create(path, is_gzipped)?))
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
        let in_file = |error| in_file(error, path).during(call);
        let (format, out) = options.create(path).map_err(in_file)?;
        let (host, scalar) = (call.blame(self.to_compact_host())?, self.is_scalar()?);
        Encoder::new((&host, scalar), format, options, false, out).and_then(Encoder::finish).map_err(in_file)
    }
}

/// A file of some format that is being written.
pub(super) enum Encoder {
    Json(Box<json::FileWriter>),
    #[cfg(feature = "arrow")]
    Batches(Box<super::arrow::BatchWriter>),
}

impl Encoder {
    /// Writes the first array, which may be a scalar unless more may follow.
    pub fn new(
        first: (&Host, bool),
        format: Format,
        options: &SaveOptions,
        may_grow: bool,
        out: Partial,
    ) -> Result<Encoder> {
        if format.is_json() {
            let options = options.json.clone().line_delimited(format != Format::Json);
            return json::FileWriter::new(first, options, may_grow, out).map(|writer| Encoder::Json(writer.into()));
        }
        cfg_select! {
            feature = "arrow" => {
                let writer = super::arrow::BatchWriter::new(first, format, options.compression, may_grow, out)?;
                Ok(Encoder::Batches(writer.into()))
            }
            _ => Err(format.left_out()),
        }
    }

    pub fn write(&mut self, host: &Host) -> Result<()> {
        match self {
            Encoder::Json(writer) => writer.write(host),
            #[cfg(feature = "arrow")]
            Encoder::Batches(writer) => writer.write(host),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Encoder::Json(writer) => writer.finish()?.finish(),
            #[cfg(feature = "arrow")]
            Encoder::Batches(writer) => writer.finish()?.finish(),
        }
    }
}
