//! A ROOT file's directories and compressed records.

use std::io::{self, Read};

use rustc_hash::FxHashSet;

use super::cursor::{Cursor, damaged};
use crate::device::reserve;
use crate::error::{Result, error, fail};
use crate::io::source::Input;

/// Bytes in the path of a directory.
const LONGEST_PATH: usize = 4096;
/// Bytes of a file's header, or of a directory's, that hold all that is needed of it.
const HEADER_SIZE: u64 = 42;

pub(super) struct RootFile {
    input: Input,
    size: u64,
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
    pub fn record(&self, stored: &[u8]) -> Result<Vec<u8>> {
        let mut blocks = Cursor::new(stored);
        blocks.take(self.header_size)?;
        if blocks.rest.len() >= self.uncompressed_size {
            return Ok(blocks.take(self.uncompressed_size)?.to_vec());
        }
        let mut record = Vec::new();
        while record.len() < self.uncompressed_size {
            append_block(&mut blocks, &mut record)?;
        }
        if record.len() == self.uncompressed_size { Ok(record) } else { Err(damaged()) }
    }
}

/// The version of a key or a directory tells how wide its addresses are.
fn address_width(bytes: &mut Cursor) -> Result<usize> {
    Ok(if bytes.number(2)? > 1000 { 8 } else { 4 })
}

/// A block gives less than 16 MiB.
fn append_block(blocks: &mut Cursor, record: &mut Vec<u8>) -> Result<()> {
    let (codec, _method) = (blocks.take(2)?, blocks.take(1)?);
    let mut little_endian = || blocks.number(3).map(|size| (size.swap_bytes() >> 40) as usize);
    let (stored_size, size) = (little_endian()?, little_endian()?);
    let (stored, start) = (blocks.take(stored_size)?, record.len());
    reserve(record, size)?;
    record.resize(start + size, 0);
    let block = &mut record[start..];
    let filled = match codec {
        b"ZL" => fill(flate2::bufread::ZlibDecoder::new(stored), block),
        b"XZ" => fill(xz2::bufread::XzDecoder::new(stored), block),
        b"ZS" => zstd::bulk::decompress_to_buffer(stored, block),
        // A checksum comes first.
        b"L4" => lz4_flex::block::decompress_into(stored.get(8..).unwrap_or_default(), block).map_err(io::Error::other),
        _ => fail!(Format, "a record has the unknown compression \"{}\"", codec.escape_ascii()),
    };
    match filled.map_err(|cause| error!(Format, "a compressed record is damaged: {cause}"))? {
        filled if filled == size => Ok(()),
        _ => Err(damaged()),
    }
}

/// Reads past the block's end, since only then does a decoder compare its checksum.
fn fill(mut decoder: impl Read, block: &mut [u8]) -> io::Result<usize> {
    decoder.read_exact(block)?;
    Ok(block.len() + decoder.read(&mut [0])?)
}

impl RootFile {
    pub fn new(input: Input) -> RootFile {
        RootFile { size: input.size(), input }
    }

    pub fn read(&self, start: u64, size: u64) -> Result<bytes::Bytes> {
        self.input.read(start, size)
    }

    /// The last cycle of everything in every directory, in the order of the names.
    pub fn contents(&self) -> Result<Vec<Key>> {
        let (mut pending, mut listed) = (vec![(String::new(), self.top_directory()?)], FxHashSet::default());
        let mut contents = Vec::new();
        while let Some((path, start)) = pending.pop() {
            if path.len() > LONGEST_PATH {
                fail!(Limit, "the path of a directory has more than {LONGEST_PATH} bytes");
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

    fn top_directory(&self) -> Result<u64> {
        let header = self.read(0, HEADER_SIZE.min(self.size))?;
        let Some(header) = header.strip_prefix(b"root").filter(|_| self.size >= HEADER_SIZE) else {
            fail!(Format, "this is not a ROOT file");
        };
        let mut header = Cursor::new(header);
        let width = if header.number(4)? >= 1_000_000 { 8 } else { 4 };
        let (begin, end, _free_space) = (header.number(4)?, header.number(width)?, header.take(width + 8)?);
        if end > self.size {
            fail!(Format, "the ROOT file is cut short: it declares {end} bytes and has {}", self.size);
        }
        Ok(begin + header.number(4)?)
    }

    fn keys(&self, directory: u64) -> Result<Vec<Key>> {
        let header = self.read(directory, HEADER_SIZE)?;
        let mut header = Cursor::new(&header);
        let (width, _dates, size) = (address_width(&mut header)?, header.take(8)?, header.number(4)?);
        let (_name_size, _own_and_parent, start) = (header.take(4)?, header.take(2 * width)?, header.number(width)?);
        if start == 0 {
            return Err(error!(Format, "a directory of the ROOT file has no list of its contents")
                .note("help", "the file may not have been closed: ROOT's `hadd` recovers such a file"));
        }
        let list = self.read(start, size)?;
        let mut list = Cursor::new(&list);
        Key::read(&mut list)?;
        (0..list.count()?).map(|_| Key::read(&mut list)).collect()
    }
}
