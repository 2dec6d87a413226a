//! Joins bytes end to end.

use gawky_kernels::Result;

use super::split_front;
use crate::long_writes::{LongWrites, TOO_LONG_TO_CACHE};
use crate::memory::{BYTES_AHEAD, Block, CACHE_LINE, prefetch};
use crate::workers::Workers;

const BYTES_IN_JOB: usize = 1 << 20;

pub fn concatenate(workers: &Workers, parts: &[&[u8]]) -> Result<Block> {
    let mut joined = Block::new(parts.iter().map(|part| part.len()).sum(), 1)?;
    let long_writes = (joined.len() > TOO_LONG_TO_CACHE).then(LongWrites::quickest);
    let workers = if joined.len() > BYTES_IN_JOB { workers } else { &Workers::Caller };
    let mut rest = &mut joined[..];
    let sources = parts.iter().flat_map(|part| part.chunks(BYTES_IN_JOB));
    let jobs = sources.map(|source| (split_front(&mut rest, source.len()), source)).collect();
    workers.map(jobs, &|(out, source): (&mut [u8], &[u8])| copy(long_writes, out, source));
    Ok(joined)
}

fn copy(long_writes: Option<LongWrites>, out: &mut [u8], source: &[u8]) {
    let done: usize = match long_writes {
        Some(LongWrites::PastCaches) => on_x86!(copy_past_caches(out, source)),
        Some(LongWrites::Requested) => copy_requested(out, source),
        None => 0,
    };
    out[done..].copy_from_slice(&source[done..]);
}

/// Returns how many bytes it has copied.
fn copy_requested(out: &mut [u8], source: &[u8]) -> usize {
    let (outs, sources) = (out.as_chunks_mut::<CACHE_LINE>().0, source.as_chunks::<CACHE_LINE>().0);
    for (out, source) in outs.iter_mut().zip(sources) {
        prefetch(out.as_ptr().wrapping_add(BYTES_AHEAD), CACHE_LINE);
        prefetch(source.as_ptr().wrapping_add(BYTES_AHEAD), CACHE_LINE);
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
        for long_writes in [None, Some(LongWrites::PastCaches), Some(LongWrites::Requested)] {
            for (start, len) in (0..20).flat_map(|start| (0..200).map(move |len| (start, len))) {
                let mut out = [0; 220];
                copy(long_writes, &mut out[start..start + len], &source[..len]);
                assert_eq!(out[..], [&vec![0; start], &source[..len], &vec![0; 220 - start - len]].concat());
            }
        }
    }
}
