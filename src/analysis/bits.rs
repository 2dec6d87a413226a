//! Arithmetic on unsigned words, for hashes and generators of random numbers.

use std::ops::{Add, BitOr, BitXor, Mul, Shl, Shr};

use super::real::Real;
use crate::plan::{Binary, Domain, Extreme, Fold, Node, Scalar, Segments};
use crate::types::Storage;

/// uint32 or uint64, with Rust's operators. They wrap, and a `u64` beside them is a constant.
#[derive(Clone)]
pub(super) struct Word(pub Node);

impl Word {
    /// The 64 bits of a number: of an integer as int64, and of a float as float64.
    pub fn of(numbers: &Node) -> Word {
        if numbers.storage().is_float() {
            float_bits(&Real(numbers.cast(Storage::F64)))
        } else {
            Word(numbers.cast(Storage::I64).cast(Storage::U64))
        }
    }

    pub fn constant(&self, value: u64) -> Word {
        Word(Node::constant(self.0.domain(), Scalar::int(self.0.storage(), value.into())))
    }

    pub fn cast(&self, storage: Storage) -> Word {
        Word(self.0.cast(storage))
    }

    pub fn to_real(&self, storage: Storage) -> Real {
        Real(self.0.cast(storage))
    }

    /// The low and the high uint32 of a uint64.
    pub fn halves(&self) -> [Word; 2] {
        [self.cast(Storage::U32), (self.clone() >> 32).cast(Storage::U32)]
    }

    /// Of a uint64.
    pub fn rotate_left(self, bits: u64) -> Word {
        (self.clone() << bits) | (self >> (64 - bits))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident),*) => {$(
        impl $operator for Word {
            type Output = Word;

            fn $method(self, other: Word) -> Word {
                Word(self.0.binary(Binary::$op, &other.0))
            }
        }

        impl $operator<u64> for Word {
            type Output = Word;

            fn $method(self, constant: u64) -> Word {
                Word(self.0.binary(Binary::$op, &self.constant(constant).0))
            }
        }
    )*};
}

operators!(Add add Add, Mul mul Mul, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr);

/// No primitive reinterprets bits, so the exponent is found by bisection, with exact scalings by powers of two.
fn float_bits(x: &Real) -> Word {
    const FRACTION: i32 = 52;
    let is_finite = x.abs().lt(f64::INFINITY);
    // Infinity and NaN have the fractions of 1 and 1.5, and the exponent after the last.
    let mut size = x.abs().when(&is_finite, &x.constant(1.5).when(&x.0.is_nan(), &x.constant(1.0)));
    let mut exponent = x.constant(0.0).when(&is_finite, &x.constant(1024.0));
    for step in (0..10).rev().map(|bit| 1 << bit) {
        let (is_large, is_small) = (size.lt(2f64.powi(step)).not(), size.lt(2f64.powi(1 - step)));
        let either = |large: f64, small: f64, same: f64| {
            x.constant(large).when(&is_large, &x.constant(small).when(&is_small, &x.constant(same)))
        };
        exponent = exponent + either(step.into(), (-step).into(), 0.0);
        size = size * either(2f64.powi(-step), 2f64.powi(step), 1.0);
    }
    // A subnormal number has been scaled once too often, and has no leading bit to carry into the exponent.
    let scale = x.constant(2f64.powi(FRACTION - 1)).when(&exponent.lt(-1022.0), &x.constant(2f64.powi(FRACTION)));
    let word = |whole: Real| Word(whole.0.cast(Storage::U64));
    let sign = Word(x.constant(1.0).with(Binary::CopySign, x).lt(0.0).cast(Storage::U64));
    (sign << 63) | ((word(exponent + 1022.0) << FRACTION as u64) + word(size * scale))
}

/// Rejection sampling: where `wanted` is true, the value of the first attempt that is accepted.
///
/// `attempt` is given the int32 number of each attempt, on a descendant domain, and tells whether it is accepted and its
/// value. Each round of attempts runs only where all earlier ones were rejected, so they average under two. With three
/// in four accepted, all of them fail less than once in 10^19 times.
pub(super) fn first_accepted(wanted: &Node, attempt: impl Fn(&Node) -> (Node, Real)) -> Real {
    let (domain, mut pending, mut first) = (wanted.domain(), wanted.clone(), 0);
    let mut found = Real(Node::constant(domain, 0.0));
    for round in [1, 3, MAX_ATTEMPTS - 4] {
        let waiting = Domain::projection(&pending);
        let attempts = Segments::new(&waiting, &waiting.regular(round));
        let (is_accepted, value) = attempt(&attempts.local().add(&Node::constant(attempts.inner(), first)));
        let chosen = value.0.pick(&waiting, &attempts.arg_reduce(Extreme::Max, &is_accepted, None));
        let back = |node: &Node| node.pick(domain, &Node::constant(domain, 0));
        found = Real(back(&chosen)).when(&pending, &found);
        pending = pending.and(&back(&attempts.reduce(Fold::Max, &is_accepted)).not());
        first += round as i32;
    }
    found
}

pub(super) const MAX_ATTEMPTS: usize = 32;
