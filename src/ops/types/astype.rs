//! Changing the dtype of numbers.

use super::cast::cast;
use crate::array::Array;
use crate::error::Result;
use crate::layout::{Kind, Layout};
use crate::types::DType;

/// The dtype to give to numbers. A [`DType`] converts to it.
#[must_use]
#[derive(Clone, Copy, Debug)]
pub struct AsType {
    dtype: DType,
    including_unknown: bool,
}

impl AsType {
    /// To this dtype.
    pub fn new(dtype: DType) -> AsType {
        AsType { dtype, including_unknown: false }
    }

    /// Whether items of unknown type get the dtype too. By default they stay unknown.
    pub fn including_unknown(self, including_unknown: bool) -> AsType {
        AsType { including_unknown, ..self }
    }
}

impl From<DType> for AsType {
    fn from(dtype: DType) -> AsType {
        AsType::new(dtype)
    }
}

impl Array {
    /// Casts every number, like `ak.values_astype`. Strings stay as they are.
    ///
    /// ```
    /// use gawky::{Array, DType};
    ///
    /// let x = Array::from_json("[[1.9, -1.9], [], [null]]")?;
    /// assert_eq!(x.values_astype(DType::Int32).to_json()?, "[[1,-1],[],[null]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Integers wrap. A float is truncated, and saturates if it is out of range of 32 or 64 bits; NaN gives 0, and a
    /// negative one wraps into an unsigned dtype. A complex number loses its imaginary part, and a time is rounded
    /// down to the new unit.
    #[track_caller]
    pub fn values_astype(&self, to: impl Into<AsType>) -> Array {
        let AsType { dtype, including_unknown } = to.into();
        self.record_items("values_astype", |_, layout| {
            map_leaves(layout, &|leaf| match leaf.kind() {
                Kind::Unknown if !including_unknown => Ok(leaf.clone()),
                _ => cast(leaf, dtype),
            })
        })
    }
}

/// Replaces numbers, strings and unknown items, arbitrary ones included. Categorical layouts stay categorical.
pub(super) fn map_leaves(layout: &Layout, change: &dyn Fn(&Layout) -> Result<Layout>) -> Result<Layout> {
    super::categories::keeping_categories(layout, &mut |layout| match layout.kind() {
        _ if layout.is_text() => change(layout),
        Kind::Unknown | Kind::Leaf(_) => change(layout),
        _ => layout.map_raw_contents(|content| map_leaves(content, change)),
    })
}
