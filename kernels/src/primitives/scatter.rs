use super::scan::accumulator;
use crate::{DType, Fold, Scalar};

/// Folds each weight into the element of `length` zeros that its index names.
///
/// ```text
/// index    2 0 2 9
/// weights  1 5 3 7
/// sum      5 0 4
/// max      5 0 3
/// ```
///
/// An index out of range changes nothing. Integers match exactly. A GPU adds floats in no fixed order, which makes
/// this the one primitive whose last bits may differ between runs.
pub fn scatter(fold: Fold, dtype: DType, index: &[Scalar], weights: &[Scalar], length: usize) -> Vec<Scalar> {
    let wide = accumulator(dtype);
    let mut out = vec![Scalar::zero(wide); length];
    for (index, weight) in index.iter().zip(weights) {
        if let Some(total) = usize::try_from(index.as_int()).ok().and_then(|index| out.get_mut(index)) {
            *total = fold.apply(*total, weight.cast(wide));
        }
    }
    out.into_iter().map(|total| total.cast(dtype)).collect()
}
