//! What using a file's column as an operand implies, beyond the buffers that the result happens to need.

use super::{Array, Shaped};
use crate::error::{Error, Result, error};
use crate::layout::{Context, Kind, Layout};
use crate::plan::{Domain, Node, Source};

impl Array {
    /// The same array without the fields that its file's reader cannot read, so that it can be saved or evaluated
    /// whole. Their type is `?unknown`, and every use of them is an error. It runs nothing.
    #[track_caller]
    pub fn readable(&self) -> Array {
        match self.shaped() {
            Ok(value) if value.layout.has_unreadable() => self.record_items("readable", |_, layout| layout.readable()),
            _ => self.clone(),
        }
    }

    /// The path of each field that [`Array::readable`] leaves out, and the error that using it gives. It runs nothing.
    pub fn unreadable_fields(&self) -> Result<Vec<(Vec<String>, Error)>> {
        let (layout, mut found) = (self.shaped()?.layout, Vec::new());
        let mut pending = vec![(Vec::new(), &layout)];
        while let Some((path, layout)) = pending.pop() {
            let below = |(place, content)| match layout.kind() {
                Kind::Record(record) => ([&path[..], &[record.name(place)]].concat(), content),
                _ => (path.clone(), content),
            };
            pending.extend(layout.raw_contents().iter().enumerate().rev().map(below));
            found.extend(layout.parameters().unreadable().map(|cause| (path, cause.clone())));
        }
        Ok(found)
    }
}

/// An operation may pass an unreadable column on. If it fails or makes something else of it, the column is the error:
/// its stand-in type could only mislead.
pub(super) fn unless_unreadable(operands: &[Shaped], results: Result<Vec<Shaped>>) -> Result<Vec<Shaped>> {
    let is_passed_on = |results: &Vec<Shaped>| results.iter().any(|result| result.layout.has_unreadable());
    match operands.iter().find_map(|operand| operand.layout.unreadable_items()) {
        Some(cause) if !results.as_ref().is_ok_and(is_passed_on) => Err(cause.clone()),
        _ => results,
    }
}

/// Columns that were grouped by their names share one column's offsets. Whatever is computed from one of them, even
/// just its counts, must therefore read it and compare its own.
pub(super) fn require_own_lists(cx: &Context, layout: &Layout) -> Result<()> {
    for (_, differs) in shared_comparisons(layout).unwrap_or_default() {
        let differs = Node::source(&Domain::unit(), &differs);
        cx.require(&differs.not(), &[], |_| error!(Format, "grouped columns differ in their lists"))?;
    }
    Ok(())
}

/// The pending comparisons that all of a layout's leaves have in common, or `None` if it has no leaf to read. The fields
/// of one column's records have the same, while those of a whole group have none.
fn shared_comparisons(layout: &Layout) -> Option<Vec<(String, Source)>> {
    match layout.kind() {
        Kind::Leaf(leaf) => layout.unreadable_here().is_none().then(|| leaf.values().pending_comparisons()),
        Kind::Union(_) => Some(Vec::new()),
        _ => {
            let mut contents = layout.each_raw_content().filter_map(shared_comparisons);
            let mut shared = contents.next()?;
            while !shared.is_empty()
                && let Some(other) = contents.next()
            {
                shared.retain(|(member, _)| other.iter().any(|(same, _)| same == member));
            }
            Some(shared)
        }
    }
}
