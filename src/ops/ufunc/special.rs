//! Element-wise functions that are not ufuncs. They go through records, and leave strings as they are.

use super::{Ufunc, real};
use crate::array::{Array, Operand, Plain};
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout, Leaf};
use crate::plan::{Binary, Node, Scalar, Unary};
use crate::types::{DType, Family, Storage};

/// What [`Array::nan_to_num`] puts in. A float converts to it, as the value for NaN.
#[must_use]
#[derive(Clone, Copy, Debug)]
pub struct NanToNum {
    nan: f64,
    posinf: Option<f64>,
    neginf: Option<f64>,
}

impl NanToNum {
    /// This for NaN, and for the infinities the dtype's greatest and least finite numbers.
    pub fn nan(nan: f64) -> NanToNum {
        NanToNum { nan, posinf: None, neginf: None }
    }

    /// The value for positive infinity.
    pub fn posinf(self, value: f64) -> NanToNum {
        NanToNum { posinf: Some(value), ..self }
    }

    /// The value for negative infinity.
    pub fn neginf(self, value: f64) -> NanToNum {
        NanToNum { neginf: Some(value), ..self }
    }

    fn replace(self, x: &Node) -> Node {
        let greatest = match x.storage() {
            Storage::F16 => half::f16::MAX.into(),
            Storage::F32 => f32::MAX.into(),
            Storage::F64 => f64::MAX,
            _ => return x.clone(),
        };
        let [nan, posinf, neginf] = [self.nan, self.posinf.unwrap_or(greatest), self.neginf.unwrap_or(-greatest)]
            .map(|value| Node::scalar(x.domain(), Scalar::float(x.storage(), value)));
        x.is_nan().select(&nan, &x.unary(Unary::IsInf).select(&x.gt(&x.like(0)).select(&posinf, &neginf), x))
    }
}

impl From<f64> for NanToNum {
    fn from(nan: f64) -> NanToNum {
        NanToNum::nan(nan)
    }
}

