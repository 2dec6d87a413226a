//! Ufuncs with a datetime or a timedelta among their operands. `None` means that NumPy does not define one.

use super::Ufunc::{self, *};
use super::real;
use crate::layout::{Layout, Leaf, NOT_A_TIME};
use crate::plan::{Node, Unary};
use crate::types::Family::{Bool, Datetime, Float, Integer, Timedelta};
use crate::types::{DType, Storage};

pub(super) fn apply(ufunc: Ufunc, leaves: &[Leaf]) -> Option<Layout> {
    match leaves {
        [a, b] => binary(ufunc, a, b),
        _ => unary(ufunc, &leaves[0]),
    }
}

fn unary(ufunc: Ufunc, x: &Leaf) -> Option<Layout> {
    match ufunc {
        IsNan => Some(Layout::leaf(x.is_nan())),
        IsFinite => Some(Layout::leaf(x.is_nan().not())),
        IsInf => real::unary(ufunc, x.values()).map(Layout::leaf),
        // The ticks of "not a time" are their own negative.
        Absolute | Negative | Positive | Sign if x.dtype().family() == Timedelta => {
            Some(Layout::typed_leaf(x.dtype(), real::unary(ufunc, x.values())?, None))
        }
        _ => None,
    }
}

fn binary(ufunc: Ufunc, a: &Leaf, b: &Leaf) -> Option<Layout> {
    match (ufunc, a.dtype().family(), b.dtype().family()) {
        (Multiply, Bool | Integer | Float, Timedelta) => scale(ufunc, b, a),
        (Multiply, Timedelta, Bool) | (Multiply | Divide | FloorDivide, Timedelta, Integer | Float) => {
            scale(ufunc, a, b)
        }
        (Add | Subtract, Datetime, Datetime | Timedelta | Bool | Integer)
        | (Add | Subtract, Timedelta, Timedelta | Bool | Integer)
        | (Add | Subtract, Bool | Integer, Timedelta)
        | (Add, Timedelta | Bool | Integer, Datetime) => shift(ufunc, a, b),
        (Divide | FloorDivide | Remainder, Timedelta, Timedelta) => in_one_unit(ufunc, a, b),
        _ if ufunc.is_comparison() || matches!(ufunc, Minimum | Maximum | Fmin | Fmax) => in_one_unit(ufunc, a, b),
        _ => None,
    }
}

fn times(dtype: DType, is_nat: &Node, ticks: &Node) -> Layout {
    Layout::typed_leaf(dtype, is_nat.select(&ticks.like(NOT_A_TIME), ticks), None)
}

/// Sums and differences. An integer counts the other operand's ticks.
fn shift(ufunc: Ufunc, a: &Leaf, b: &Leaf) -> Option<Layout> {
    let unit = match (a.dtype().time_unit(), b.dtype().time_unit()) {
        (Some(_), Some(_)) => a.dtype().common_unit(b.dtype()),
        (a, b) => a.or(b),
    }?;
    let dtype = match (ufunc, [a, b].map(|leaf| leaf.dtype().family() == Datetime)) {
        (Add, [true, true]) => return None,
        (_, [true, true] | [false, false]) => DType::Timedelta64(unit),
        _ => DType::Datetime64(unit),
    };
    let [a, b] = [a, b].map(|leaf| leaf.promoted(dtype));
    Some(times(dtype, &a.is_nan().or(&b.is_nan()), &real::binary(ufunc, a.values(), b.values())?))
}

/// A timedelta times or over a number. Ticks round towards zero, even in a floor division.
fn scale(ufunc: Ufunc, time: &Leaf, number: &Leaf) -> Option<Layout> {
    let (ticks, dtype) = (time.values(), time.dtype());
    if number.dtype().family() == Float {
        let [ticks, number] = [ticks, number.values()].map(|node| node.cast(Storage::F64));
        let scaled = if ufunc == Multiply { ticks.mul(&number) } else { ticks.div(&number) };
        let fits = scaled.unary(Unary::Abs).lt(&scaled.like_real(-(NOT_A_TIME as f64)));
        return Some(times(dtype, &time.is_nan().or(&fits.not()), &scaled.cast(Storage::I64)));
    }
    let number = number.values().cast(Storage::I64);
    if ufunc == Multiply {
        return Some(times(dtype, &time.is_nan(), &ticks.mul(&number)));
    }
    let quotient = ticks.sub(&real::binary(Fmod, ticks, &number)?).floor_div(&number);
    Some(times(dtype, &time.is_nan().or(&number.equal(&number.like(0))), &quotient))
}

fn in_one_unit(ufunc: Ufunc, a: &Leaf, b: &Leaf) -> Option<Layout> {
    let dtype = a.dtype().promote(b.dtype())?;
    let [a, b] = [a, b].map(|leaf| leaf.promoted(dtype));
    let (x, y, is_nat) = (a.values(), b.values(), a.is_nan().or(&b.is_nan()));
    let plain = || real::binary(ufunc, x, y);
    Some(match ufunc {
        Divide => {
            let ratio = x.cast(Storage::F64).div(&y.cast(Storage::F64));
            Layout::leaf(is_nat.select(&ratio.like_real(f64::NAN), &ratio))
        }
        FloorDivide => Layout::leaf(is_nat.select(&x.like(0), &plain()?)),
        Remainder => times(dtype, &is_nat.or(&y.equal(&y.like(0))), &plain()?),
        Minimum | Maximum => times(dtype, &is_nat, &plain()?),
        Fmin | Fmax => Layout::typed_leaf(dtype, a.is_nan().select(y, &b.is_nan().select(x, &plain()?)), None),
        NotEqual => Layout::leaf(is_nat.or(&plain()?)),
        _ => Layout::leaf(is_nat.not().and(&plain()?)),
    })
}
