//! Indexes that come from structure lie close together, so a vector of them is a permutation of a few loads.

use bytemuck::Pod;

/// `permute` gets each vector's indexes, and the start and the elements of a window that holds them all. Returns how
/// many elements it has gathered: it gives up if the indexes are scattered.
#[inline(always)]
pub(super) fn each_window<T: Pod, const N: usize, const WINDOW: usize>(
    out: &mut [T],
    source: &[T],
    index: &[u32],
    bounds: impl Fn(&[u32; N]) -> (u32, u32),
    permute: impl Fn([u32; N], i32, [T; WINDOW]) -> [T; N],
) -> usize {
    let (mut done, mut misses) = (0, 0);
    let last_window = u32::try_from(source.len().saturating_sub(WINDOW)).unwrap_or(u32::MAX);
    for (out, index) in out.as_chunks_mut().0.iter_mut().zip(index.as_chunks().0) {
        let (least, greatest) = bounds(index);
        let least = least.min(last_window);
        match source.get(least as usize..least as usize + WINDOW).and_then(<[T]>::first_chunk) {
            Some(window) if greatest.wrapping_sub(least) < WINDOW as u32 => {
                *out = permute(*index, least as i32, *window)
            }
            _ if misses > 1 + done / (8 * N) => break,
            _ => {
                clamped(out, source, index);
                misses += 1;
            }
        }
        done += N;
    }
    done
}

#[inline(never)]
pub(super) fn clamped<T: Pod, I: Pod + Into<u64>>(out: &mut [T], source: &[T], index: &[I]) {
    let Some(last) = source.len().checked_sub(1) else { return out.fill(T::zeroed()) };
    for (out, &index) in out.iter_mut().zip(index) {
        *out = source[index.into().min(last as u64) as usize];
    }
}
