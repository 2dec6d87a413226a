//! A file that appears only when it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::file::io_error;
use crate::error::{Result, fail};

/// It is written beside its target, and renamed by [`Partial::finish`]. Dropped before that, it leaves nothing. The
/// target keeps its permissions, and a link to it stays a link.
pub(super) struct Partial {
    out: BufWriter<Encoder>,
    target: PathBuf,
}

enum Encoder {
    Plain(NamedTempFile),
    Gzip(Box<GzEncoder<NamedTempFile>>),
}

impl Partial {
    pub fn create(path: &Path, is_gzipped: bool) -> Result<Partial> {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(io_error)?;
        let old = fs::metadata(&target).ok();
        if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
            fail!(Io, "this is not a file that may be replaced");
        }
        // Not `tempfile_in`, whose files only their owner can read.
        let file = tempfile::Builder::new()
            .prefix(".gawky-")
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path));
        let file = file.map_err(io_error)?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions()).map_err(io_error)?;
        }
        let encoder = if is_gzipped {
            Encoder::Gzip(GzEncoder::new(file, Default::default()).into())
        } else {
            Encoder::Plain(file)
        };
        Ok(Partial { out: BufWriter::with_capacity(1 << 16, encoder), target })
    }

    pub fn finish(self) -> Result<()> {
        let file = match self.out.into_inner().map_err(|cause| io_error(cause.into_error()))? {
            Encoder::Plain(file) => file,
            Encoder::Gzip(encoder) => encoder.finish().map_err(io_error)?,
        };
        file.as_file().sync_all().map_err(io_error)?;
        file.persist(&self.target).map(drop).map_err(|cause| io_error(cause.error))
    }
}

impl Write for Partial {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl Write for Encoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            // The temporary file's own errors would name it, and not the user's.
            Encoder::Plain(file) => file.as_file_mut().write(bytes),
            Encoder::Gzip(encoder) => encoder.write(bytes),
        }
    }

    /// Nothing reads the file before it is finished.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
