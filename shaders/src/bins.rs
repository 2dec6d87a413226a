//! What `bin.wgsl` needs to bin a float32 exactly, without float64.

use gawky_kernels::{HostBuffer, RegularBins};

/// The table that it searches: the edges as ordered integers, between two sentinels.
pub(crate) fn edges(bins: &RegularBins) -> HostBuffer {
    let ordered = |edge: f32| edge.abs().to_bits() as i32 * if edge.is_sign_negative() { -1 } else { 1 };
    let edges = bins.float32_edges().into_iter().map(ordered);
    HostBuffer::from([i32::MIN].into_iter().chain(edges).chain([i32::MAX]).collect::<Vec<i32>>())
}

/// Half a slot, less the most that rounding can move an estimate. It is negative if no estimate can be trusted.
///
/// Rounding the low edge, the scale and three operations each costs 2^-24 of the terms, in whichever order a driver
/// takes them. With a scale and a low edge far from the ends of float32, what overflows or is flushed to zero does not count.
pub(crate) fn certainty(&RegularBins { count, low, scale }: &RegularBins) -> f32 {
    const FAR: f64 = (1u128 << 90) as f64;
    let terms = f64::from(count) + 2.0 + 2.0 * low.abs() * scale;
    if (1.0 / FAR..FAR).contains(&scale) && low.abs() < FAR { (0.5 - terms / f64::from(1 << 21)) as f32 } else { -1.0 }
}
