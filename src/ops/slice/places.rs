//! The arithmetic of indexes and ranges. Counts are int32 for lists, and int64 for a whole array.

use super::Span;
use crate::error::{Result, error, fail};
use crate::layout::{Context, Kind, Layout};
use crate::plan::{Node, Scalar};
use crate::types::{DType, Storage};

/// What an index selects from, which its error names.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Array,
    /// The list at the index's own position.
    List,
    /// A list that several indexes select from.
    SharedList,
    /// Regular lists, whichever they are.
    Size,
}

/// Turns indexes, which may count from the end, into places. Those that are `present` must be in range.
pub(super) fn places(cx: &Context, index: &Node, present: Option<&Node>, counts: &Node, of: Target) -> Result<Node> {
    let (index, count) = match index.as_int32() {
        Some(narrow) if counts.storage() == Storage::I32 => (narrow, counts.clone()),
        _ => (index.cast(Storage::I64), counts.cast(Storage::I64)),
    };
    if index.is_order_of(counts) || index.is_arg_of(counts) && present == Some(&index.ge(&index.like(0))) {
        return Ok(index);
    }
    let places = index.lt(&index.like(0)).select(&index.add(&count), &index);
    let inside = places.ge(&places.like(0)).and(&places.lt(&count));
    let holds = present.map_or(inside.clone(), |present| present.not().or(&inside));
    cx.require(&holds, &[&index, &count], move |culprit| {
        let (path, index, count) = (&culprit.path, culprit.details[0], culprit.details[1]);
        match of {
            Target::Array => error!(Index, "index {index} is out of range for an array of {count} elements"),
            Target::Size => error!(Index, "index {index} is out of range for regular lists of {count} elements"),
            Target::SharedList => {
                error!(Index, "index {index} at {path} is out of range for a list of {count} elements")
            }
            Target::List => {
                let error =
                    error!(Index, "index {index} is out of range for the list at {path}, which has {count} elements");
                if (index, count) == (0, 0) {
                    error.note("help", "`firsts` gives a missing value for an empty list")
                } else {
                    error
                }
            }
        }
    })?;
    Ok(places.cast(counts.storage()))
}

/// The numbers of a mask or an index.
pub(in crate::ops) struct Picks {
    /// Booleans, or signed integers; arbitrary where they are missing.
    pub values: Node,
    pub present: Option<Node>,
}

impl Picks {
    pub fn of(items: &Layout) -> Result<Picks> {
        let values = match items.kind() {
            Kind::Option(option) => {
                return Ok(Picks { present: Some(option.present().clone()), ..Picks::of(&option.aligned())? });
            }
            Kind::Unknown => Node::constant(items.domain(), 0),
            Kind::Leaf(leaf) if leaf.dtype() == DType::Bool => leaf.values().clone(),
            Kind::Leaf(leaf) if leaf.dtype() == DType::UInt64 => {
                leaf.values().minimum(&leaf.values().like(i64::MAX)).cast(Storage::I64)
            }
            Kind::Leaf(leaf) if leaf.values().storage().is_integer() && leaf.dtype().time_unit().is_none() => {
                leaf.values().cast(Storage::I64)
            }
            _ => fail!(Type, "an index must hold integers or booleans, not {}", items.item_type()),
        };
        Ok(Picks { values, present: None })
    }

    /// For a mask, the positions that give an item: a missing one gives a missing item.
    pub fn kept(&self) -> Option<Node> {
        let kept = || self.present.as_ref().map_or(self.values.clone(), |present| self.values.or(&present.not()));
        (self.values.storage() == Storage::Bool).then(kept)
    }
}

/// What a [`Span`] selects from each list.
pub(crate) struct Progression {
    pub first: Node,
    pub counts: Node,
    step: i64,
}

impl Span {
    pub(super) fn is_everything(&self) -> bool {
        matches!(self, Span { start: None | Some(0), stop: None, step: 1 })
    }

    /// The step is not 0.
    pub(crate) fn within(&self, counts: &Node) -> Progression {
        let (least, most) = counts.storage().range();
        let number =
            |value: i128| Node::scalar(counts.domain(), Scalar::int(counts.storage(), value.clamp(least, most)));
        let forward = self.step > 0;
        let (low, high) =
            if forward { (counts.like(0), counts.clone()) } else { (counts.like(-1), counts.sub(&counts.like(1))) };
        let clipped = |bound: Option<i64>, open: &Node| match bound {
            None => open.clone(),
            Some(bound @ ..0) => counts.add(&number(bound.into())).maximum(&low),
            Some(bound) => number(bound.into()).minimum(&high),
        };
        let (begin, end) = if forward { (&low, &high) } else { (&high, &low) };
        let (first, stop) = (clipped(self.start, begin), clipped(self.stop, end));
        let distance = match (self.start.unwrap_or(0), self.stop) {
            // Spans that drop as many items get equal counts, so `x[:, 1:]` and `x[:, :-1]` line up without a check.
            (front @ 0.., back @ (None | Some(..0))) if forward && !self.is_everything() => {
                counts.sub(&number(i128::from(front) - i128::from(back.unwrap_or(0))))
            }
            _ if forward => stop.sub(&first),
            _ => first.sub(&stop),
        };
        let distance = distance.max_int(0);
        let one = counts.like(1);
        let counts = match self.step.unsigned_abs() {
            1 => distance,
            stride => distance.sub(&one).floor_div(&number(stride.into())).add(&one),
        };
        Progression { first, counts, step: i128::from(self.step).clamp(least, most) as i64 }
    }
}

impl Progression {
    /// The place of each item of the run, given its `first` and its number in the run.
    pub fn place(&self, first: &Node, number: &Node) -> Node {
        let step = Node::scalar(number.domain(), Scalar::int(number.storage(), self.step.into()));
        first.add(&if self.step == 1 { number.clone() } else { number.mul(&step) })
    }
}
