//! Plain integers among the arrays that are merged.
//!
//! A plain integer is an int64 there, as in Awkward Array. But int64 and uint64 merge as float64, which rounds both
//! past 2^53, where event numbers and hashes are. So here they meet in the one dtype that holds the plain integer.

use crate::array::Plain;
use crate::error::{Result, error};
use crate::layout::{Context, Layout};
use crate::plan::Node;
use crate::types::{DType, Family};

/// The integer dtype for plain values and numbers of these dtypes, if their integers would otherwise be rounded.
pub(super) fn exact_dtype(plains: &[Plain], dtypes: &[DType]) -> Option<DType> {
    let arrays = dtypes.iter().copied().try_fold(DType::Bool, DType::promote)?;
    let all = plains.iter().map(|plain| plain.dtype()).try_fold(arrays, DType::promote)?;
    let are_whole =
        arrays.family() <= Family::Integer && plains.iter().all(|plain| plain.dtype().family() <= Family::Integer);
    let has_negative = plains.iter().any(|plain| matches!(plain, Plain::Int(..0)));
    (are_whole && all == DType::Float64).then_some(if has_negative { DType::Int64 } else { DType::UInt64 })
}

/// Integers, at any depth, in another integer dtype. Evaluation fails if it cannot hold one that is `used`.
pub(super) fn held_by(cx: &Context, layout: &Layout, dtype: DType, used: &Node) -> Result<Layout> {
    let Some(leaf) = layout.numbers() else {
        return layout.map_contents(|content| held_by(cx, content, dtype, used));
    };
    if leaf.dtype().family() != Family::Integer || leaf.dtype().promote(dtype) == Some(dtype) {
        return Ok(layout.clone());
    }
    // Of int64 and uint64, each lacks the other's numbers that have the top bit set.
    let signed = leaf.values().cast(DType::Int64.storage());
    let is_unsigned = leaf.values().storage().is_unsigned();
    let holds = signed.ge(&signed.like(0)).or(&used.spread(layout.domain()).not());
    cx.require(&holds, &[&signed], move |culprit| {
        let value = if is_unsigned { i128::from(culprit.details[0] as u64) } else { culprit.details[0].into() };
        error!(Value, "no integer dtype holds both the plain number and {value}, at {}", culprit.path)
            .note("help", "give a float to have them rounded")
    })?;
    Ok(Layout::from(leaf.promoted(dtype)).with_parameters(layout.parameters()))
}

/// [`Layout::choose`] between two layouts, each with the plain value that it stands for.
pub(super) fn choose(
    cx: &Context,
    mask: &Node,
    sides: [(Layout, Option<Plain>); 2],
    mergebool: bool,
) -> Result<Layout> {
    let plains: Vec<Plain> = sides.iter().filter_map(|(_, plain)| *plain).collect();
    let arrays = sides.iter().filter(|(_, plain)| plain.is_none());
    let dtypes: Option<Vec<DType>> = arrays.map(|(side, _)| Some(side.without_option().numbers()?.dtype())).collect();
    let mut sides = sides.map(|(side, _)| side);
    if let Some(dtype) = dtypes.and_then(|dtypes| exact_dtype(&plains, &dtypes)) {
        for (side, used) in sides.iter_mut().zip([mask.clone(), mask.not()]) {
            *side = held_by(cx, side, dtype, &used)?;
        }
    }
    Layout::choose(std::slice::from_ref(mask), &sides, mergebool)
}
