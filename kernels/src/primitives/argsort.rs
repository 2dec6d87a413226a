use std::cmp::Ordering;

use super::lists;
use crate::{Extreme, Scalar};

/// For each place in each list, finds the place of the item that a sort puts there.
///
/// ```text
/// offsets    0 3 3 5
/// keys       7 2 7 5 4
/// min first  1 0 2 1 0
/// max first  0 2 1 0 1
/// ```
///
/// In both directions the sort is stable, NaN comes first, and `-0.0` equals `0.0`. Every back end matches exactly.
pub fn argsort(first: Extreme, keys: &[Scalar], offsets: &[usize]) -> Vec<i32> {
    let order = |a: Scalar, b: Scalar| match a.compare(b) {
        Some(order) if first == Extreme::Min => order,
        Some(order) => order.reverse(),
        None => Ordering::reverse(a.is_nan().cmp(&b.is_nan())),
    };
    let mut out = Vec::new();
    for list in lists(offsets) {
        let keys = &keys[list];
        let mut places: Vec<i32> = (0..keys.len() as i32).collect();
        places.sort_by(|&a, &b| order(keys[a as usize], keys[b as usize]));
        out.extend(places);
    }
    out
}
