use super::lists;
use crate::{DType, Fold, Scalar};

/// The running fold of each list, each item included.
///
/// ```text
/// offsets  0 3 3 5
/// values   1 2 3 4 5
/// sum      1 3 6 4 9
/// ```
///
/// It is as exact as `reduce`.
pub fn scan(fold: Fold, dtype: DType, values: &[Scalar], offsets: &[usize]) -> Vec<Scalar> {
    let wide = accumulator(dtype);
    let mut out = Vec::new();
    for list in lists(offsets) {
        let mut total = fold.identity(wide);
        for item in &values[list] {
            total = fold.apply(total, item.cast(wide));
            out.push(total.cast(dtype));
        }
    }
    out
}

/// The offsets of lists with these counts. A negative count is 0.
///
/// ```text
/// counts   3 0 2
/// offsets  0 3 3 5
/// ```
pub fn offsets(counts: impl IntoIterator<Item = i32>) -> Vec<usize> {
    let mut out = vec![0];
    for count in counts {
        out.push(out[out.len() - 1] + count.max(0) as usize);
    }
    out
}

/// The reference rounds a float32 total once, so that it favours no order.
pub(super) fn accumulator(dtype: DType) -> DType {
    if dtype.is_float() { DType::F64 } else { dtype }
}