impl Array {
    /// Raises each number to `low` and then lowers it to `high`, like `np.clip`. NaN stays NaN.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json("[[1, 5], [], [9]]")?.clip(2, 6).to_json()?, "[[2,5],[],[6]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn clip(&self, low: impl Into<Operand>, high: impl Into<Operand>) -> Array {
        Array::compose("clip", &[self], || Ok(self.clip_min(low).clip_max(high)))
    }

    /// [`Array::clip`] from below alone. Unlike [`Array::maximum`], it takes a plain integer below the dtype's range.
    #[track_caller]
    pub fn clip_min(&self, low: impl Into<Operand>) -> Array {
        Array::compose("clip", &[self], || Ok(self.maximum(self.bound(low.into(), |low, range| low.max(range.0))?)))
    }

    /// [`Array::clip`] from above alone. Unlike [`Array::minimum`], it takes a plain integer above the dtype's range.
    #[track_caller]
    pub fn clip_max(&self, high: impl Into<Operand>) -> Array {
        Array::compose("clip", &[self], || Ok(self.minimum(self.bound(high.into(), |high, range| high.min(range.1))?)))
    }

    /// A plain integer that meets integers is moved, given the range of their dtype.
    fn bound(&self, bound: Operand, moved: fn(i128, (i128, i128)) -> i128) -> Result<Operand> {
        Ok(match (bound.plain, self.dtype()?.filter(|dtype| dtype.family() == Family::Integer)) {
            (Some(Plain::Int(plain)), Some(dtype)) => Plain::Int(moved(plain, dtype.storage().range())).into(),
            _ => bound,
        })
    }

    /// The real part of each number, like `ak.real`.
    ///
    /// ```
    /// let z = gawky::Array::from(vec![1.0, 2.0]) * gawky::Operand::complex(3.0, 4.0);
    /// assert_eq!(z.real().to_vec::<f64>()?, [3.0, 6.0]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn real(&self) -> Array {
        self.map_numbers("real", |z| Ok(one_part(z, z.values().clone())))
    }

    /// The imaginary part of each number, like `ak.imag`. That of a real number is 0.
    ///
    /// ```
    /// let z = gawky::Array::from(vec![1.0, 2.0]) * gawky::Operand::complex(3.0, 4.0);
    /// assert_eq!(z.imag().to_vec::<f64>()?, [4.0, 8.0]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn imag(&self) -> Array {
        self.map_numbers("imag", |z| Ok(one_part(z, z.imaginary().cloned().unwrap_or(z.values().like(0)))))
    }

    /// The angle of each number in the complex plane, in radians, like `ak.angle`.
    ///
    /// ```
    /// let z = gawky::Array::from(vec![1.0, -1.0]) * gawky::Operand::complex(0.0, 2.0);
    /// assert_eq!(z.angle().to_vec::<f64>()?, [std::f64::consts::FRAC_PI_2, -std::f64::consts::FRAC_PI_2]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn angle(&self) -> Array {
        self.map_numbers("angle", |z| Ok(Layout::leaf(angle(z)?)))
    }

    /// [`Array::angle`] in degrees, like `ak.angle(deg=True)`.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from(vec![3.0, -3.0]).angle_degrees().to_vec::<f64>()?, [0.0, 180.0]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn angle_degrees(&self) -> Array {
        self.map_numbers("angle_degrees", |z| {
            Ok(Layout::leaf(real::unary(Ufunc::Rad2Deg, &angle(z)?).expect("an angle is a float")))
        })
    }

    /// Rounds to a number of decimal places, which may be negative, like `ak.round`. A half goes to the even digit.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![0.25, 17.75]);
    /// assert_eq!(x.round(1).to_vec::<f64>()?, [0.2, 17.8]);
    /// assert_eq!(x.round(-1).to_vec::<f64>()?, [0.0, 20.0]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn round(&self, decimals: i32) -> Array {
        self.map_numbers("round", |x| match x.dtype().family() {
            Family::Bool if decimals == 0 => Ok(x.promoted(DType::Float16).into()),
            Family::Integer if decimals >= 0 => Ok(x.clone().into()),
            Family::Integer => {
                // Rounding up can leave the dtype's range, and then the result wraps.
                let rounded = rounded(&x.values().cast(Storage::F64), decimals);
                let wide = if x.dtype() == DType::UInt64 { Storage::U64 } else { Storage::I64 };
                Ok(Layout::leaf(rounded.cast(wide).cast(x.dtype().storage())))
            }
            Family::Float | Family::Complex => Ok(x.map_parts(|part| rounded(part, decimals))),
            _ => fail!(Type, "is not defined for {}", x.dtype()),
        })
    }

    /// Replaces NaN and the infinities with finite numbers, like `ak.nan_to_num`.
    ///
    /// ```
    /// use gawky::{Array, NanToNum};
    ///
    /// let x = Array::from(vec![1.5, f64::NAN, f64::INFINITY]);
    /// assert_eq!(x.nan_to_num(NanToNum::nan(0.0).posinf(99.0)).to_vec::<f64>()?, [1.5, 0.0, 99.0]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nan_to_num(&self, values: impl Into<NanToNum>) -> Array {
        let values = values.into();
        self.map_numbers("nan_to_num", |x| Ok(x.map_parts(|part| values.replace(part))))
    }

    /// Makes floats that are NaN missing, like `ak.nan_to_none`.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from(vec![1.5, f64::NAN]).nan_to_none().to_json()?, "[1.5,null]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nan_to_none(&self) -> Array {
        self.record_items("nan_to_none", |_, layout| {
            map_numbers(layout, &|floats, x| {
                let is_float = x.dtype().family() == Family::Float;
                Ok(if is_float { Layout::option(&x.is_nan().not(), floats.clone()) } else { floats.clone() })
            })
        })
    }

    #[track_caller]
    fn map_numbers(&self, operation: &'static str, change: impl Fn(&Leaf) -> Result<Layout>) -> Array {
        self.record_items(operation, |_, layout| map_numbers(layout, &|_, leaf| change(leaf)))
    }
}

fn map_numbers(layout: &Layout, change: &dyn Fn(&Layout, &Leaf) -> Result<Layout>) -> Result<Layout> {
    match layout.kind() {
        Kind::Leaf(leaf) => change(layout, leaf),
        _ if layout.is_text() => Ok(layout.clone()),
        _ => layout.map_raw_contents(|content| map_numbers(content, change)),
    }
}

fn one_part(z: &Leaf, part: Node) -> Layout {
    if z.dtype().is_complex() { Layout::leaf(part) } else { Layout::typed_leaf(z.dtype(), part, None) }
}

fn angle(z: &Leaf) -> Result<Node> {
    let z = match z.dtype().family() {
        Family::Timedelta | Family::Datetime => fail!(Type, "is not defined for {}", z.dtype()),
        Family::Bool => z.promoted(DType::Float64),
        _ => z.promoted(z.dtype().inexact()),
    };
    Ok(z.imaginary().unwrap_or(&z.values().like(0)).binary(Binary::Atan2, z.values()))
}

fn rounded(x: &Node, decimals: i32) -> Node {
    let scale = Node::scalar(x.domain(), Scalar::float(x.storage(), 10f64.powf(decimals.unsigned_abs().into())));
    match decimals {
        0 => x.unary(Unary::Rint),
        1.. => x.mul(&scale).unary(Unary::Rint).div(&scale),
        _ => x.div(&scale).unary(Unary::Rint).mul(&scale),
    }
}
