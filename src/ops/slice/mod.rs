//! Slicing: everything that goes between Python's brackets.

mod places;
mod ragged;
mod selector;
mod steps;
mod take;
mod walk;

pub(super) use places::Picks;
use selector::Part;
pub use selector::{Ellipsis, NewAxis, Selector, Slice, Span};
use steps::{Step, steps};
use walk::Walk;

use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout, List};
use crate::types::Parameters;

impl Array {
    /// Selects by integers, ranges, fields, masks and indexes, like `array[...]` in Awkward. [`s!`](crate::s) has
    /// the syntax; one selector needs no macro.
    ///
    /// ```
    /// use gawky::{Array, s};
    ///
    /// let x = Array::from_json("[[1, 2, 3], [], [4, 5]]")?;
    /// assert_eq!(x.slice(s![-1, 0]).item::<i64>()?, 4);
    /// assert_eq!(x.slice(s![.., 1..]).to_json()?, "[[2,3],[],[5]]");
    /// assert_eq!(x.slice([true, false, true]).to_json()?, "[[1,2,3],[4,5]]");
    ///
    /// let per_list = Array::from_json("[[2, 0], [], [null, -1]]")?;
    /// assert_eq!(x.slice(&per_list).to_json()?, "[[3,1],[],[null,5]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// An index array that is regular throughout follows NumPy. One with variable lists or missing values selects
    /// within each list, and a missing index gives a missing item. A range is clipped to each list, and with a step
    /// of 1 it shares the content. A single record takes only fields, and whatever follows them. To slice deep inside a
    /// field, name the field first: below records, a range or an ellipsis does not move on to the next axis.
    ///
    /// Evaluation fails with [`ErrorKind::Index`](crate::ErrorKind::Index) if an index is out of range in any list,
    /// or if a mask is not as long as what it selects from.
    #[track_caller]
    pub fn slice(&self, slice: impl Into<Slice>) -> Array {
        let Slice(selectors) = slice.into();
        let indexes = selectors
            .iter()
            .filter_map(|Selector(part)| if let Part::Array(index) = part { Some(index) } else { None });
        let operands: Vec<&Array> = std::iter::once(self).chain(indexes).collect();
        Array::record_all("slice", &operands, |cx, operands| {
            sliced(Walk { cx, steps: &steps(cx, &selectors, &operands[1..])?, cell: None }, &operands[0])
        })
    }

    /// One field of the records, at whatever depth they are, like `array["name"]`. It moves no data, and reads no
    /// other field. A tuple's fields are `"0"`, `"1"` and so on.
    ///
    /// ```
    /// let jets = gawky::Array::from_json(r#"[[{"pt": 40, "eta": 1}], []]"#)?;
    /// assert_eq!(jets.field("pt").to_json()?, "[[40],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Evaluation fails with [`ErrorKind::Field`](crate::ErrorKind::Field) if there is no such field.
    #[track_caller]
    pub fn field(&self, name: &str) -> Array {
        Array::record_all("field", &[self], |cx, operands| {
            sliced(Walk { cx, steps: &[Step::Field(name)], cell: None }, &operands[0])
        })
    }
}

fn sliced(walk: Walk, value: &Shaped) -> Result<Shaped> {
    let cx = walk.cx;
    match (value.scalar, walk.steps) {
        (_, []) => Ok(value.clone()),
        (false, _) => match walk.array(&value.layout)? {
            Shaped { layout, scalar: true } => only_item(cx, &layout),
            Shaped { layout, .. } => text_or_array(cx, layout),
        },
        (true, [Step::Field(name), steps @ ..]) => {
            sliced(Walk { steps, ..walk }, &only_item(cx, &value.layout.field(name)?)?)
        }
        (true, steps) if steps.iter().all(Step::is_field) => walk.items(&value.layout).map(Shaped::scalar),
        (true, _) if value.layout.without_option().is_text() => only_item(cx, &walk.items(&value.layout)?),
        (true, _) => fail!(Index, "one {} can only be sliced by fields", value.layout.item_type()),
    }
}

/// What the user sees of the one item of a layout on the unit domain: a list is an array, and all else a scalar.
///
/// Which of those a union or an optional list holds is a matter of type, so it is evaluated at once.
pub(super) fn only_item(cx: &Context, layout: &Layout) -> Result<Shaped> {
    match layout.kind() {
        Kind::List(list) if !layout.is_text() => text_or_array(cx, list.packed().1),
        Kind::Option(option) if layout.list_depth() != Some(1) && cx.read_integer(option.present())? != 0 => {
            only_item(cx, &option.aligned())
        }
        Kind::Union(union) => only_item(cx, &union.aligned(cx.read_integer(union.tags())? as usize)),
        _ => Ok(Shaped::scalar(layout.clone())),
    }
}

/// An array of characters is a string.
fn text_or_array(cx: &Context, layout: Layout) -> Result<Shaped> {
    match layout.parameters().text(Parameters::ARRAY) {
        Some(unit @ ("char" | "byte")) => {
            Layout::from(List::whole(cx, &layout)?).into_text(unit == "char").map(Shaped::scalar)
        }
        _ => Ok(layout.into()),
    }
}
