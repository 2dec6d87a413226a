//! The arithmetic of statistics: float64, or complex128 as soon as one operand is.

use crate::error::{Result, fail};
use crate::layout::Layout;
use crate::ops::reduce::{Numbers, stored};
use crate::ops::ufunc::Complex;
use crate::plan::{Node, Unary};
use crate::types::{DType, Family, Storage};

#[derive(Clone)]
pub(super) enum Value {
    Real(Node),
    Complex(Complex),
}

impl Value {
    /// A timedelta is its count of ticks.
    pub fn of(numbers: &Numbers) -> Result<Value> {
        if numbers.dtype.family() == Family::Datetime {
            fail!(Type, "is not defined for {}", numbers.dtype);
        }
        let mut re = numbers.values.cast(Storage::F64);
        if numbers.dtype.family() == Family::Timedelta {
            re = numbers.is_undefined().select(&re.like_real(f64::NAN), &re);
        }
        Ok(match numbers.imaginary() {
            Some(im) => Value::Complex(Complex { re, im: im.cast(Storage::F64) }),
            None => Value::Real(re),
        })
    }

    /// As numbers of a float dtype, or of the complex one with such parts.
    pub fn layout(self, precision: Storage) -> Layout {
        match self {
            Value::Real(x) => Layout::leaf(x.cast(precision)),
            Value::Complex(Complex { re, im }) if precision == Storage::F64 => stored(DType::Complex128, [re, im]),
            Value::Complex(Complex { re, im }) => stored(DType::Complex64, [re, im]),
        }
    }

    pub fn map(&self, change: impl Fn(&Node) -> Node) -> Value {
        match self {
            Value::Real(x) => Value::Real(change(x)),
            Value::Complex(z) => Value::Complex(z.map(change)),
        }
    }

    pub fn sub(&self, other: &Value) -> Value {
        self.with(other, Node::sub, |a, b| Complex { re: a.re.sub(&b.re), im: a.im.sub(&b.im) })
    }

    pub fn mul(&self, other: &Value) -> Value {
        match other {
            Value::Real(factor) => self.map(|part| part.mul(factor)),
            _ => self.with(other, Node::mul, Complex::mul),
        }
    }

    pub fn div(&self, other: &Value) -> Value {
        match other {
            Value::Real(divisor) => self.map(|part| part.div(divisor)),
            _ => self.with(other, Node::div, Complex::div),
        }
    }

    pub fn sqrt(&self) -> Value {
        match self {
            // The slope at 0 is infinite, and would make the gradient of equal items, or of one alone, NaN.
            Value::Real(x) if x.is_traced() => {
                let is_zero = x.equal(&x.like(0));
                Value::Real(is_zero.select(&x.like(0), &is_zero.select(&x.like(1), x).unary(Unary::Sqrt)))
            }
            Value::Real(x) => Value::Real(x.unary(Unary::Sqrt)),
            Value::Complex(z) => Value::Complex(z.sqrt()),
        }
    }

    pub fn squared(&self) -> Value {
        self.mul(self)
    }

    /// The square of the absolute value.
    pub fn norm(&self) -> Value {
        match self {
            Value::Real(_) => self.squared(),
            Value::Complex(Complex { re, im }) => Value::Real(re.mul(re).add(&im.mul(im))),
        }
    }

    /// By squaring, which for the usual small powers is faster and more exact than through logarithms.
    pub fn power(&self, n: i32) -> Value {
        let (one, size) = (Value::Real(self.complex().re.like(1)), n.unsigned_abs());
        let Some(top) = size.checked_ilog2() else {
            return self.with(&one, |_, one| one.clone(), |_, one| one.clone());
        };
        let step =
            |power: Value, bit: u32| if size >> bit & 1 == 1 { power.squared().mul(self) } else { power.squared() };
        let power = (0..top).rev().fold(self.clone(), step);
        if n < 0 { one.div(&power) } else { power }
    }

    pub fn complex(&self) -> Complex {
        match self {
            Value::Real(x) => Complex { re: x.clone(), im: x.like(0) },
            Value::Complex(z) => z.clone(),
        }
    }

    fn with(&self, other: &Value, real: fn(&Node, &Node) -> Node, complex: fn(&Complex, &Complex) -> Complex) -> Value {
        match (self, other) {
            (Value::Real(a), Value::Real(b)) => Value::Real(real(a, b)),
            _ => Value::Complex(complex(&self.complex(), &other.complex())),
        }
    }
}
