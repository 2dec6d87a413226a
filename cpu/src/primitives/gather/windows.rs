//! Indexes that come from structure lie close together, so a vector of them is a permutation of a few loads.

use bytemuck::Pod;

/// How far the last index is from the first.
#[inline(always)]
pub(super) fn span(index: &[u32]) -> usize {
    if let [first, .., last] = index { first.abs_diff(*last) as usize } else { 0 }
}

/// Whether a vector of indexes mostly fits a window of two. A wrong guess costs a branch miss for each vector.
#[inline(always)]
pub(super) fn is_dense(index: &[u32]) -> bool {
    span(index) <= 2 * index.len()
}

/// `permute` gets each vector's indexes, and the start and the elements of a window that holds them all. Returns how
/// many elements it has gathered: it gives up if the indexes are scattered.
#[inline(always)]
pub(super) fn each_window<T: Pod, const N: usize, const WINDOW: usize, const COLUMNS: usize>(
    outs: [&mut [T]; COLUMNS],
    sources: [&[T]; COLUMNS],
    index: &[u32],
    bounds: impl Fn(&[u32; N]) -> (u32, u32),
    permute: impl Fn([u32; N], i32, [T; WINDOW]) -> [T; N],
) -> usize {
    let shortest = sources.iter().fold(u32::MAX as usize, |shortest, source| shortest.min(source.len()));
    let Some(last_window) = shortest.checked_sub(WINDOW) else { return 0 };
    let outs = outs.map(|out| out[..index.len()].as_mut_ptr());
    let (mut done, mut misses) = (0, 0);
    for index in index.as_chunks().0 {
        let (least, greatest) = bounds(index);
        let least = least.min(last_window as u32);
        // SAFETY: each result has an element for each index.
        let out = |column: usize| unsafe { &mut *outs[column].add(done).cast::<[T; N]>() };
        if greatest.wrapping_sub(least) < WINDOW as u32 {
            let index = *index;
            for (column, source) in sources.into_iter().enumerate() {
                // SAFETY: the last window ends in the shortest source.
                let window = unsafe { source.as_ptr().add(least as usize).cast::<[T; WINDOW]>().read() };
                *out(column) = permute(index, least as i32, window);
            }
        } else if misses > 1 + done / (8 * N) {
            break;
        } else {
            (0..COLUMNS).for_each(|column| clamped(out(column), sources[column], index));
            misses += 1;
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
