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
            Ok(operands[0].layout.present_item(cx)?.map(Shaped::scalar).into_iter().collect())
        });
        Ok(found?.pop())
    }
}

impl Layout {
    /// The one item of a layout on the unit domain, without options and unions; `None` if it is missing.
    pub(crate) fn present_item(&self, cx: &Context) -> Result<Option<Layout>> {
        match self.kind() {
            Kind::Option(option) if cx.read_integer(option.present())? == 0 => Ok(None),
            Kind::Option(option) => option.aligned().present_item(cx),
            Kind::Union(union) => union.aligned(cx.read_integer(union.tags())? as usize).present_item(cx),
            Kind::Unknown => fail!(Index, "there is no item"),
            _ if self.is_text() => self.map_contents(|bytes| Ok(bytes.clone())).map(Some),
            _ => Ok(Some(self.clone().with_categories(None))),
        }
    }
}
