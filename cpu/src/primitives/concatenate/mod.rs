//! Joins bytes end to end.

use gawky_kernels::Result;

use crate::memory::{Block, CACHE_LINE, PREFETCH_DISTANCE, prefetch, split_front};
use crate::processor::{MAX_CACHED_BYTES, StorePolicy, Workers};

const BYTES_IN_JOB: usize = 1 << 20;

pub fn concatenate(workers: &Workers, parts: &[&[u8]]) -> Result<Block> {
    let mut joined = Block::new(parts.iter().map(|part| part.len()).sum(), 1)?;
    let stores = (joined.len() > MAX_CACHED_BYTES).then(StorePolicy::fastest);
    let workers = if joined.len() > BYTES_IN_JOB { workers } else { &Workers::Caller };
    let mut rest = &mut joined[..];
    let sources = parts.iter().flat_map(|part| part.chunks(BYTES_IN_JOB));
    let jobs = sources.map(|source| (split_front(&mut rest, source.len()), source)).collect();
    workers.map(jobs, &|(out, source): (&mut [u8], &[u8])| copy(stores, out, source));
    Ok(joined)
}

fn copy(stores: Option<StorePolicy>, out: &mut [u8], source: &[u8]) {
    let done: usize = match stores {
        #[cfg(target_arch = "x86_64")]
        Some(StorePolicy::NonTemporal) => copy_non_temporal(out, source),
        Some(StorePolicy::Prefetched) => copy_prefetched(out, source),
        _ => 0,
    };
    out[done..].copy_from_slice(&source[done..]);
}

/// Copies without reading the target's cache lines first, or keeping them. Returns how many bytes it has copied.
#[cfg(target_arch = "x86_64")]
fn copy_non_temporal(out: &mut [u8], source: &[u8]) -> usize {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

    let (front, vectors, _) = bytemuck::pod_align_to_mut::<u8, __m128i>(out);
    let (head, rest) = source.split_at(front.len());
    let chunks = rest.as_chunks::<16>().0;
    front.copy_from_slice(head);
    // SAFETY: every x86-64 has SSE2, the vectors are aligned, and the fence comes before any other use of them.
    unsafe {
        vectors.iter_mut().zip(chunks).for_each(|(out, &chunk)| _mm_stream_si128(out, bytemuck::cast(chunk)));
        _mm_sfence();
    }
    head.len() + size_of_val(vectors)
}

/// Returns how many bytes it has copied.
fn copy_prefetched(out: &mut [u8], source: &[u8]) -> usize {
    let (outs, sources) = (out.as_chunks_mut::<CACHE_LINE>().0, source.as_chunks::<CACHE_LINE>().0);
    for (out, source) in outs.iter_mut().zip(sources) {
        prefetch(out.as_ptr().wrapping_add(PREFETCH_DISTANCE), CACHE_LINE);
        prefetch(source.as_ptr().wrapping_add(PREFETCH_DISTANCE), CACHE_LINE);
        *out = *source;
    }
    size_of_val(sources)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_copy_takes_any_length_and_alignment() {
        let source = Vec::from_iter(1..=u8::MAX);
        for stores in [None, Some(StorePolicy::NonTemporal), Some(StorePolicy::Prefetched)] {
            for (start, len) in (0..20).flat_map(|start| (0..200).map(move |len| (start, len))) {
                let mut out = [0; 220];
                copy(stores, &mut out[start..start + len], &source[..len]);
                assert_eq!(out[..], [&vec![0; start], &source[..len], &vec![0; 220 - start - len]].concat());
            }
        }
    }
}
