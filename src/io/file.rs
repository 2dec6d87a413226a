//! One file: its bytes, its format and its reader.

use std::path::Path;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::source::{Input, redacted};
use super::table::Reader;
use super::{Format, OpenOptions, json};
use crate::error::{Error, Result};

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// Whether a file is opened by itself, or as a part of something larger.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Whole,
    /// One record counts as a row, and blank JSON as no rows.
    Part,
}

pub(super) struct File {
    pub input: Input,
    pub format: Format,
}

impl File {
    pub fn open(path: &Path, options: &OpenOptions) -> Result<File> {
        let mut input = match &options.opener {
            Some(opener) => Input::of_source(path, (opener.0.0)(path))?,
            None => Input::open(path)?,
        };
        // The name cannot tell: pandas' `.parquet.gzip` is compressed inside.
        let mut start = input.read(0, input.size().min(8))?;
        if start.starts_with(GZIP_MAGIC) {
            input = input.decoded(MultiGzDecoder::new(&*input.read(0, input.size())?))?;
            start = input.read(0, input.size().min(8))?;
        }
        let format = options.format.or_else(|| Format::of_name(path)).or_else(|| Format::of_contents(&start));
        Ok(File { input, format: format.ok_or_else(Format::unknown)? })
    }

    /// Reads the metadata, or all of a JSON file.
    pub fn reader(&self, options: &OpenOptions, role: Role) -> Result<Arc<dyn Reader>> {
        match self.format {
            format @ (Format::Json | Format::JsonLines) => {
                json::open(&self.input, &options.json.clone().line_delimited(format != Format::Json), role)
            }
            #[cfg(feature = "arrow")]
            Format::Arrow | Format::ArrowStream => super::arrow::ipc::open(self.input.clone()),
            #[cfg(feature = "parquet")]
            Format::Parquet => super::parquet::open(self.input.clone()),
            #[cfg(feature = "root")]
            Format::Root => super::root::open(self.input.clone(), options.tree.as_deref()),
            #[allow(unreachable_patterns)]
            format => Err(format.left_out()),
        }
    }
}

pub(super) fn io_error(cause: std::io::Error) -> Error {
    Error::from_io(&cause)
}

/// A path as messages show it: without credentials, and escaped so that a terminal obeys nothing in it.
pub(super) fn shown(path: &Path) -> String {
    format!("{:?}", redacted(path))
}

pub(super) fn in_file(error: Error, path: &Path) -> Error {
    if error.has_note("file") { error } else { error.note("file", shown(path)) }
}

/// The start of a reader's message, which may quote the file, without characters that a terminal would obey.
pub(super) fn printable(message: &str) -> String {
    message.chars().take(300).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
