//! The headers of baskets, which are checked here since `oxyroot` allocates whatever one declares.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use crate::error::{Result, fail};
use crate::io::file::io_error;

/// `start` and `size` are what the branch says of the basket.
pub(super) fn check(mut file: &File, start: u64, size: u64) -> Result<()> {
    let mut header = Vec::with_capacity(1024);
    file.seek(SeekFrom::Start(start)).and_then(|_| file.take(16).read_to_end(&mut header)).map_err(io_error)?;
    let rest = number(&header, 14, 2).unwrap_or(0).saturating_sub(16);
    file.take(rest as u64).read_to_end(&mut header).map_err(io_error)?;
    if start.saturating_add(size) > file.metadata().map_err(io_error)?.len() || is_sound(&header, size) != Some(true) {
        fail!(Format, "the basket at byte {start} is damaged");
    }
    Ok(())
}

/// Whether its parts fill it exactly, and end in a flag that announces no table after it.
fn is_sound(header: &[u8], size: u64) -> Option<bool> {
    let mut at = if number(header, 4, 2)? > 1000 { 34 } else { 26 };
    for _name in 0..3 {
        at += match number(header, at, 1)? {
            255 => number(header, at + 1, 4)?.saturating_add(5).min(header.len()),
            length => length + 1,
        };
    }
    Some(number(header, 0, 4)? as u64 == size && matches!(header.get(at + 18..)?, [0 | 80..]))
}

fn number(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    Some(bytes.get(at..at + size)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}
