use crate::array::Array;
use crate::error::fail;
use crate::layout::{Broadcaster, Layout};
use crate::types::DType;

impl Array {
    /// Makes items missing where a boolean mask is false, like `ak.mask`. Unlike a slice, it keeps every position.
    ///
    /// The mask is broadcast with the array, and applies at its own depth. For `valid_when=False`, give `!mask`.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, 2], [], [3]]")?;
    /// assert_eq!(x.mask(x.gt(1)).to_json()?, "[[null,2],[],[3]]");
    /// assert_eq!(x.mask(x.num(1).gt(0)).to_json()?, "[[1,2],null,[3]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn mask(&self, mask: impl Into<Array>) -> Array {
        Array::record_all("mask", &[self, &mask.into()], |cx, operands| {
            Broadcaster { right: false, ..Broadcaster::new(cx) }.one(operands, |level| {
                match level.inputs[1].numbers() {
                    Some(mask) if mask.dtype() != DType::Bool => fail!(Type, "the mask is {}, not bool", mask.dtype()),
                    mask => Ok(mask.map(|mask| Layout::option(mask.values(), level.inputs[0].clone()))),
                }
            })
        })
    }
}
