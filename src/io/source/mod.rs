//! Where a file's bytes come from. Readers see only an [`Input`], and ask it for ranges.

#[cfg(feature = "http")]
mod http;
mod local;
mod remote;
mod url;

use std::fmt;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use self::local::LocalFile;
pub(super) use self::remote::Prefetched;
use self::remote::Remote;
pub use self::url::redacted;
pub(super) use self::url::{file_name, is_http};
use super::file::{in_file, io_error};
use crate::cancellation;
use crate::device::{pooled, reserve};
use crate::error::{Call, Error, Result, error, fail};

/// A file that gives ranges of its bytes, such as an object in a store. [`OpenOptions::opener`] reads through one.
///
/// Every call is taken to be slow, so nearby ranges are merged, and up to eight threads ask at once.
///
/// ```
/// use gawky::{ByteSource, OpenOptions};
///
/// struct Text(&'static str);
///
/// impl ByteSource for Text {
///     fn size(&self) -> std::io::Result<u64> {
///         Ok(self.0.len() as u64)
///     }
///
///     fn read_at(&self, start: u64, buffer: &mut [u8]) -> std::io::Result<()> {
///         Ok(buffer.copy_from_slice(&self.0.as_bytes()[start as usize..][..buffer.len()]))
///     }
/// }
///
/// let options = OpenOptions::new().opener(|_| Ok(Text("[1, 2]")));
/// assert_eq!(gawky::open_with("store://numbers.json", &options)?.to_json()?, "[1,2]");
/// # Ok::<(), gawky::Error>(())
/// ```
///
/// [`OpenOptions::opener`]: crate::OpenOptions::opener
pub trait ByteSource: Send + Sync {
    /// The number of bytes. It is asked for once.
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `buffer` with the bytes from `start` on, or fails. The range lies within the size.
    fn read_at(&self, start: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Any text that differs once the file has changed. It is asked for on opening and after each batch of reads, and
    /// a difference is an error. The default suits a source that cannot change, or whose reads notice it themselves.
    fn version(&self) -> io::Result<String> {
        Ok(String::new())
    }
}

impl ByteSource for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.get(start as usize..).unwrap_or_default().read_exact(buffer)
    }
}

/// A local file or an HTTP URL, read as [`open`](crate::open) reads it. It suits a [`ByteSource`] that wraps another,
/// such as a cache.
pub struct FileBytes(Input);

impl FileBytes {
    /// It keeps no descriptor, and a read fails once the file has changed.
    #[track_caller]
    pub fn open(path: impl AsRef<Path>) -> Result<FileBytes> {
        let (call, path) = (Call::here("FileBytes::open"), path.as_ref());
        Input::open(path).map(FileBytes).map_err(|error| in_file(error, path).during(call))
    }
}

impl fmt::Debug for FileBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FileBytes").field(&redacted(self.0.path())).finish()
    }
}

impl ByteSource for FileBytes {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.size())
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> io::Result<()> {
        let bytes = self.0.read(start, buffer.len() as u64);
        bytes
            .map(|bytes| buffer.copy_from_slice(&bytes))
            .map_err(|error| io::Error::other(in_file(error, self.0.path())))
    }
}

/// An open file, which any thread may read. It gives the bytes that the file had when it was opened, or an error.
#[derive(Clone)]
pub(super) struct Input {
    path: Arc<PathBuf>,
    size: u64,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Memory(Bytes),
    Local(Arc<LocalFile>),
    Remote(Arc<Remote>),
}

impl Input {
    /// A local path or an HTTP URL.
    pub fn open(path: &Path) -> Result<Input> {
        let contents = match is_http(path) {
            #[cfg(feature = "http")]
            true => http::open(path)?,
            #[cfg(not(feature = "http"))]
            true => fail!(Value, "gawky was built without the feature for HTTP"),
            false => local::open(path)?,
        };
        Ok(Input::new(path, contents))
    }

    pub fn of_source(path: &Path, source: io::Result<Box<dyn ByteSource>>) -> Result<Input> {
        let source = source.map_err(|cause| remote::failure(path, &cause))?;
        Ok(Input::new(path, Contents::Remote(Remote::new(path, source, None)?.into())))
    }

    /// The same file's contents, once they are decoded by a stream such as gzip's.
    pub fn decoded(&self, stream: impl Read) -> Result<Input> {
        Ok(Input::new(&self.path, Contents::Memory(read_to_end(stream, io_error)?)))
    }

    fn new(path: &Path, contents: Contents) -> Input {
        let size = match &contents {
            Contents::Memory(bytes) => bytes.len() as u64,
            Contents::Local(file) => file.size(),
            Contents::Remote(remote) => remote.size(),
        };
        Input { path: Arc::new(path.into()), size, contents }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether each read that was not [prefetched](Input::prefetch) may wait for a network.
    pub fn is_remote(&self) -> bool {
        matches!(self.contents, Contents::Remote(_))
    }

    /// It also fails once the work is cancelled, which is what stops every reader's loops.
    pub fn read(&self, start: u64, size: u64) -> Result<Bytes> {
        let Some(stop) = start.checked_add(size).filter(|&stop| stop <= self.size) else {
            fail!(Format, "the file is damaged or cut short: it refers to bytes past its end");
        };
        cancellation::check()?;
        match &self.contents {
            _ if size == 0 => Ok(Bytes::new()),
            Contents::Memory(bytes) => Ok(bytes.slice(start as usize..stop as usize)),
            Contents::Local(file) => filled(size, |buffer| file.read_at(start, buffer)),
            Contents::Remote(remote) => remote.read(start..stop),
        }
    }

    /// Fetches ranges of a remote file together. Reads within them cost nothing for as long as the result is kept.
    pub fn prefetch(&self, ranges: Vec<Range<u64>>) -> Result<Prefetched> {
        if let Contents::Remote(remote) = &self.contents { remote.prefetch(ranges) } else { Ok(Prefetched::default()) }
    }
}

/// New bytes that are aligned for any number.
fn filled(size: u64, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Bytes> {
    let mut block = pooled(usize::try_from(size).unwrap_or(usize::MAX))?;
    fill(&mut block).map(|()| Bytes::from_owner(block))
}

/// Stops before memory runs out, since a stream may be endless.
fn read_to_end<E: From<Error>>(mut stream: impl Read, failed: fn(io::Error) -> E) -> Result<Bytes, E> {
    let mut bytes = Vec::new();
    loop {
        cancellation::check()?;
        reserve(&mut bytes, 1 << 16)?;
        let room = bytes.capacity() - bytes.len();
        if stream.by_ref().take(room as u64 - 1).read_to_end(&mut bytes).map_err(failed)? == 0 {
            return Ok(bytes.into());
        }
    }
}

fn changed() -> Error {
    error!(Io, "the file has changed since it was opened").note("help", "open it again")
}
