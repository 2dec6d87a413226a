//! A ROOT file's directories and records.

use bytes::Bytes;
use rustc_hash::FxHashSet;

use super::compression::decompressed;
use super::cursor::{Cursor, damaged};
use crate::error::{Result, error, fail};
use crate::io::source::Input;

/// Bytes in the path of a directory.
const MAX_PATH: usize = 4096;
/// Bytes of the file's header, and of a directory's, that hold all that is needed of them.
const FILE_HEADER_SIZE: u64 = 57;
const DIRECTORY_HEADER_SIZE: u64 = 42;

pub(super) struct RootFile {
    pub input: Input,
    top_directory: u64,
    /// The start and size of the record that describes the classes.
    streamers: (u64, u64),
}

/// The header of a record, which the record's directory repeats.
pub(super) struct Key {
    pub class: String,
    /// With its directories, once it has been listed.
    pub name: String,
    /// Writing a name again makes a higher cycle.
    pub cycle: u64,
    pub start: u64,
    /// Bytes of the header and the record together, as they are stored.
    pub stored_size: u64,
    pub header_size: usize,
    uncompressed_size: usize,
}

impl Key {
    pub fn read(bytes: &mut Cursor) -> Result<Key> {
        let (stored_size, width, uncompressed_size) = (bytes.number(4)?, address_width(bytes)?, bytes.count()?);
        let (_date, header_size, cycle) = (bytes.number(4)?, bytes.number(2)? as usize, bytes.number(2)?);
        let (start, _directory) = (bytes.number(width)?, bytes.number(width)?);
        let (class, name, _title) = (bytes.text()?, bytes.text()?, bytes.string()?);
        Ok(Key { class, name, cycle, start, stored_size, header_size, uncompressed_size })
    }

    /// The record, from the stored bytes that start with this header.
    pub fn record(&self, stored: &Bytes) -> Result<Bytes> {
        let blocks = stored.get(self.header_size..).ok_or_else(damaged)?;
        if blocks.len() >= self.uncompressed_size {
            return Ok(stored.slice_ref(&blocks[..self.uncompressed_size]));
        }
        decompressed(blocks, self.uncompressed_size).map(Bytes::from)
    }
}

/// The version of a key or a directory tells how wide its addresses are.
fn address_width(bytes: &mut Cursor) -> Result<usize> {
    Ok(if bytes.number(2)? > 1000 { 8 } else { 4 })
}

impl RootFile {
    pub fn new(input: Input) -> Result<RootFile> {
        let size = input.size();
        let header = input.read(0, FILE_HEADER_SIZE.min(size))?;
        let Some(header) = header.strip_prefix(b"root").filter(|_| size >= FILE_HEADER_SIZE) else {
            fail!(Format, "this is not a ROOT file");
        };
        let mut header = Cursor::new(header);
        let width = if header.number(4)? >= 1_000_000 { 8 } else { 4 };
        let (begin, end, _free_space) = (header.number(4)?, header.number(width)?, header.take(width + 8)?);
        if end > size {
            fail!(Format, "the ROOT file is cut short: it declares {end} bytes and has {size}");
        }
        let (top_directory, _units_and_compression) = (begin + header.number(4)?, header.take(5)?);
        Ok(RootFile { input, top_directory, streamers: (header.number(width)?, header.number(4)?) })
    }

    pub fn record(&self, key: &Key) -> Result<Bytes> {
        key.record(&self.input.read(key.start, key.stored_size)?)
    }

    /// The record that describes the classes of the file's objects, with its key.
    pub fn streamers(&self) -> Result<(Key, Bytes)> {
        let stored = self.input.read(self.streamers.0, self.streamers.1)?;
        let key = Key::read(&mut Cursor::new(&stored))?;
        key.record(&stored).map(|record| (key, record))
    }

    /// The last cycle of everything in every directory, in the order of the names.
    pub fn contents(&self) -> Result<Vec<Key>> {
        let (mut pending, mut listed) = (vec![(String::new(), self.top_directory)], FxHashSet::default());
        let mut contents = Vec::new();
        while let Some((path, start)) = pending.pop() {
            if path.len() > MAX_PATH {
                fail!(Limit, "the path of a directory has more than {MAX_PATH} bytes");
            }
            if !listed.insert(start) {
                continue;
            }
            for mut key in self.keys(start)? {
                key.name.insert_str(0, &path);
                if key.class.starts_with("TDirectory") {
                    pending.push((format!("{}/", key.name), key.start.saturating_add(key.header_size as u64)));
                } else {
                    contents.push(key);
                }
            }
        }
        contents.sort_by(|a, b| a.name.cmp(&b.name).then(b.cycle.cmp(&a.cycle)));
        contents.dedup_by(|a, b| a.name == b.name);
        Ok(contents)
    }

    fn keys(&self, directory: u64) -> Result<Vec<Key>> {
        let header = self.input.read(directory, DIRECTORY_HEADER_SIZE)?;
        let mut header = Cursor::new(&header);
        let (width, _dates, size) = (address_width(&mut header)?, header.take(8)?, header.number(4)?);
        let (_name_size, _own_and_parent, start) = (header.take(4)?, header.take(2 * width)?, header.number(width)?);
        if start == 0 {
            return Err(error!(Format, "a directory of the ROOT file has no list of its contents")
                .note("help", "the file may not have been closed: ROOT's `hadd` recovers such a file"));
        }
        let list = self.input.read(start, size)?;
        let mut list = Cursor::new(&list);
        Key::read(&mut list)?;
        (0..list.count()?).map(|_| Key::read(&mut list)).collect()
    }
}
