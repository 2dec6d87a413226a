use super::plain::choose;
use crate::array::{Array, Operand, Shaped};
use crate::error::Result;
use crate::layout::{Kind, Layout};
use crate::ops::Axis;
use crate::plan::Route;

impl Array {
    /// Replaces the missing items at `axis` with a value, like `ak.fill_none`, whose default axis is -1.
    ///
    /// The value merges with the other items, or else forms a union with them. A plain number is an int64 or a
    /// float64, so use [`Operand::typed`] to keep a narrower dtype. Integers are never rounded: uint64 stays uint64,
    /// or for a negative value becomes int64. An array stands for one list.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, null], null]")?;
    /// assert_eq!(x.fill_none(0, -1).to_json()?, "[[1,0],null]");
    /// assert_eq!(x.fill_none(gawky::Array::from_json("[]")?, 0).to_json()?, "[[1,null],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn fill_none(&self, value: impl Into<Operand>, axis: impl Into<Axis>) -> Array {
        let Operand { array: value, plain } = value.into();
        Array::record_all("fill_none", &[self, &value], |cx, operands| {
            let [array, value] = [0, 1].map(|operand| &operands[operand]);
            let value = if value.scalar { value.layout.clone() } else { value.layout.as_one_list(cx)? };
            let fill = |layout: &Layout| {
                let Kind::Option(option) = layout.kind() else { return Ok(layout.clone()) };
                let filling = value.take(&Route::everywhere(layout.domain()));
                choose(cx, &layout.present(), [(option.aligned(), None), (filling, plain)], true)
            };
            let layout = match axis.into() {
                Axis::At(axis) => at_axis(&array.layout, axis, &fill),
                Axis::All => everywhere(&array.layout, &fill),
            };
            Ok(Shaped { layout: layout?, ..*array })
        })
    }
}

/// Fills the missing items of one layout, and none below them.
type Fill<'a> = &'a dyn Fn(&Layout) -> Result<Layout>;

fn at_axis(array: &Layout, axis: i64, fill: Fill) -> Result<Layout> {
    array.descend(axis, &|layout, here| match layout.kind() {
        Kind::Record(_) | Kind::Union(_) => Ok(None),
        _ if layout.resolve_axis(axis, here) == Some(here as i64) => fill(layout).map(Some),
        _ => Ok(None),
    })
}

fn everywhere(layout: &Layout, fill: Fill) -> Result<Layout> {
    let has_option_below = layout.raw_contents().iter().any(has_option);
    fill(&if has_option_below { layout.map_contents(|it| everywhere(it, fill))? } else { layout.clone() })
}

fn has_option(layout: &Layout) -> bool {
    layout.is_option() || layout.raw_contents().iter().any(has_option)
}
