//! The parts of a map that are more than a [`Unary`](crate::Unary) or a [`Binary`](crate::Binary).

use crate::{DType, Scalar};

/// Reads one element. Out of range, a back end may give any value of the dtype.
pub fn gather(dtype: DType, values: &[Scalar], index: i128) -> Scalar {
    usize::try_from(index).ok().and_then(|index| values.get(index).copied()).unwrap_or(Scalar::zero(dtype))
}

/// The number of ways to choose `n` of `items`: 0 unless `0 <= n <= items`, and -1 if int32 cannot hold it.
pub fn binomial(items: i32, n: i32) -> i32 {
    if n < 0 || n > items {
        return 0;
    }
    let mut ways = 1i64;
    for taken in 0..i64::from(n.min(items - n)) {
        ways = ways * (i64::from(items) - taken) / (taken + 1);
        if ways > i64::from(i32::MAX) {
            return -1;
        }
    }
    ways as i32
}

/// The item in `slot` of the tuple at `rank`, among the ways to choose `n` of `items` in lexicographic order.
///
/// ```text
/// 2 of 4   rank    0 1 2 3 4 5
///          slot 0  0 0 0 1 1 2
///          slot 1  1 2 3 2 3 3
/// ```
///
/// If there is no such tuple, a back end may give any value, but takes no longer over it.
pub fn unrank(items: i32, mut rank: i32, n: u32, slot: u32) -> i32 {
    if !(0..binomial(items, n as i32)).contains(&rank) {
        return 0;
    }
    let mut item = -1;
    for filled in 0..=slot {
        loop {
            item += 1;
            let tuples_with_item = binomial(items - item - 1, (n - filled - 1) as i32);
            if rank < tuples_with_item {
                break;
            }
            rank -= tuples_with_item;
        }
    }
    item
}
