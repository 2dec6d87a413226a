//! Ufuncs of complex numbers, as formulas on their two parts. `None` means that NumPy does not define one.

use std::f64::consts::{LN_2, LN_10};

use super::Ufunc::{self, *};
use super::real;
use super::signature::working_dtype;
use crate::layout::{Layout, Leaf};
use crate::plan::{Binary, Node, Unary};

#[derive(Clone)]
pub(in crate::ops) struct Complex {
    pub re: Node,
    pub im: Node,
}

pub(super) fn apply(ufunc: Ufunc, leaves: &[Leaf]) -> Option<Layout> {
    let dtype = working_dtype(ufunc, leaves.iter().map(Leaf::dtype))?;
    let parts = |leaf: Leaf| Some(Complex { re: leaf.values().clone(), im: leaf.imaginary()?.clone() });
    let operands = leaves.iter().map(|leaf| parts(leaf.promoted(dtype))).collect::<Option<Vec<_>>>()?;
    let real = |node: Node| Some(Layout::leaf(node));
    let Complex { re, im } = match (ufunc, &operands[..]) {
        (Absolute, [z]) => return real(z.abs()),
        (IsNan | IsInf, [z]) => return real(real::unary(ufunc, &z.re)?.or(&real::unary(ufunc, &z.im)?)),
        (IsFinite, [z]) => return real(real::unary(ufunc, &z.re)?.and(&real::unary(ufunc, &z.im)?)),
        (_, [a, b]) if ufunc.is_comparison() => return real(a.compare(ufunc, b)?),
        (_, [a, b]) => binary(ufunc, a, b)?,
        _ => unary(ufunc, &operands[0])?,
    };
    Some(Layout::typed_leaf(dtype, re, Some(im)))
}

fn unary(ufunc: Ufunc, z: &Complex) -> Option<Complex> {
    let Complex { re, im } = z;
    let over = |z: Complex, divisor: f64| z.map(|part| part.div(&part.like_real(divisor)));
    // Each circular function is a hyperbolic one, turned by a right angle.
    let turned = |hyperbolic| Some(unary(hyperbolic, &z.times_i())?.times_i().map(neg));
    Some(match ufunc {
        Positive => z.clone(),
        Negative => z.map(neg),
        Conjugate => Complex { re: re.clone(), im: neg(im) },
        Rint => z.map(|part| part.unary(Unary::Rint)),
        Sign => z.map(|part| is_zero(part).select(part, &part.div(&z.abs()))),
        Square => z.mul(z),
        Sqrt => z.sqrt(),
        Exp => z.exp(),
        Exp2 => z.map(|part| part.mul(&part.like_real(LN_2))).exp(),
        Expm1 => {
            let half_sine = im.mul(&im.like_real(0.5)).unary(Unary::Sin);
            let versine = half_sine.mul(&half_sine).mul(&im.like(2));
            Complex { re: re.unary(Unary::Expm1).mul(&im.unary(Unary::Cos)).sub(&versine), ..z.exp() }
        }
        Log => z.log(),
        Log2 => over(z.log(), LN_2),
        Log10 => over(z.log(), LN_10),
        Log1p => z.plus(1).log(),
        Sinh => Complex::polar(&re.unary(Unary::Sinh), &re.unary(Unary::Cosh), im),
        Cosh => Complex::polar(&re.unary(Unary::Cosh), &re.unary(Unary::Sinh), im),
        Tanh => z.tanh(),
        Sin => turned(Sinh)?,
        Cos => unary(Cosh, &z.times_i())?,
        Tan => turned(Tanh)?,
        Arcsinh => unary(Arcsin, &z.times_i())?.times_i().map(neg),
        Arctan => turned(Arctanh)?,
        Arcsin | Arccos | Arccosh => inverse(ufunc, z),
        Arctanh => {
            let (below, im_squared) = (re.like(1).sub(re), im.mul(im));
            let ratio = |re: &Node, below: &Node| re.div(&below.mul(below).add(&im_squared)).mul(&re.like(4));
            let size = re.unary(Unary::Abs);
            let real = ratio(&size, &re.like(1).sub(&size)).unary(Unary::Log1p).binary(Binary::CopySign, re);
            let angle = atan2(im, &below.mul(&re.like(1).add(re)).sub(&im_squared).mul(&re.like_real(0.5)));
            Complex { re: real.mul(&re.like_real(0.25)), im: angle.mul(&re.like_real(0.5)) }
        }
        _ => return None,
    })
}

