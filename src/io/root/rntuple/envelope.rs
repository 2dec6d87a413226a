//! The anchor, and the little-endian, checksummed envelopes that hold an RNTuple's description.

use std::ops::Range;

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::blobs::Blobs;
use crate::error::{Result, error, fail};
use crate::io::root::compression::decompressed;
use crate::io::root::cursor::{Cursor, damaged};
use crate::io::root::file::{Key, RootFile};

pub(super) const CHECKSUM_SIZE: usize = 8;
const LARGE_LOCATOR: i32 = 1;

/// What the file's directory holds under an RNTuple's name.
pub(super) struct Anchor {
    pub header: Link,
    pub footer: Link,
    pub max_key_size: u64,
}

/// Where an envelope is stored, and its size once it is decompressed.
pub(super) struct Link {
    pub stored: Range<u64>,
    size: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Header = 1,
    Footer = 2,
    PageList = 3,
}

pub(super) struct Envelope {
    bytes: Bytes,
    pub checksum: u64,
}

/// What is left to read of an envelope, or of a frame in it.
pub(super) struct Frame<'a>(Cursor<'a>);

impl Anchor {
    pub fn read(file: &RootFile, key: &Key) -> Result<Anchor> {
        let record = file.record(key)?;
        let (_, mut fields) = Cursor::new(&record).class()?;
        let epoch = { fields }.number(2)?;
        if epoch != 1 || key.class != "ROOT::RNTuple" {
            return Err(error!(Format, "the RNTuple is not in version 1 of the format")
                .note("help", "ROOT before 6.34 wrote drafts of it, which only that same ROOT can read"));
        }
        // The checksum follows the fields, and some writers count it among their bytes.
        let (checked, checksum) = record[6..].split_last_chunk().ok_or_else(damaged)?;
        verify("anchor", checked, u64::from_be_bytes(*checksum))?;
        let _version = fields.take(8)?;
        let mut link = || -> Result<Link> {
            let (start, stored_size) = (fields.number(8)?, fields.number(8)?);
            Ok(Link { stored: extent(start, stored_size)?, size: fields.number(8)? })
        };
        Ok(Anchor { header: link()?, footer: link()?, max_key_size: fields.number(8)? })
    }
}

pub(super) fn verify(what: &str, bytes: &[u8], checksum: u64) -> Result<()> {
    if xxh3_64(bytes) != checksum {
        fail!(Format, "the ROOT file is damaged: the checksum of the RNTuple's {what} does not match");
    }
    Ok(())
}

fn extent(start: u64, size: u64) -> Result<Range<u64>> {
    let stop = start.checked_add(size).filter(|&stop| stop <= i64::MAX as u64);
    Ok(start..stop.ok_or_else(damaged)?)
}

impl Envelope {
    pub fn read(kind: Kind, link: &Link, blobs: &Blobs) -> Result<Envelope> {
        let stored = blobs.read(&link.stored)?;
        let size = usize::try_from(link.size).map_err(|_| damaged())?;
        let whole = if stored.len() == size { stored } else { decompressed(&stored, size)?.into() };
        let (checked, checksum) = whole.split_last_chunk().ok_or_else(damaged)?;
        let checksum = u64::from_le_bytes(*checksum);
        verify(["header", "footer", "list of pages"][kind as usize - 1], checked, checksum)?;
        if Frame(Cursor::new(checked)).number(8)? != link.size << 16 | kind as u64 {
            return Err(damaged());
        }
        Ok(Envelope { bytes: whole.slice(8..checked.len()), checksum })
    }

    pub fn payload(&self) -> Frame<'_> {
        Frame(Cursor::new(&self.bytes))
    }
}

impl<'a> Frame<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.rest.is_empty()
    }

    pub fn number(&mut self, width: usize) -> Result<u64> {
        Ok(self.0.number(width)?.swap_bytes() >> (64 - 8 * width))
    }

    /// A number of four bytes.
    pub fn count(&mut self) -> Result<usize> {
        Ok(self.number(4)? as usize)
    }

    pub fn text(&mut self) -> Result<String> {
        let size = self.count()?;
        Ok(String::from_utf8_lossy(self.0.take(size)?).into())
    }

    /// Passes over a record frame, and gives its contents. Later versions may add to them.
    pub fn record(&mut self) -> Result<Frame<'a>> {
        self.frame(1)
    }

    /// Passes over a list frame, and gives its number of items and its contents.
    pub fn list(&mut self) -> Result<(usize, Frame<'a>)> {
        let mut items = self.frame(-1)?;
        Ok((items.count()?, items))
    }

    /// The items of a list of record frames.
    pub fn records<T>(&mut self, mut read: impl FnMut(Frame<'a>) -> Result<T>) -> Result<Vec<T>> {
        let (count, mut items) = self.list()?;
        (0..count).map(|_| read(items.record()?)).collect()
    }

    /// A frame starts with its size, whose sign tells its kind.
    fn frame(&mut self, sign: i64) -> Result<Frame<'a>> {
        let size = (self.number(8)? as i64).wrapping_mul(sign);
        let size = usize::try_from(size).ok().and_then(|size| size.checked_sub(8)).ok_or_else(damaged)?;
        Ok(Frame(Cursor::new(self.0.take(size)?)))
    }

    pub fn locator(&mut self) -> Result<Range<u64>> {
        let size = match self.number(4)? as i32 {
            size @ 0.. => size as u64,
            // Both the whole word and its last byte alone have been written negated.
            head if head.wrapping_neg() >> 24 == LARGE_LOCATOR || head >> 24 == -LARGE_LOCATOR => self.number(8)?,
            _ => fail!(Format, "the RNTuple keeps data outside this file"),
        };
        extent(self.number(8)?, size)
    }

    pub fn link(&mut self) -> Result<Link> {
        Ok(Link { size: self.number(8)?, stored: self.locator()? })
    }

    /// Each flag announces something that a reader must understand. The sign bit says that more flags follow.
    pub fn require_known_features(&mut self) -> Result<()> {
        loop {
            match self.number(8)? {
                0 => return Ok(()),
                flags if flags << 1 == 0 => {}
                flags => fail!(Format, "the RNTuple needs features of a later version of the format ({flags:#x})"),
            }
        }
    }

    /// The footer and the page lists repeat the header's checksum.
    pub fn require_header(&mut self, header: &Envelope) -> Result<()> {
        if self.number(8)? != header.checksum {
            fail!(Format, "the ROOT file is damaged: the parts of the RNTuple do not belong together");
        }
        Ok(())
    }
}
