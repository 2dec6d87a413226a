//! Kinds of file, and how to tell them apart.

use std::path::Path;

use super::source::file_name;
use crate::error::{Error, error};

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
    /// One document, such as a list of rows: `.json` or `.geojson`. Several are read as JSON Lines.
    Json,
    /// One row on each line: `.jsonl` or `.ndjson`.
    JsonLines,
    /// A ROOT file, for reading only: `.root`.
    Root,
}

impl Format {
    /// The format that a path's extension names, in upper or lower case, before any `.gz`.
    pub(super) fn of_name(path: &Path) -> Option<Format> {
        let name = file_name(path);
        Some(match &*extension(if is_gzip_name(name) { Path::new(name.file_stem()?) } else { name }) {
            "parquet" | "parq" | "pq" => Format::Parquet,
            "arrow" | "feather" | "ipc" => Format::Arrow,
            "arrows" => Format::ArrowStream,
            "json" | "geojson" => Format::Json,
            "jsonl" | "ndjson" | "geojsonl" => Format::JsonLines,
            "root" => Format::Root,
            _ => return None,
        })
    }

    /// The binary format whose magic number starts a file. Hive, for one, gives its files no extension.
    pub(super) fn of_contents(start: &[u8]) -> Option<Format> {
        let magic: [(&[u8], _); 4] = [
            (b"PAR1", Format::Parquet),
            (b"ARROW1", Format::Arrow),
            (&[0xff; 4], Format::ArrowStream),
            (b"root\0", Format::Root),
        ];
        magic.into_iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, format)| format)
    }

    pub(super) fn is_json(self) -> bool {
        matches!(self, Format::Json | Format::JsonLines)
    }

    pub(super) fn unknown() -> Error {
        error!(Value, "the file's extension names no format")
            .note("help", "the extensions are .parquet, .arrow, .arrows, .json, .jsonl and .root, or name the `format`")
    }

    pub(super) fn left_out(self) -> Error {
        error!(Value, "gawky was built without the feature for {self:?} files")
    }
}

pub(super) fn is_gzip_name(path: &Path) -> bool {
    matches!(&*extension(path), "gz" | "gzip")
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