/// Kahan's formulas, from "Branch Cuts for Complex Elementary Functions", which keep each side of a cut apart.
fn inverse(ufunc: Ufunc, z: &Complex) -> Complex {
    let above = z.plus(1).sqrt();
    let below = if ufunc == Arccosh { z.plus(-1) } else { z.map(neg).plus(1) }.sqrt();
    let product = Complex { re: below.re.clone(), im: neg(&below.im) }.mul(&above);
    let doubled = |angle: Node| angle.add(&angle);
    match ufunc {
        Arcsin => Complex { re: atan2(&z.re, &below.mul(&above).re), im: product.im.unary(Unary::Asinh) },
        Arccos => Complex { re: doubled(atan2(&below.re, &above.re)), im: neg(&product.im.unary(Unary::Asinh)) },
        _ => Complex { re: product.re.unary(Unary::Asinh), im: doubled(atan2(&below.im, &above.re)) },
    }
}

fn binary(ufunc: Ufunc, a: &Complex, b: &Complex) -> Option<Complex> {
    let order = if matches!(ufunc, Minimum | Fmin) { LessEqual } else { GreaterEqual };
    Some(match ufunc {
        Add => Complex { re: a.re.add(&b.re), im: a.im.add(&b.im) },
        Subtract => Complex { re: a.re.sub(&b.re), im: a.im.sub(&b.im) },
        Multiply => a.mul(b),
        Divide => a.div(b),
        Power => a.power(b),
        Minimum | Maximum => Complex::select(&a.is_nan().or(&a.compare(order, b)?), a, b),
        Fmin | Fmax => Complex::select(&b.is_nan().or(&a.compare(order, b)?), a, b),
        _ => return None,
    })
}

impl Complex {
    pub fn map(&self, change: impl Fn(&Node) -> Node) -> Complex {
        Complex { re: change(&self.re), im: change(&self.im) }
    }

    pub fn select(mask: &Node, then: &Complex, otherwise: &Complex) -> Complex {
        Complex { re: mask.select(&then.re, &otherwise.re), im: mask.select(&then.im, &otherwise.im) }
    }

    /// `width * cos(angle) + i * height * sin(angle)`, which is real at an angle of 0 even if the height overflows.
    fn polar(width: &Node, height: &Node, angle: &Node) -> Complex {
        let im = is_zero(angle).select(angle, &height.mul(&angle.unary(Unary::Sin)));
        Complex { re: width.mul(&angle.unary(Unary::Cos)), im }
    }

    fn plus(&self, real: i64) -> Complex {
        Complex { re: self.re.add(&self.re.like(real)), im: self.im.clone() }
    }

    fn times_i(&self) -> Complex {
        Complex { re: neg(&self.im), im: self.re.clone() }
    }

    fn abs(&self) -> Node {
        self.re.binary(Binary::Hypot, &self.im)
    }

    fn is_nan(&self) -> Node {
        self.re.is_nan().or(&self.im.is_nan())
    }

    fn is_zero(&self) -> Node {
        is_zero(&self.re).and(&is_zero(&self.im))
    }

    /// The real parts decide, and on a tie the imaginary ones. Nothing is in order with a NaN.
    fn compare(&self, ufunc: Ufunc, other: &Complex) -> Option<Node> {
        let part = |a: &Node, b: &Node| real::binary(ufunc, a, b);
        let (real, imaginary) = (part(&self.re, &other.re)?, part(&self.im, &other.im)?);
        let ordered = self.re.equal(&other.re).select(&imaginary, &real);
        Some(if ufunc == NotEqual { ordered } else { ordered.and(&self.is_nan().or(&other.is_nan()).not()) })
    }

    pub fn mul(&self, other: &Complex) -> Complex {
        Complex {
            re: self.re.mul(&other.re).sub(&self.im.mul(&other.im)),
            im: self.re.mul(&other.im).add(&self.im.mul(&other.re)),
        }
    }

    /// Smith's method, which does not overflow where the quotient does not.
    pub fn div(&self, other: &Complex) -> Complex {
        let is_wide = other.re.unary(Unary::Abs).ge(&other.im.unary(Unary::Abs));
        let [a, b] = [self, other].map(|z| Complex::select(&is_wide, z, &z.times_i()));
        let slope = b.im.div(&b.re);
        let scale = b.re.add(&b.im.mul(&slope));
        let turned = Complex { re: a.re.add(&a.im.mul(&slope)), im: a.im.sub(&a.re.mul(&slope)) };
        let over_zero = self.map(|part| part.div(&part.like(0)));
        Complex::select(&other.is_zero(), &over_zero, &turned.map(|part| part.div(&scale)))
    }

