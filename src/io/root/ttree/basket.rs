//! The bytes of some consecutive entries of one branch.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::error::Result;
use crate::io::root::cursor::{Cursor, damaged};
use crate::io::root::file::Key;

/// With this feature a basket has no table of entries, or one of their sizes.
const OMITS_OFFSETS: u64 = 1;

pub(super) enum Place {
    File(Range<u64>),
    /// A basket that was not yet written when its tree was.
    Tree(Arc<Basket>),
}

pub(super) struct Basket {
    pub entries: usize,
    pub data: Bytes,
    /// Where each entry starts, counted from the header's start, if the basket says so.
    starts: Vec<u32>,
    header_size: usize,
}

struct Header {
    key: Key,
    entries: usize,
    /// Where the entries stop, counted from the header's start.
    stop: usize,
    /// Tells which parts follow, in a tree.
    flag: u64,
    features: u64,
}

impl Header {
    fn read(bytes: &mut Cursor) -> Result<Header> {
        let (key, _version, _capacity) = (Key::read(bytes)?, bytes.number(2)?, bytes.number(4)?);
        let has_features = (bytes.number(4)? as i32) < 0;
        let features = bytes.number(has_features.into())?;
        Ok(Header { key, entries: bytes.count()?, stop: bytes.count()?, flag: bytes.number(1)?, features })
    }

    fn basket(&self, data: Bytes, starts: Vec<u32>) -> Basket {
        Basket { entries: self.entries, data, starts, header_size: self.key.header_size }
    }
}

fn starts(table: &mut Cursor) -> Result<Vec<u32>> {
    let count = table.count()?;
    Ok(table.take(count.saturating_mul(4))?.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect())
}

impl Basket {
    pub fn in_file(stored: &Bytes) -> Result<Basket> {
        let header = Header::read(&mut Cursor::new(stored))?;
        let record = header.key.record(stored)?;
        let size = header.stop.checked_sub(header.key.header_size).ok_or_else(damaged)?;
        let mut starts = match record.get(size..).ok_or_else(damaged)? {
            [] => Vec::new(),
            table => starts(&mut Cursor::new(table))?,
        };
        if header.features & OMITS_OFFSETS != 0 {
            let mut start = header.key.header_size as u32;
            for size in &mut starts {
                start = start.wrapping_add(*size);
                *size = start;
            }
        }
        Ok(header.basket(record.slice(..size), starts))
    }

    /// In a tree's record, the tables come first, and the entries are not compressed on their own.
    pub fn in_tree(mut bytes: Cursor) -> Result<Basket> {
        let header = Header::read(&mut bytes)?;
        if header.entries == 0 {
            return Ok(header.basket(Bytes::new(), Vec::new()));
        }
        let mut tables = match header.flag {
            51 => vec![starts(&mut bytes)?, starts(&mut bytes)?],
            1 | 11 => vec![starts(&mut bytes)?],
            _ => vec![Vec::new()],
        };
        let data = bytes.take(header.stop)?.get(header.key.header_size..).ok_or_else(damaged)?;
        Ok(header.basket(Bytes::copy_from_slice(data), tables.swap_remove(0)))
    }

    /// Where in the data each entry ends, if the basket says so. The last ends with the data.
    pub fn ends(&self) -> Result<Option<impl Iterator<Item = usize>>> {
        if self.starts.is_empty() {
            return Ok(None);
        }
        let starts = self.starts.get(..self.entries).ok_or_else(damaged)?;
        let (first, last) = (self.header_size, self.header_size + self.data.len());
        let [least, greatest] =
            [starts.first(), starts.last()].map(|start| start.map_or(last, |&start| start as usize));
        if least != first
            || greatest > last
            || starts.iter().zip(&starts[starts.len().min(1)..]).fold(false, |any, (a, b)| any | (a > b))
        {
            return Err(damaged());
        }
        let later = starts.get(1..).unwrap_or_default().iter().map(move |&start| start as usize - first);
        Ok(Some(later.chain(starts.last().map(|_| self.data.len()))))
    }
}
