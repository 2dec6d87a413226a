//! Operations that count, add, remove or resize lists.

mod firsts;
mod flatten;
mod local_index;
mod missing;
mod num;
mod packed;
mod regular;
mod repeat;
mod run_lengths;
mod unflatten;

pub use missing::Padding;
pub(super) use run_lengths::run_lengths;

use crate::error::{Result, fail};
use crate::layout::{Layout, MAX_LIST_LENGTH};

/// The size of regular lists, if they can have it.
pub(super) fn regular_size(size: i64) -> Result<usize> {
    match size {
        ..0 => fail!(Value, "lists cannot have {size} elements"),
        0..=MAX_LIST_LENGTH => Ok(size as usize),
        _ => fail!(Limit, "a list would have {size} elements, and the limit is {MAX_LIST_LENGTH}"),
    }
}

/// For operations that never reach inside a string.
pub(super) fn refuse_text(lists: &Layout, axis: i64) -> Result<()> {
    if lists.is_text() {
        fail!(Axis, "axis {axis} is inside strings, which are single items");
    }
    Ok(())
}
