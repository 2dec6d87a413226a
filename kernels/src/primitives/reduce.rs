use super::lists;
use super::scan::accumulator;
use crate::{DType, Extreme, Fold, Scalar};

/// Folds each list. An empty list gives the identity.
///
/// Integers wrap and match exactly, and so do `Min` and `Max`, which skip NaN. A back end adds and multiplies
/// floats in any order that its cuts fix, and its error grows no faster than the logarithm of a long list's length:
/// twenty million float32 ones sum to twenty million.
pub fn reduce(fold: Fold, dtype: DType, values: &[Scalar], offsets: &[usize]) -> Vec<Scalar> {
    let wide = accumulator(dtype);
    let total = |list: &[Scalar]| list.iter().fold(fold.identity(wide), |total, x| fold.apply(total, x.cast(wide)));
    lists(offsets).map(|list| total(&values[list]).cast(dtype)).collect()
}

/// Finds the place of the least or greatest item in each list, or -1 if no item takes part.
///
/// Only items whose mask is true take part, but all are counted. The first of equal items wins. If the first item
/// to take part is NaN it wins, and any other NaN loses. Every back end matches exactly.
pub fn arg_reduce(extreme: Extreme, values: &[Scalar], mask: Option<&[bool]>, offsets: &[usize]) -> Vec<i32> {
    let place_in = |list: std::ops::Range<usize>| {
        let candidates = list.clone().filter(|&item| mask.is_none_or(|mask| mask[item]));
        let best =
            candidates.reduce(|best, item| if extreme.prefers(values[item], values[best]) { item } else { best });
        best.map_or(-1, |best| (best - list.start) as i32)
    };
    lists(offsets).map(place_in).collect()
}
