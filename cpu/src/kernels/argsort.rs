//! Stable sorts of lists.

use bytemuck::cast_slice;
use gawky_kernels::{DType, Extreme, Result};

use super::lists::ranges;
use super::scan::Sharing;

/// For each place in each list, the place of the item that a sort puts there.
pub fn argsort(
    _sharing: Sharing,
    out: &mut [u32],
    first: Extreme,
    dtype: DType,
    keys: &[u8],
    starts: &[u32],
) -> Result<()> {
    with_element!(dtype, T => {
        let keys: &[T] = cast_slice(keys);
        for list in ranges(starts) {
            let (out, keys) = (&mut out[list.clone()], &keys[list]);
            out.iter_mut().zip(0..).for_each(|(out, place)| *out = place);
            out.sort_by(|&a, &b| {
                let (a, b) = (keys[a as usize], keys[b as usize]);
                match a.partial_cmp(&b) {
                    Some(order) if first == Extreme::Min => order,
                    Some(order) => order.reverse(),
                    None => super::element::Element::is_nan(b).cmp(&super::element::Element::is_nan(a)),
                }
            });
        }
    });
    Ok(())
}
