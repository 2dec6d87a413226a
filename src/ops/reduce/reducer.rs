//! What each reducer makes of a group of numbers.

use super::groups::fold_of;
use super::{Groups, Numbers, Reduce, complex};
use crate::array::Plain;
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout};
use crate::plan::{Extreme, Fold, Node, Scalar};
use crate::types::{DType, Storage};

#[derive(Clone, Copy)]
pub(super) enum Reducer {
    Sum,
    Prod,
    Any,
    All,
    Count,
    CountNonzero,
    Extreme(Extreme),
    Arg(Extreme),
    Ptp,
}

impl Reducer {
    pub fn apply(self, cx: &Context, groups: &Groups, numbers: &Numbers, options: &Reduce) -> Result<Layout> {
        options.allow(if matches!(self, Reducer::Extreme(_)) { &["initial"] } else { &[] })?;
        let has_no_identity = matches!(self, Reducer::Extreme(_) | Reducer::Arg(_) | Reducer::Ptp);
        let masks = options.mask_identity.unwrap_or(has_no_identity);
        let mut occupied = groups.any(&numbers.present);
        let results = match self {
            Reducer::Sum => sum(groups, numbers)?,
            Reducer::Prod => prod(cx, groups, numbers)?,
            Reducer::Any => Layout::leaf(groups.any(&numbers.is_nonzero())),
            Reducer::All => Layout::leaf(groups.any(&numbers.present.and(&numbers.is_nonzero().not())).not()),
            Reducer::Count => Layout::leaf(groups.count(&numbers.present)),
            Reducer::CountNonzero => Layout::leaf(groups.count(&numbers.is_nonzero())),
            Reducer::Extreme(end) => {
                let found = extreme(cx, groups, numbers, end)?;
                stored(numbers.dtype, with_initial(found, numbers.dtype, end, options)?)
            }
            Reducer::Arg(end) => {
                let places = match numbers.dtype.is_complex() {
                    true => complex::arg(cx, groups, numbers, end)?,
                    false => groups.arg(cx, end, &numbers.values, &numbers.present)?,
                };
                occupied = places.ge(&places.like(0));
                Layout::leaf(places.cast(Storage::I64))
            }
            Reducer::Ptp => ptp(cx, groups, numbers, (!masks).then_some(&occupied))?,
        };
        Ok(if masks { Layout::option(&occupied, results) } else { results })
    }
}

/// Numbers of a dtype from their one or two parts, in any storage.
pub(in crate::ops) fn stored(dtype: DType, parts: impl IntoIterator<Item = Node>) -> Layout {
    let mut parts = parts.into_iter().map(|part| part.cast(dtype.storage()));
    Layout::typed_leaf(dtype, parts.next().expect("a number has a real part"), parts.next())
}

/// The dtype of a sum or a product, and the storage that it is computed in.
pub(in crate::ops) fn widened(dtype: DType) -> (DType, Storage) {
    match dtype.storage() {
        storage if storage.is_float() || dtype.time_unit().is_some() => (dtype, storage.carrier()),
        storage if storage.is_unsigned() => (DType::UInt64, Storage::U64),
        _ => (DType::Int64, Storage::I64),
    }
}

fn sum(groups: &Groups, numbers: &Numbers) -> Result<Layout> {
    let (dtype, storage) = widened(numbers.dtype);
    let total = |part: &Node| groups.sum(&part.cast(storage), &numbers.present);
    Ok(match numbers.dtype {
        DType::Datetime64(_) => fail!(Type, "cannot add {dtype}"),
        DType::Bool => Layout::leaf(groups.count(&numbers.is_nonzero())),
        DType::Timedelta64(_) => stored(dtype, [unless_undefined(groups, numbers, total(&numbers.values))]),
        _ => stored(dtype, numbers.parts().map(total)),
    })
}

