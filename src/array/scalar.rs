//! One item whose presence, or whose type, only its value can tell.

use super::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout};

impl Array {
    /// Looks at a scalar that may be missing, such as the `min` of a whole array. If it is there, this gives it
    /// without its option or union type. An array is given back as it is.
    ///
    /// ```
    /// use gawky::{Array, Axis};
    ///
    /// assert!(Array::from(Vec::<f32>::new()).min(Axis::All).to_option()?.is_none());
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_option(&self) -> Result<Option<Array>> {
        if !self.is_scalar()? {
            return Ok(Some(self.clone()));
        }
        let found = Array::record_many("to_option", &[self], |cx, operands| {
            Ok(present(cx, &operands[0].layout)?.map(Shaped::scalar).into_iter().collect())
        });
        Ok(found?.pop())
    }
}

/// A scalar without its options and unions; `None` if it is missing.
fn present(cx: &Context, scalar: &Layout) -> Result<Option<Layout>> {
    match scalar.kind() {
        Kind::Option(option) if cx.read_integer(option.present())? == 0 => Ok(None),
        Kind::Option(option) => present(cx, &option.aligned()),
        Kind::Union(union) => present(cx, &union.aligned(cx.read_integer(union.tags())? as usize)),
        Kind::Unknown => fail!(Index, "there is no item"),
        _ if scalar.is_text() => scalar.map_contents(|bytes| Ok(bytes.clone())).map(Some),
        _ => Ok(Some(scalar.clone().with_categories(None))),
    }
}
