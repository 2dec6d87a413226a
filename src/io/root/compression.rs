//! Compressed blocks, of which records, baskets, envelopes and pages are all made.

use std::io::{self, Read};

use twox_hash::XxHash64;

use super::cursor::{Cursor, damaged};
use crate::device::reserve;
use crate::error::{Result, error, fail};

/// Far more than the largest dictionary of any LZMA preset, so that a damaged header cannot ask for gigabytes.
const MAX_LZMA_MEMORY: u64 = 256 << 20;

/// It gives less than 16 MiB.
struct Block<'a> {
    codec: &'a [u8],
    stored: &'a [u8],
    size: usize,
}

/// The `size` bytes that `stored` stands for. Memory grows block by block, so a wrong size takes none.
pub(super) fn decompressed(stored: &[u8], size: usize) -> Result<Vec<u8>> {
    let (mut blocks, mut bytes) = (Cursor::new(stored), Vec::new());
    while bytes.len() < size {
        let (block, start) = (Block::read(&mut blocks)?, bytes.len());
        if block.size > size - start {
            return Err(damaged());
        }
        reserve(&mut bytes, block.size)?;
        bytes.resize(start + block.size, 0);
        block.decompress(&mut bytes[start..])?;
    }
    Ok(bytes)
}

/// Fills all of `out`.
pub(super) fn decompress_into(stored: &[u8], mut out: &mut [u8]) -> Result<()> {
    let mut blocks = Cursor::new(stored);
    while !out.is_empty() {
        let block = Block::read(&mut blocks)?;
        block.decompress(out.split_off_mut(..block.size).ok_or_else(damaged)?)?;
    }
    Ok(())
}

impl<'a> Block<'a> {
    fn read(blocks: &mut Cursor<'a>) -> Result<Block<'a>> {
        let (codec, _method) = (blocks.take(2)?, blocks.take(1)?);
        let mut little_endian = || blocks.number(3).map(|size| (size.swap_bytes() >> 40) as usize);
        let (stored_size, size) = (little_endian()?, little_endian()?);
        Ok(Block { codec, stored: blocks.take(stored_size)?, size })
    }

    fn decompress(&self, out: &mut [u8]) -> Result<()> {
        let filled = match self.codec {
            b"ZL" => fill(flate2::bufread::ZlibDecoder::new(self.stored), out),
            b"CS" => fill(flate2::bufread::DeflateDecoder::new(self.stored), out),
            b"XZ" => lzma(self.stored, out),
            b"ZS" => zstd::bulk::decompress_to_buffer(self.stored, out),
            b"L4" => lz4(self.stored, out),
            codec => fail!(Format, "a record has the unknown compression \"{}\"", codec.escape_ascii()),
        };
        match filled.map_err(|cause| error!(Format, "a compressed record is damaged: {cause}"))? {
            filled if filled == self.size => Ok(()),
            _ => Err(damaged()),
        }
    }
}

fn lzma(stored: &[u8], out: &mut [u8]) -> io::Result<usize> {
    let stream = liblzma::stream::Stream::new_stream_decoder(MAX_LZMA_MEMORY, 0)?;
    fill(liblzma::bufread::XzDecoder::new_stream(stored, stream), out)
}

fn lz4(stored: &[u8], out: &mut [u8]) -> io::Result<usize> {
    match stored.split_first_chunk() {
        Some((checksum, block)) if u64::from_be_bytes(*checksum) == XxHash64::oneshot(0, block) => {
            lz4_flex::block::decompress_into(block, out).map_err(io::Error::other)
        }
        _ => Err(io::Error::other("its checksum does not match")),
    }
}

/// Reads past the block's end, since only then does a decoder compare its checksum.
fn fill(mut decoder: impl Read, block: &mut [u8]) -> io::Result<usize> {
    decoder.read_exact(block)?;
    Ok(block.len() + decoder.read(&mut [0])?)
}
