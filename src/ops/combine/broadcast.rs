use super::{arrays_of, as_arrays, last_axis};
use crate::array::{Array, Operand};
use crate::layout::{Broadcaster, Layout};

/// The arrays and options of [`broadcast`]. Any collection of arrays and plain numbers converts to it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Broadcast {
    arrays: Vec<Array>,
    depth_limit: Option<usize>,
    left: bool,
    right: bool,
}

impl Broadcast {
    /// Broadcasts these at every depth, both to the left and to the right.
    pub fn new(operands: impl IntoIterator<Item = impl Into<Operand>>) -> Broadcast {
        Broadcast { arrays: arrays_of(operands), depth_limit: None, left: true, right: true }
    }

    /// Lines up only this many axes: with 1, only the arrays' lengths.
    pub fn depth_limit(self, axes: usize) -> Broadcast {
        Broadcast { depth_limit: Some(axes), ..self }
    }

    /// Whether an item that meets a variable list repeats along it.
    pub fn left_broadcast(self, left: bool) -> Broadcast {
        Broadcast { left, ..self }
    }

    /// Whether arrays that are regular throughout align on their last axis, as in NumPy.
    pub fn right_broadcast(self, right: bool) -> Broadcast {
        Broadcast { right, ..self }
    }
}

impl<I: IntoIterator<Item: Into<Operand>>> From<I> for Broadcast {
    fn from(operands: I) -> Broadcast {
        Broadcast::new(operands)
    }
}

/// Gives arrays the same lists and the same missing items, like `ak.broadcast_arrays`. There is a result for each.
///
/// ```
/// use gawky::{Array, broadcast};
///
/// let (weights, hits) = (Array::from_json("[10, 20, 30]")?, Array::from_json("[[1, 2], [], [3]]")?);
/// assert_eq!(broadcast([&weights, &hits])[0].to_json()?, "[[10,10],[],[30]]");
/// # Ok::<(), gawky::Error>(())
/// ```
///
/// Evaluation fails with [`ErrorKind::Broadcast`](crate::ErrorKind::Broadcast) if lengths differ.
#[track_caller]
pub fn broadcast(arrays: impl Into<Broadcast>) -> Vec<Array> {
    let Broadcast { arrays, depth_limit, left, right } = arrays.into();
    let results = Array::record_many("broadcast", &arrays.iter().collect::<Vec<_>>(), |cx, operands| {
        let last = last_axis(depth_limit)?;
        Broadcaster { left, right, one_to_one: true, ..Broadcaster::new(cx) }.many(&as_arrays(operands), &|level| {
            Ok((Some(level.axis) == last || level.inputs.iter().all(is_single)).then(|| level.inputs.clone()))
        })
    });
    results.unwrap_or_else(|error| vec![Array::failed(error); arrays.len()])
}

fn is_single(input: &Layout) -> bool {
    input.list_depth() == Some(1) && !input.is_option()
}
