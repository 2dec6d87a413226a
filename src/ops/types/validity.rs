//! The faults that an array may have and still be safe to compute with.

use crate::array::Array;
use crate::error::Result;
use crate::layout::{Context, Kind, Layout};
use crate::ops::sort::distinct_count;
use crate::types::{Type, TypeKind};

impl Array {
    /// Says why Awkward Array would call the array invalid, like `ak.validity_error`: a union has members that could
    /// merge, or a categorical array repeats a number or a string among its categories.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json(r#"[1, "two", [3]]"#)?.validity_error()?, None);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Invalid buffers never get this far: [`Array::from_buffers`] and the readers refuse them.
    #[track_caller]
    pub fn validity_error(&self) -> Result<Option<String>> {
        let mut found = None;
        Array::record_many("validity_error", &[self], |cx, operands| {
            found = fault(cx, &operands[0].layout)?;
            Ok(Vec::new())
        })?;
        Ok(found)
    }
}

fn fault(cx: &Context, layout: &Layout) -> Result<Option<String>> {
    if let Kind::Union(union) = layout.kind() {
        let members: Vec<Type> = union.raw_members().iter().map(Layout::item_type).collect();
        if Type::common(&members, false).alternatives().len() < members.len() {
            return Ok(Some(format!("{} has members that could merge", layout.item_type())));
        }
    }
    if let Some(values) = layout.categories().map(|categories| &categories.values)
        && (values.is_text() || matches!(values.item_type().kind, TypeKind::Leaf(dtype) if !dtype.is_complex()))
    {
        let (distinct, all) =
            (cx.read_integer(&distinct_count(cx, values)?)?, cx.read_integer(&values.domain().length())?);
        if distinct < all {
            return Ok(Some(format!("{} has {all} categories, of which {distinct} are distinct", layout.item_type())));
        }
    }
    layout.raw_contents().iter().find_map(|content| fault(cx, content).transpose()).transpose()
}
