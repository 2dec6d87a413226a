//! Numbers as any other dtype, as NumPy's `astype` gives them.

use crate::error::{Result, fail};
use crate::layout::{Layout, Leaf, NOT_A_TIME};
use crate::plan::Node;
use crate::types::{DType, Family, Storage, TimeUnit};

const MONTH: TimeUnit = TimeUnit { step: 1, base: "M" };
/// What a month lasts in a timedelta: the calendar repeats after 4,800 months of 146,097 days.
const MEAN_MONTH: TimeUnit = TimeUnit { step: 2_629_746, base: "s" };

/// Numbers, or unknown items, as another dtype. Anything else is unchanged.
pub(in crate::ops) fn cast(numbers: &Layout, to: DType) -> Result<Layout> {
    let Some(leaf) = numbers.numbers() else { return Ok(numbers.clone()) };
    let cast: Layout = match (leaf.dtype().time_unit(), to.time_unit()) {
        _ if to == DType::Bool => Layout::leaf(leaf.truth()),
        _ if leaf.values().storage().is_float() && to.storage().is_unsigned() => {
            Layout::leaf(as_unsigned(leaf.values(), to.storage()))
        }
        (_, None) => leaf.promoted(to).into(),
        (from, Some(unit)) => {
            let ticks = match from {
                Some(from)
                    if leaf.dtype().family() == to.family() && !from.base.is_empty() && !unit.base.is_empty() =>
                {
                    rescaled(leaf.values(), to.family(), from, unit)?
                }
                _ => leaf.values().cast(to.storage()),
            };
            Layout::typed_leaf(to, leaf.is_nan().select(&ticks.like(NOT_A_TIME), &ticks), None)
        }
    };
    Ok(cast.with_parameters(numbers.parameters()))
}

/// A negative float wraps, as its whole part would.
fn as_unsigned(floats: &Node, to: Storage) -> Node {
    let signed = if to == Storage::U64 { Storage::I64 } else { Storage::I32 };
    floats.lt(&floats.like(0)).select(&floats.cast(signed).cast(to), &floats.cast(to))
}

/// Ticks of another unit, rounded down.
fn rescaled(ticks: &Node, family: Family, from: TimeUnit, to: TimeUnit) -> Result<Node> {
    let via = |ticks: &Node, from, to| rescaled(ticks, family, from, to);
    match (from.is_calendar(), to.is_calendar(), family) {
        (true, false, Family::Datetime) => via(&promoted(ticks, from, TimeUnit::DAY), TimeUnit::DAY, to),
        (false, true, Family::Datetime) => via(&months(&via(ticks, from, TimeUnit::DAY)?), MONTH, to),
        (true, false, _) => via(&via(ticks, from, MONTH)?, MEAN_MONTH, to),
        (false, true, _) => via(&via(ticks, from, MEAN_MONTH)?, MONTH, to),
        _ if <[u128; 2]>::from(from.ratio(to)).into_iter().any(|factor| i64::try_from(factor).is_err()) => {
            fail!(Value, "the units [{from}] and [{to}] are too far apart for int64")
        }
        _ => Ok(promoted(ticks, from, to)),
    }
}

fn promoted(ticks: &Node, from: TimeUnit, to: TimeUnit) -> Node {
    Leaf::new(DType::Datetime64(from), ticks.clone(), None).promoted(DType::Datetime64(to)).values().clone()
}

/// The month of each day, both counted from January 1970. A guess by the mean month is off by one at most.
fn months(days: &Node) -> Node {
    let guess = promoted(days, TimeUnit::DAY, MEAN_MONTH);
    let [before, after] = [-1, 1].map(|step| guess.add(&guess.like(step)));
    let has_begun = |month: &Node| promoted(month, MONTH, TimeUnit::DAY).le(days);
    has_begun(&after).select(&after, &has_begun(&guess).select(&guess, &before))
}
