//! A file that many threads read at once, and its pages, whose declared sizes are checked before they are believed.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::io::file::io_error;

/// A position in a file. Clones of a `File` share one position, so they cannot serve threads.
#[derive(Clone)]
pub(super) struct SharedFile {
    file: Arc<File>,
    size: u64,
    position: u64,
    /// No page may declare more bytes than this.
    largest_page: u64,
}

impl SharedFile {
    pub fn new(file: File) -> crate::Result<SharedFile> {
        let size = file.metadata().map_err(io_error)?.len();
        Ok(SharedFile { file: Arc::new(file), size, position: 0, largest_page: u64::MAX })
    }

    pub fn pages(&self, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Box<dyn PageReader>> {
        // Some writers misstate a column's size, so pages of an ordinary size are always let through.
        let file = SharedFile { largest_page: chunk.uncompressed_size().max(1 << 24) as u64, ..self.clone() };
        let pages = SerializedPageReader::new(Arc::new(file), chunk, rows, None)?;
        Ok(Box::new(Checked { pages, entries: chunk.num_values() }))
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.position)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<SharedFile>;

    /// Page headers are read through this.
    fn get_read(&self, position: u64) -> Result<Self::T> {
        let mut reader = BufReader::with_capacity(1024, SharedFile { position, ..self.clone() });
        if declared_size(io::BufRead::fill_buf(&mut reader)?).is_some_and(|size| size > self.largest_page) {
            return Err(ParquetError::General("a page declares more bytes than its column has".into()));
        }
        Ok(reader)
    }

    fn get_bytes(&self, position: u64, length: usize) -> Result<Bytes> {
        if position.saturating_add(length as u64) > self.size {
            return Err(ParquetError::General("the file ends too soon".into()));
        }
        let mut bytes = vec![0; length];
        SharedFile { position, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// A page's uncompressed size: the second field of its header, in Thrift's compact encoding.
fn declared_size(header: &[u8]) -> Option<u64> {
    let [0x15, _, 0x15, digits @ ..] = header else { return None };
    let last = digits.iter().take(9).position(|digit| digit & 0x80 == 0)?;
    Some(digits[..=last].iter().rev().fold(0, |size, digit| size << 7 | u64::from(digit & 0x7f)) / 2)
}

struct Checked {
    pages: SerializedPageReader<SharedFile>,
    entries: i64,
}

impl Iterator for Checked {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Checked {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.peek_next_page()?;
        let Some(page) = self.pages.get_next_page()? else { return Ok(None) };
        let most = if page.is_dictionary_page() { 8 * page.buffer().len() as i64 + 1 } else { self.entries };
        if i64::from(page.num_values()) > most {
            return Err(ParquetError::General("a page declares more values than it can have".into()));
        }
        Ok(Some(page))
    }

    /// Passes over empty pages, which the crate's column reader would take for the end of the column.
    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        loop {
            match self.pages.peek_next_page()? {
                Some(page) if page.num_levels == Some(0) => self.pages.skip_next_page()?,
                next => return Ok(next),
            }
        }
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}