    pub fn sqrt(&self) -> Complex {
        let Complex { re, im } = self;
        let half = |x: &Node| x.mul(&x.like_real(0.5));
        let major = half(&re.unary(Unary::Abs)).add(&half(&self.abs())).unary(Unary::Sqrt);
        let minor = self.is_zero().select(&major, &half(&im.unary(Unary::Abs).div(&major)));
        let (is_left, is_steep) = (re.lt(&re.like(0)), im.unary(Unary::IsInf));
        let root = Complex { re: is_left.select(&minor, &major), im: is_left.select(&major, &minor) };
        let Complex { re, im: size } = root.map(|part| is_steep.select(&im.unary(Unary::Abs), part));
        Complex { re, im: size.binary(Binary::CopySign, im) }
    }

    fn exp(&self) -> Complex {
        // A part may be in range although the size is not, so such a size is applied in two halves.
        let is_huge = self.re.unary(Unary::Exp).unary(Unary::IsInf);
        let size = is_huge.select(&self.re.mul(&self.re.like_real(0.5)), &self.re).unary(Unary::Exp);
        Complex::polar(&size, &size, &self.im)
            .map(|part| is_huge.and(&is_zero(part).not()).select(&part.mul(&size), part))
    }

    fn log(&self) -> Complex {
        Complex { re: self.abs().unary(Unary::Log), im: atan2(&self.im, &self.re) }
    }

    /// Dividing through by `cosh(re)^2` keeps large real parts from overflowing.
    fn tanh(&self) -> Complex {
        let (tanh, tan, cosh) = (self.re.unary(Unary::Tanh), self.im.unary(Unary::Tan), self.re.unary(Unary::Cosh));
        let one_plus_square = |x: &Node| x.like(1).add(&x.mul(x));
        let scale = one_plus_square(&tanh.mul(&tan));
        Complex { re: tanh.mul(&one_plus_square(&tan)).div(&scale), im: tan.div(&cosh).div(&cosh).div(&scale) }
    }

    fn power(&self, exponent: &Complex) -> Complex {
        let constant = |re: f64, im: f64| Complex { re: self.re.like_real(re), im: self.re.like_real(im) };
        let is_positive = exponent.re.gt(&self.re.like(0));
        let of_zero = Complex::select(&is_positive, &constant(0.0, 0.0), &constant(f64::NAN, f64::NAN));
        let general = Complex::select(&self.is_zero(), &of_zero, &self.log().mul(exponent).exp());
        let general = Complex::select(&exponent.is_zero(), &constant(1.0, 0.0), &general);
        // Whole powers are products, so that the square of a real number has no imaginary part.
        let whole = exponent.re.unary(Unary::Abs);
        let is_whole = is_zero(&exponent.im).and(&whole.equal(&whole.unary(Unary::Floor)));
        let (mut product, mut square) = (constant(1.0, 0.0), self.clone());
        for bit in 0..WHOLE_POWER_BITS {
            let is_set = whole.modulo(&whole.like(2 << bit)).ge(&whole.like(1 << bit));
            // The first factor is taken as it is: the 0 of 1 + 0i would make NaN of an infinity.
            let is_first = is_zero(&whole.modulo(&whole.like(1 << bit)));
            let longer = Complex::select(&is_first, &square, &product.mul(&square));
            (product, square) = (Complex::select(&is_set, &longer, &product), square.mul(&square));
        }
        let product = Complex::select(&is_positive, &product, &constant(1.0, 0.0).div(&product));
        let is_product = is_whole.and(&whole.lt(&whole.like(1 << WHOLE_POWER_BITS))).and(&self.is_zero().not());
        Complex::select(&is_product, &product, &general)
    }
}

const WHOLE_POWER_BITS: u32 = 7;

fn neg(x: &Node) -> Node {
    x.unary(Unary::Neg)
}

fn is_zero(x: &Node) -> Node {
    x.equal(&x.like(0))
}

fn atan2(y: &Node, x: &Node) -> Node {
    y.binary(Binary::Atan2, x)
}
