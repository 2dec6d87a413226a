//! A column's pages, whose declared sizes and checksums are checked before they are believed.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::{Buf, Bytes};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::damaged;
use crate::device::require_memory;
use crate::error::{error, fail};
use crate::io::source::Input;

/// Enough for most page headers.
const HEADER_BYTES: u64 = 1024;

/// The part of a file that the `parquet` crate is reading.
#[derive(Clone)]
pub(super) struct Window {
    input: Input,
    /// Nothing is read ahead past this, since it may not have been fetched.
    stop: u64,
    /// No page may declare more bytes than this.
    largest_page: u64,
    /// That of the page whose header was read last.
    checksum: Arc<Mutex<Option<u32>>>,
}

/// Where a column's part of a row group lies.
pub(super) fn range(chunk: &ColumnChunkMetaData, input: &Input) -> crate::Result<Range<u64>> {
    let (start, size) = (chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()), chunk.compressed_size());
    if start < 0 || size < 0 || start as u64 + size as u64 > input.size() || chunk.file_path().is_some() {
        fail!(Format, "the column lies outside the file");
    }
    Ok(start as u64..start as u64 + size as u64)
}

pub(super) fn pages(chunk: &ColumnChunkMetaData, rows: usize, input: &Input) -> crate::Result<Box<dyn PageReader>> {
    // Some writers misstate a column's size, so pages of an ordinary size are always let through.
    let largest_page = chunk.uncompressed_size().max(1 << 24) as u64;
    let window =
        Window { input: input.clone(), stop: range(chunk, input)?.end, largest_page, checksum: Arc::default() };
    let pages = SerializedPageReader::new(Arc::new(window), chunk, rows, None).map_err(damaged)?;
    Ok(Box::new(Checked { pages, entries: chunk.num_values() }))
}

impl Window {
    pub fn whole(input: &Input) -> Window {
        Window { input: input.clone(), stop: input.size(), largest_page: u64::MAX, checksum: Arc::default() }
    }

    fn checksum(&self) -> MutexGuard<'_, Option<u32>> {
        self.checksum.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes what a page's header declares, from its first bytes.
    fn check_header(&self, header: &[u8]) -> crate::Result<()> {
        let fields = Vec::from_iter(leading_fields(header).take(4));
        let declared = fields.get(1).map_or(0, |&size| u64::from(size));
        if declared > self.largest_page {
            fail!(Format, "a page declares more bytes than its column has");
        }
        *self.checksum() = fields.get(3).copied();
        require_memory(declared as usize)
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.input.size()
    }
}

impl ChunkReader for Window {
    type T = Sequential;

    /// Page headers are read through this. The crate also asks for readers that it does not use, so this reads nothing.
    fn get_read(&self, position: u64) -> Result<Sequential> {
        Ok(Sequential { window: self.clone(), start: position, next: position, buffered: Bytes::new() })
    }

    /// A page's body is read through this, right after its header.
    fn get_bytes(&self, position: u64, length: usize) -> Result<Bytes> {
        let bytes = self.input.read(position, length as u64).map_err(external)?;
        if let Some(declared) = self.checksum().take() {
            let mut checksum = flate2::Crc::new();
            checksum.update(&bytes);
            if checksum.sum() != declared {
                return Err(external(error!(Format, "a page is damaged: its CRC checksum does not match")));
            }
        }
        Ok(bytes)
    }
}

fn external(error: crate::Error) -> ParquetError {
    ParquetError::External(error.into())
}

pub(super) struct Sequential {
    window: Window,
    start: u64,
    /// The position after what is buffered.
    next: u64,
    buffered: Bytes,
}

impl Read for Sequential {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.buffered.is_empty() {
            let Window { input, stop, largest_page, .. } = &self.window;
            let size = HEADER_BYTES.min(stop.saturating_sub(self.next));
            self.buffered = input.read(self.next, size).map_err(io::Error::other)?;
            if self.next == self.start && *largest_page != u64::MAX {
                self.window.check_header(&self.buffered).map_err(io::Error::other)?;
            }
            self.next += size;
        }
        (&mut self.buffered).reader().read(buffer)
    }
}

/// A page's kind, its uncompressed and compressed sizes, and its checksum if it has one: the 32-bit fields that its
/// header starts with, in Thrift's compact encoding.
fn leading_fields(mut header: &[u8]) -> impl Iterator<Item = u32> {
    const NEXT_FIELD_IS_I32: u8 = 0x15;
    std::iter::from_fn(move || {
        let digits = header.strip_prefix(&[NEXT_FIELD_IS_I32])?;
        let last = digits.iter().take(9).position(|digit| digit & 0x80 == 0)?;
        let zigzag = digits[..=last].iter().rev().fold(0, |number, digit| number << 7 | u64::from(digit & 0x7f));
        header = &digits[last + 1..];
        Some((zigzag >> 1 ^ (zigzag & 1).wrapping_neg()) as u32)
    })
}

struct Checked {
    pages: SerializedPageReader<Window>,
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
