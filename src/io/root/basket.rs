//! The bytes of some consecutive entries of one branch.

use std::sync::Arc;

use super::cursor::{Cursor, damaged};
use super::file::{Key, RootFile};
use crate::error::{Result, fail};

pub(super) enum Place {
    File {
        start: u64,
        size: u64,
    },
    /// A basket that was not yet written when its tree was.
    Tree(Arc<Basket>),
}

pub(super) struct Basket {
    pub entries: usize,
    pub data: Vec<u8>,
    /// Where each entry starts, counted from the header's start, unless all have one size.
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
}

impl Header {
    fn read(bytes: &mut Cursor) -> Result<Header> {
        let (key, _version, _capacity) = (Key::read(bytes)?, bytes.number(2)?, bytes.number(4)?);
        let has_features = (bytes.number(4)? as i32) < 0;
        bytes.take(has_features.into())?;
        Ok(Header { key, entries: bytes.count()?, stop: bytes.count()?, flag: bytes.number(1)? })
    }

    fn basket(&self, data: Vec<u8>, starts: Vec<u32>) -> Basket {
        Basket { entries: self.entries, data, starts, header_size: self.key.header_size }
    }
}

impl Place {
    pub fn read(&self, file: &RootFile) -> Result<Arc<Basket>> {
        let stored = match self {
            Place::Tree(basket) => return Ok(basket.clone()),
            &Place::File { start, size } => file.read(start, size)?,
        };
        let header = Header::read(&mut Cursor::new(&stored))?;
        let mut data = header.key.record(&stored)?;
        let size = header.stop.checked_sub(header.key.header_size).ok_or_else(damaged)?;
        let starts = match data.get(size..).ok_or_else(damaged)? {
            [] => Vec::new(),
            table => starts(&mut Cursor::new(table))?,
        };
        data.truncate(size);
        Ok(header.basket(data, starts).into())
    }
}

fn starts(table: &mut Cursor) -> Result<Vec<u32>> {
    let count = table.count()?;
    Ok(table.take(count.saturating_mul(4))?.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect())
}

impl Basket {
    /// In a tree's record, the tables come first, and the entries are not compressed on their own.
    pub fn in_tree(mut bytes: Cursor) -> Result<Basket> {
        let header = Header::read(&mut bytes)?;
        if header.entries == 0 {
            return Ok(header.basket(Vec::new(), Vec::new()));
        }
        let mut tables = match header.flag {
            51 => vec![starts(&mut bytes)?, starts(&mut bytes)?],
            1 | 11 => vec![starts(&mut bytes)?],
            _ => vec![Vec::new()],
        };
        let data = bytes.take(header.stop)?.get(header.key.header_size..).ok_or_else(damaged)?;
        Ok(header.basket(data.to_vec(), tables.swap_remove(0)))
    }

    /// Where in the data each entry ends, in a branch whose entries differ in size. The last ends with the data.
    pub fn ends(&self) -> Result<impl Iterator<Item = usize>> {
        let Some(starts) = self.starts.get(..self.entries) else {
            fail!(Format, "a basket does not say where its entries start");
        };
        let (first, last) = (self.header_size, self.header_size + self.data.len());
        let [least, greatest] =
            [starts.first(), starts.last()].map(|start| start.map_or(last, |&start| start as usize));
        if least != first || greatest > last || !starts.is_sorted() {
            return Err(damaged());
        }
        let later = starts.get(1..).unwrap_or_default().iter().map(move |&start| start as usize - first);
        Ok(later.chain(starts.last().map(|_| self.data.len())))
    }
}
