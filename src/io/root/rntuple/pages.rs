//! Reads some elements of a column, from only the pages that hold them.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use bytes::Bytes;
use gawky_cpu::Workers;
use xxhash_rust::xxh3::Xxh3Default;

use super::RNTuple;
use super::blobs::Blobs;
use super::clusters::Page;
use super::encoding::{Element, Encoding};
use super::envelope::verify;
use crate::device::require_memory;
use crate::error::{Error, Result, error};
use crate::io::root::compression::{decompress_into, decompressed};
use crate::io::root::cursor::damaged;
use crate::plan::HostBuffer;

/// ROOT's pages have at most 1 MiB unless it is told otherwise. A larger one gets memory of its own.
const MAX_SCRATCH: usize = 2 << 20;

thread_local! {
    /// A page between decompression and decoding. Reusing it keeps it in the cache.
    static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Consecutive items of a field in one cluster, counted from the cluster's start.
#[derive(Clone, Hash)]
pub(super) struct Span {
    pub cluster: usize,
    pub items: Range<usize>,
    /// How many the whole cluster has, if that is known without reading further.
    pub total: Option<usize>,
}

/// The parts of pages that hold the elements of some spans.
pub(super) struct Pieces<'a> {
    pieces: Vec<Piece<'a>>,
    /// Elements in all, with the zeros of a late column, which no page holds.
    pub length: usize,
}

struct Piece<'a> {
    page: &'a Page,
    encoding: Encoding,
    /// Of the page's elements. Never empty.
    wanted: Range<usize>,
    /// Where they go among all the elements.
    destination: usize,
}

impl Span {
    /// The items of arrays of a fixed size.
    pub fn repeated(&self, size: usize) -> Option<Span> {
        let items = self.items.start.checked_mul(size)?..self.items.end.checked_mul(size)?;
        Some(Span { cluster: self.cluster, items, total: self.total.and_then(|total| total.checked_mul(size)) })
    }
}

pub(super) fn too_few_elements() -> Error {
    error!(Format, "the ROOT file is damaged: a column of the RNTuple has too few elements")
}

impl RNTuple {
    pub(super) fn pieces(&self, representations: &[usize], spans: &[Span]) -> Result<Pieces<'_>> {
        let is_late = representations.iter().any(|&id| self.columns[id].is_late);
        let (mut pieces, mut length) = (Vec::new(), 0usize);
        for Span { cluster, items, total } in spans.iter().filter(|span| !span.items.is_empty()) {
            let (id, pages) = self.clusters[*cluster].pages_of(representations).unwrap_or((representations[0], &[]));
            let encoding = self.columns[id].encoding.ok_or_else(damaged)?;
            let stored: usize = pages.iter().map(|page| page.elements).sum();
            let mut first = match total {
                _ if !is_late => 0,
                Some(total) => total.saturating_sub(stored),
                None => return Err(error!(Format, "a late column inside lists is read only in whole clusters")),
            };
            if first + stored < items.end {
                return Err(too_few_elements());
            }
            let before = length;
            length = length.checked_add(items.len()).ok_or_else(damaged)?;
            for page in pages {
                let shared = first.max(items.start)..(first + page.elements).min(items.end);
                if !shared.is_empty() {
                    let (wanted, destination) = (shared.start - first..shared.end - first, shared.start - items.start);
                    pieces.push(Piece { page, encoding, wanted, destination: before + destination });
                }
                first += page.elements;
            }
        }
        Ok(Pieces { pieces, length })
    }
}

impl Pieces<'_> {
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.pieces.iter().map(|piece| piece.page.stored.clone())
    }

    /// Equal for pieces that give the same elements, if `identity` tells pages apart.
    pub fn digest<T: Hash>(&self, spans: &[Span], identity: impl IntoIterator<Item = T>) -> u128 {
        let mut hasher = Xxh3Default::new();
        (spans, self.pieces.len()).hash(&mut hasher);
        for (Piece { page, encoding, wanted, destination }, identity) in self.pieces.iter().zip(identity) {
            (page.elements, page.has_checksum, encoding, wanted, destination, identity).hash(&mut hasher);
        }
        hasher.write_usize(self.length);
        hasher.digest128()
    }

    /// Decodes pages in parallel, each straight into its place.
    pub fn decode_values(&self, element: Element, blobs: &Blobs) -> Result<Bytes> {
        let _prefetched = blobs.prefetch(self.ranges())?;
        let size = self.length.checked_mul(element.size()).ok_or_else(damaged)?;
        let mut words = zeroed(size.div_ceil(8))?;
        let outs = self.destinations(element, bytemuck::cast_slice_mut(&mut words));
        let decode = |(piece, out): (&Piece, &mut [u8])| piece.decode(&blobs.read(&piece.page.stored)?, out);
        Workers::Global.map(self.pieces.iter().zip(outs).collect(), &decode).into_iter().collect::<Result<()>>()?;
        Ok(HostBuffer::from(words).bytes().slice(..size))
    }

    pub fn stored(&self, blobs: &Blobs) -> Result<Vec<Bytes>> {
        let _prefetched = blobs.prefetch(self.ranges())?;
        self.ranges().map(|page| blobs.read(&page)).collect()
    }

    /// Decodes pages on this thread, into memory that is zero.
    pub fn decode_into(&self, element: Element, stored: &[Bytes], out: &mut [u8]) -> Result<()> {
        let outs = self.destinations(element, out);
        self.pieces.iter().zip(stored).zip(outs).try_for_each(|((piece, stored), out)| piece.decode(stored, out))
    }

    fn destinations<'a>(&self, element: Element, mut rest: &'a mut [u8]) -> Vec<&'a mut [u8]> {
        let cut = |piece: &Piece| {
            let (before, out) = std::mem::take(&mut rest).split_at_mut(piece.destination * element.size());
            rest = before;
            &mut out[..piece.wanted.len() * element.size()]
        };
        let mut outs: Vec<_> = self.pieces.iter().rev().map(cut).collect();
        outs.reverse();
        outs
    }
}

/// The system zeroes a page of memory when it is first written, so this takes none until then.
pub(super) fn zeroed(count: usize) -> Result<Vec<i64>> {
    require_memory(count.saturating_mul(8))?;
    let words = bytemuck::allocation::try_zeroed_vec(count);
    let words = words.map_err(|()| error!(Memory, "cannot allocate {count} elements of 8 bytes on the host"))?;
    gawky_cpu::prefer_huge_pages(&words);
    Ok(words)
}

impl Piece<'_> {
    fn decode(&self, mut stored: &[u8], out: &mut [u8]) -> Result<()> {
        if self.page.has_checksum {
            let (page, checksum) = stored.split_last_chunk().ok_or_else(damaged)?;
            verify("page", page, u64::from_le_bytes(*checksum))?;
            stored = page;
        }
        let size = self.encoding.page_size(self.page.elements);
        let decode = |page: &[u8], out| self.encoding.decode(page, self.wanted.clone(), out);
        if stored.len() == size {
            decode(stored, out);
        } else if out.len() == size && self.encoding.is_verbatim(out.len() / self.wanted.len()) {
            decompress_into(stored, out)?;
        } else if size > MAX_SCRATCH {
            decode(&decompressed(stored, size)?, out);
        } else {
            let mut scratch = SCRATCH.take();
            scratch.resize(size.max(scratch.len()), 0);
            decompress_into(stored, &mut scratch[..size])?;
            decode(&scratch[..size], out);
            SCRATCH.set(scratch);
        }
        Ok(())
    }
}