fn prod(cx: &Context, groups: &Groups, numbers: &Numbers) -> Result<Layout> {
    let (dtype, storage) = widened(numbers.dtype);
    Ok(match dtype {
        DType::Datetime64(_) | DType::Timedelta64(_) => fail!(Type, "cannot multiply {dtype}"),
        _ if dtype.is_complex() => stored(dtype, complex::product(cx, groups, numbers)?),
        _ => stored(dtype, [groups.fold(cx, Fold::Product, &numbers.values.cast(storage), &numbers.present)?]),
    })
}

/// NaN, or NaT, for a group that holds one.
fn unless_undefined(groups: &Groups, numbers: &Numbers, results: Node) -> Node {
    let undefined = match results.storage() {
        storage if storage.is_float() => Scalar::float(storage, f64::NAN),
        storage => Scalar::lowest(storage),
    };
    groups.any(&numbers.is_undefined()).select(&Node::constant(results.domain(), undefined), &results)
}

/// The parts of each group's least or greatest number. NaN is skipped, except over a whole array.
fn extreme(cx: &Context, groups: &Groups, numbers: &Numbers, end: Extreme) -> Result<Vec<Node>> {
    if numbers.dtype.is_complex() {
        return complex::extreme(cx, groups, numbers, end);
    }
    // The identity of a narrow integer is nearer than its carrier's.
    let (fold, storage) = (fold_of(end), numbers.dtype.storage());
    let mut found = groups.fold(cx, fold, &numbers.values, &numbers.present)?;
    if storage.is_integer() && storage != storage.carrier() {
        found = nearer(end, &found, &Node::constant(found.domain(), fold.identity(storage).cast(found.storage())));
    }
    Ok(vec![if let Groups::Whole(_) = groups { unless_undefined(groups, numbers, found) } else { found }])
}

fn nearer(end: Extreme, a: &Node, b: &Node) -> Node {
    match end {
        Extreme::Min => a.minimum(b),
        Extreme::Max => a.maximum(b),
    }
}

fn with_initial(found: Vec<Node>, dtype: DType, end: Extreme, options: &Reduce) -> Result<Vec<Node>> {
    let Some(initial) = &options.initial else { return Ok(found) };
    let Some(plain @ (Plain::Bool(_) | Plain::Int(_) | Plain::Float(_))) = initial.plain else {
        fail!(Type, "`initial` must be a plain real number");
    };
    let initial = plain.on(found[0].domain(), dtype)?;
    let Kind::Leaf(initial) = initial.kind() else { unreachable!("a plain number is a leaf") };
    let initial = initial.values().cast(found[0].storage());
    Ok(match &found[..] {
        [real, imaginary] => complex::nearer(end, [real, imaginary], [&initial, &initial.like(0)]),
        // Booleans have no other identity in Awkward.
        _ if dtype == DType::Bool => found,
        _ => vec![nearer(end, &found[0], &initial)],
    })
}

/// With `occupied`, an empty group gives 0.
fn ptp(cx: &Context, groups: &Groups, numbers: &Numbers, occupied: Option<&Node>) -> Result<Layout> {
    let dtype = match numbers.dtype {
        DType::Bool => fail!(Type, "cannot subtract booleans"),
        DType::Datetime64(unit) => DType::Timedelta64(unit),
        dtype => dtype,
    };
    let (least, greatest) = (extreme(cx, groups, numbers, Extreme::Min)?, extreme(cx, groups, numbers, Extreme::Max)?);
    let ranges = greatest.iter().zip(&least).map(|(greatest, least)| {
        let range = greatest.sub(least).cast(dtype.storage());
        if dtype.time_unit().is_some() { unless_undefined(groups, numbers, range) } else { range }
    });
    let Some(occupied) = occupied else { return Ok(stored(dtype, ranges)) };
    // Awkward fills in an int64 zero, which widens the rest. It would round uint64.
    let filled = match dtype {
        _ if dtype.time_unit().is_some() || dtype == DType::UInt64 => dtype,
        _ if dtype.is_complex() => DType::Complex128,
        _ if dtype.storage().is_float() => DType::Float64,
        _ => DType::Int64,
    };
    Ok(stored(filled, ranges.map(|range| occupied.select(&range, &range.like(0)))))
}
