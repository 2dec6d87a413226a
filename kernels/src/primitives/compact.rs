/// Finds the positions where a mask is true, in order.
///
/// ```text
/// mask       1 0 0 1 1
/// positions  0 3 4
/// ```
///
/// Every back end matches exactly.
pub fn compact(mask: &[bool]) -> Vec<usize> {
    (0..mask.len()).filter(|&position| mask[position]).collect()
}
